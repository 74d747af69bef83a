"""Find the sentences of a text, and the clauses of a sentence that is too long.

Each full stop is judged by the words around it, also inside quotes and brackets: given several
sentences at once, models drop some. sentencex is asked only whether a word is an abbreviation.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import regex
import sentencex

from crossgaze.text.document import OBJECT
from crossgaze.text.language.by_language import CUES, rules_for
from crossgaze.text.language.scripts import IDEOGRAPHIC
from crossgaze.text.spans import Span
from crossgaze.work import pause

_CONTEXT = 48  # characters on either side of a stop

# \u037e and the semicolon after a Greek word are question marks.
_STOP = regex.compile(
    r"""(?P<stop> (?:[\p{Sentence_Terminal}…\u037e]|(?<=\p{Greek});) [\p{Sentence_Terminal}…]*+ )
    (?P<closers> (?: \p{Pe} | [”’»›] | ["'“‘«‹](?![\w\ufffc]) | \s[»›](?!\w) ){0,6}+ )""",
    regex.VERBOSE,
)
_LAST_STOP = regex.compile(
    r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"'\p{So}\ufe0f\s]{0,6}"
)
_UNSPACED_STOPS = frozenset("。｡！？។။")
_IDEOGRAPH = regex.compile(f"[{IDEOGRAPHIC}]")
_NEXT_WORD = regex.compile(r"\s*+(?![,;:.!?，、；：])[^\w\ufffc]{0,8}+(\ufffc|\w{1,40})")
_FIRST_LETTER = regex.compile(r"[\w\ufffc]")
_LAST_WORD = regex.compile(r"(?r)[\w.'’]*")
# What follows a quotation and belongs to its sentence: "Why?" Anna asked.
_REPORTING = regex.compile(rf"\s?[とっ]|\s(?:\p{{Lu}}[\w.]*\s){{1,3}}(?:{CUES.reporting})")
_BEFORE_NUMBER = regex.compile(f"(?i){CUES.before_number}")
_NEVER_LAST = regex.compile(f"(?i:{CUES.never_last})|{CUES.titles}")
_SELDOM_LAST = regex.compile(rf"(?i){CUES.seldom_last}|(?:\p{{L}}\.)+\p{{L}}")
_OPENER = regex.compile(CUES.openers)
_EXCLAIMED_NAME = regex.compile(rf"(?:{CUES.exclaimed_names})\Z")

# From the best place to cut to the worst, matched where the second piece would start.
_CLAUSE_STARTS = [
    regex.compile(pattern)
    for pattern in (
        r"(?<=[;؛.!?]\s|；)",
        r"(?<=:\s|：|\s[-–]\s|--\s?|—\s?)[^-—]",
        r"(?<=[,،]\s|[,،][\"”’»]\s|，)",
        r"(?<=、|\p{Pe}\s)|(?<=\s)\p{Ps}",
        rf"(?<=\s)(?:{CUES.conjunctions})\s",
        r"(?<=\s)",
        r"[^\p{M}\p{P}]",
    )
]


def ends_with_stop(text: str) -> bool:
    return _LAST_STOP.match(text) is not None


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def _period_ends(before: str, following: str, language: str) -> bool:
    """Whether a period after `before` ends a sentence, if the next word could start one."""
    last = _LAST_WORD.match(before)
    word = last[0] if last else ""
    if _NEVER_LAST.fullmatch(word) or (following.isdigit() and _BEFORE_NUMBER.fullmatch(word)):
        return False
    if word.replace(".", "").isdigit() and word == before:  # the number of a heading
        return False
    is_initial = len(word) == 1 and word.isupper() and not before[:-1].endswith("°")
    is_ordinal = rules_for(language).dotted_ordinals and word.isdigit() and len(word) <= 3
    if is_initial or is_ordinal or _SELDOM_LAST.fullmatch(word):
        return bool(_OPENER.fullmatch(following))
    if not word[-1:].isalpha():
        return True
    return len(sentencex.segment(language, f"a {word}. {following.capitalize()} a")) > 1


def _ends_sentence(text: str, start: int, stop: regex.Match[str], language: str) -> bool:
    """`start` is where the sentence has its first letter."""
    marks, closers, end = stop["stop"], stop["closers"], stop.end()
    if closers and marks != "." and _REPORTING.match(text, end, end + _CONTEXT):
        return False
    if marks[-1] in _UNSPACED_STOPS:
        return not text.startswith(("，", "、", ","), end)
    next_word = _NEXT_WORD.match(text, end)
    if not next_word:
        return False
    following = next_word[1]
    before = text[max(start, stop.start() - _CONTEXT) : stop.start()]
    if not text[end].isspace():
        after_ideograph = _IDEOGRAPH.match(before[-1:]) and _IDEOGRAPH.match(following)
        is_before_object = text[end] == OBJECT and marks[-1] in "!?"
        return is_before_object or bool(after_ideograph and "…" not in marks and ".." not in marks)
    lower = following[0].islower() and following[1:] == following[1:].lower()  # not iPhone
    if before.endswith(("(", "[")):  # (!) and [...]
        return False
    if marks.endswith(("..", "…")) or before.endswith(". "):
        return following[0].isupper() and following not in rules_for(language).always_capital
    if marks != ".":
        return not lower or not (
            closers or next_word.start(1) > end + 1 or _EXCLAIMED_NAME.search(before)
        )
    # Someone who starts one sentence in lower case starts the next so too.
    if lower and not (text[start].islower() and before[-4:].isalpha() and not closers):
        return False
    return _period_ends(before, "Name" if following == OBJECT else following, language)


def sentence_spans(text: str, language: str) -> list[Span]:
    """Only white space lies between the spans."""
    language = language.partition("-")[0]
    cuts = [0]
    first = _FIRST_LETTER.search(text)
    for stop in _STOP.finditer(text):
        pause()
        if not first:
            break
        if first.start() < stop.start() and _ends_sentence(text, first.start(), stop, language):
            first = _FIRST_LETTER.search(text, stop.end())
            if first:
                cuts.append(stop.end())
    spans = (trimmed(text, start, end) for start, end in pairwise([*cuts, len(text)]))
    return [(start, end) for start, end in spans if start < end]


def _best_cut(text: str, token_starts: Sequence[int], first: int, limit: int) -> int:
    """The token that starts the next piece, given the one that starts this piece."""
    left = len(token_starts) - first
    even = first + left / ceil(left / limit)
    least = max(1, limit // 4)
    within = range(first + least, first + min(limit, left - least) + 1)
    # Tokens that share a start, as the bytes of one character do, stay together.
    tokens = [token for token in within if token_starts[token] > token_starts[token - 1]]
    tokens.sort(key=lambda token: abs(token - even))
    for pattern in _CLAUSE_STARTS:
        for token in tokens:
            position = token_starts[token]
            if pattern.match(text, position + text.startswith(" ", position)):
                return token
    return tokens[0] if tokens else first + limit


def clause_spans(text: str, token_starts: Sequence[int], limit: int) -> list[Span]:
    """Cut a sentence into pieces of at most `limit` tokens, none of them tiny."""
    if limit < 1:
        raise ValueError(f"a piece needs room for at least 1 token, not {limit}")
    cuts, first = [0], 0
    while len(token_starts) - first > limit:
        pause()
        first = _best_cut(text, token_starts, first, limit)
        cuts.append(token_starts[first])
    spans = (trimmed(text, start, end) for start, end in pairwise([*cuts, len(text)]))
    return [(start, end) for start, end in spans if start < end]
