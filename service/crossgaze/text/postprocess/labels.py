"""Labels of a word or two. Models learn from sentences, so they pad these out: "System System"."""

import regex

from crossgaze.text.language.by_language import may_reduplicate
from crossgaze.text.language.frequencies import FUNCTION_WORD, rarity
from crossgaze.text.language.negation import negations
from crossgaze.text.postprocess.alignment import Side, WordAlignment
from crossgaze.text.postprocess.qa_checks import length_in_letters
from crossgaze.text.preprocess.rare_letters import without_accents
from crossgaze.text.spans import Edit

_LONGEST_LABEL = 3  # words
_MOST_PARTS = 6  # with its punctuation and placeholders
_INVENTED_WORDS, _INVENTED_GROWTH = 3, 2.5
_PLAIN_WORDS = regex.compile(r"((?:,? \p{L}++)++)[.!?]?")


def is_label(source: Side) -> bool:
    return len(source.words) <= _MOST_PARTS and len(_words(source)) <= _LONGEST_LABEL


def growth(alignment: WordAlignment) -> int:
    """How many more words the translation has than the source."""
    return len(_words(alignment.target)) - len(_words(alignment.source))


def has_grown(alignment: WordAlignment) -> bool:
    return is_label(alignment.source) and growth(alignment) > 0


def has_lost_start(alignment: WordAlignment, languages: tuple[str, str]) -> bool:
    """Whether a label has lost its small first word, as "An empty box" may lose its article."""
    if not is_label(alignment.source) or growth(alignment) >= 0:
        return False
    given, written = _words(alignment.source)[:1], _words(alignment.target)[:1]
    return _are_small(given, languages[0]) and not _are_small(written, languages[1])


def restores_start(text: str, label: WordAlignment, language: str) -> bool:
    """Whether a text is a label's translation with one small word before it, and nothing else."""
    first, _, rest = text.partition(" ")
    return rest.casefold() == label.target.text.casefold() and _are_small([first.lower()], language)


def invented_end(alignment: WordAlignment, language: str) -> list[Edit]:
    """Edits that remove what follows a label's translation, where a model has gone on to write a
    phrase that it knows: "Thank you for your edit". `language` is the source's."""
    source, target = alignment.source, alignment.target
    if not is_label(source) or growth(alignment) < _INVENTED_WORDS:
        return []
    counterparts = [
        row
        for word, row in zip(source.strings, alignment.strengths.argmax(axis=0), strict=True)
        if word[0].isalnum() and not _are_small([word], language)
    ]
    if not counterparts or len(target.text) < _INVENTED_GROWTH * length_in_letters(source.text):
        return []
    last = int(max(counterparts))
    rest = _PLAIN_WORDS.fullmatch(target.text, target.words[last][1])
    return [Edit(*rest.span(1), "")] if rest and rest[1].count(" ") >= _INVENTED_WORDS else []


def padding_edits(alignment: WordAlignment, language: str) -> list[Edit]:
    """Edits that remove what is surely padding: a repeat, or the small words around a name."""
    if not has_grown(alignment):
        return []
    target, given, written = alignment.target, _words(alignment.source), _words(alignment.target)
    spans = [
        span for span, word in zip(target.words, target.strings, strict=True) if word[0].isalpha()
    ]
    worded = target.text[spans[0][0] : spans[-1][1]].casefold()
    if worded.replace(",", "") != " ".join(written):
        return []  # "bye-bye" is one word, and a placeholder must stay
    first, _, again = (each.split() for each in worded.partition(","))
    is_echo = again[-len(first) :] == first and _are_small(again[: -len(first)], language)
    if is_echo and len(first) >= len(given):
        return [Edit(spans[len(first) - 1][1], spans[-1][1], "")]
    for size in range(max(len(given), 1), len(written) // 2 + 1):
        repeats = len(written) // size
        is_meant = repeats == 2 and may_reduplicate(language)
        if written == written[:size] * repeats and not is_meant:
            return [Edit(spans[size - 1][1], spans[-1][1], "")]
    is_name = len(alignment.source.words) == 1 and alignment.source.text.istitle()
    for at, word in enumerate(written if is_name else ()):
        is_copy = [without_accents(word)] == [*map(without_accents, given)]
        if is_copy and _are_small(written[:at] + written[at + 1 :], language):
            return [Edit(spans[0][0], spans[at][0], ""), Edit(spans[at][1], spans[-1][1], "")]
    return []


def is_trimmed(short: WordAlignment, long: WordAlignment, language: str) -> bool:
    """Whether one translation of a label is the other without small words at its ends."""
    kept, all_words = _words(short.target), _words(long.target)
    end = short.target.text[-1:]
    is_cut_off = not end.isalnum() and end != long.target.text[-1:]
    if is_cut_off or not len(_words(short.source)) <= len(kept) < len(all_words):
        return False
    return any(
        all_words[at : at + len(kept)] == kept
        and _are_small(all_words[:at] + all_words[at + len(kept) :], language)
        for at in range(len(all_words))
    )


def _words(side: Side) -> list[str]:
    return [each.casefold() for each in side.strings if each[0].isalpha()]


def _are_small(words: list[str], language: str) -> bool:
    """Whether they are all articles, prepositions and the like. A negation is never padding."""
    is_negative = bool(negations(" ".join(words), language))
    return not is_negative and all(rarity(each, language) <= FUNCTION_WORD for each in words)
