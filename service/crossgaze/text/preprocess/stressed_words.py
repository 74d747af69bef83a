"""Words in capitals within a sentence, as in "Do NOT open". A model copies them like acronyms, or
drops them, so it is shown them in lower case."""

import re

import regex

from crossgaze.text.language.by_language import CUES
from crossgaze.text.language.casing import lower_case
from crossgaze.text.language.frequencies import (
    COMMON,
    FUNCTION_WORD,
    VERY_COMMON,
    is_listed,
    rarity,
)
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Edit, Mapped, Span

_MAY_HAVE_ANY = re.compile(r"[A-Z]{2}|[^\x00-\x7f]")
_WORD = r"\p{Lu}++(?:['’]\p{Lu}++)?+"
_RUN = regex.compile(
    rf"(?<![\w'’./+&*=<\[-])(?=\p{{Lu}}[\p{{Lu}} '’]){_WORD}(?:(?:,? |-){_WORD}(?!\w))*"
    r"(?![\w/+&*=(>\]]|[.'’-]\w)"
)
_WORDS = regex.compile(_WORD)
# In any language, these are more often acronyms, keys and keywords than stressed words.
_TECHNICAL = regex.compile(
    "US|IT|WHO|AM|PM|OK|TV|ID|UN|EU|UK|USA|LA|AIDS|LED|PIN|RAM|ACT|SAT|CAT|ICE|START|SWIFT|FAST"
    "|GET|POST|PUT|HEAD|PATCH|DELETE|SELECT|INSERT|UPDATE|JOIN|WHERE|TRUE|FALSE|NULL|NONE|PATH|HOME"
    "|ENTER|SHIFT|ALT|TAB|END|REST|SOAP|ZIP|RAW|MIT"
)
_ACRONYM = regex.compile("US|IT|WHO|TV|ID|UN|EU|UK|USA|LA|AIDS|MIT")
_OPENER = regex.compile(CUES.line_openers)
_TYPED = regex.compile(rf"""(?<=\b(?i:{CUES.before_literal}):? ["“„«']?)""")
_NAME_BEFORE = regex.compile(r"(?<=\S \p{Lu}\p{Ll}++ )")
_LONGEST_ACRONYM = 5
_RAREST_OF_THREE = 400  # most acronyms have three letters, and many spell a word


def with_stressed_words_calmed(
    content: Mapped, vocabulary: Vocabulary, language: str
) -> tuple[Mapped, list[Span]]:
    """The text with those words in lower case, and the spans of the source that they have."""
    text = content.text
    if not _MAY_HAVE_ANY.search(text):
        return content, []
    edits = []
    for run in _RUN.finditer(text):
        words = list(_WORDS.finditer(text, *run.span()))
        ordinary = [each for each in words if _is_ordinary(each[0], vocabulary, language)]
        if len(words) > 1 and _is_opening(words[0], words[1][0], language):
            plain = [x for x in words[1:] if x in ordinary or _is_plain(x[0], language)]
            plain = [
                words[0],
                *(x for x in plain if len(words) > 2 or not _ACRONYM.fullmatch(x[0])),
            ]
            edits += [Edit(*word.span(), _calmed(word, language)) for word in plain]
        elif _is_stressed(run, [each[0] for each in ordinary], language):
            keeps_acronyms = len(ordinary) <= 2
            for word in ordinary:
                if not (keeps_acronyms and _TECHNICAL.fullmatch(word[0])):
                    edits.append(Edit(*word.span(), _calmed(word, language)))
    return content.edited(edits), [content.origin(each.start, each.end) for each in edits]


def _is_opening(word: regex.Match[str], following: str, language: str) -> bool:
    """Whether a word such as THE or HE starts the text, as in a chapter's first words."""
    if _ACRONYM.fullmatch(word[0]) and rarity(following, language) > FUNCTION_WORD:
        return False  # "IT SUPPORT", but not "IT WAS"
    is_first = word.start() <= 1 and not word.string[: word.start()].isalnum()
    return is_first and len(word[0]) > 1 and bool(_OPENER.fullmatch(word[0].title()))


def _is_plain(word: str, language: str) -> bool:
    """Among opening words, a vocabulary need not know a word. Most acronyms are short."""
    return is_listed(word, language) and (len(word) > 3 or bool(_TECHNICAL.fullmatch(word)))


def _is_ordinary(word: str, vocabulary: Vocabulary, language: str) -> bool:
    """Word lists hold acronyms too, but a vocabulary knows those best in capitals."""
    small = lower_case(word, language).replace("’", "'")
    if rarity(small, language) <= VERY_COMMON:
        return True
    if not is_listed(small, language) or len(word) < 3:
        return False
    tokens = min(len(vocabulary.ids(each)) for each in (small, small.title()))
    if len(word) <= _LONGEST_ACRONYM:
        return vocabulary.has_word(small) and not vocabulary.has_word(word)
    return tokens < len(vocabulary.ids(word))


def _is_stressed(run: regex.Match[str], ordinary: list[str], language: str) -> bool:
    text, (start, end) = run.string, run.span()
    telling = [each for each in ordinary if len(each) > 1 and not _TECHNICAL.fullmatch(each)]
    if not telling or _TYPED.match(text, start):  # "Type STOP" must be obeyed to the letter
        return False
    if len(telling) > 1:
        return max(map(len, telling)) > 2
    is_cited = text[start - 1 : start] + text[end : end + 1] in ("()", '""', "“”", "[]")
    if is_cited or _NAME_BEFORE.match(text, start) or text[end + 1 : end + 2].isdigit():
        return False
    [word] = telling
    if len(word) == 2:
        return bool(re.fullmatch(CUES.stressed, word))
    rarest = _RAREST_OF_THREE if len(word) == 3 else COMMON
    return len(word) > _LONGEST_ACRONYM or rarity(word, language) <= rarest


def _calmed(word: regex.Match[str], language: str) -> str:
    small = lower_case(word[0], language)
    is_first = not any(map(str.isalnum, word.string[: word.start()][-20:]))
    return word[0][0] + small[1:] if is_first else small
