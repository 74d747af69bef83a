"""Passages: the lines of subtitles that a sentence runs over, which are translated together."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import regex

from crossgaze.formats.subtitles.cues import SpokenLine
from crossgaze.text import sizes
from crossgaze.text.document import Document
from crossgaze.text.language.frequencies import FUNCTION_WORD, rarity
from crossgaze.text.language.periods import UNDETERMINED
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.language.sentences import sentence_spans
from crossgaze.text.markup.plain import is_dangling
from crossgaze.util.lazy import cached_property

# The longest silence inside a sentence, in seconds: before lower case, and before anything else.
_PAUSE_BEFORE_LOWER_CASE, _PAUSE = 5.0, 1.5
# Captions without punctuation would otherwise be one endless sentence.
_MOST_LINES = 12
# What a line without letters adds to a passage's size. The pipeline reads far ahead through those.
_WORDLESS = 256
_STOP = regex.compile(r"""(?r)(?:[\p{Sentence_Terminal}…]|--|—)[\p{Pe}\p{Pf}\p{Pi}"']{0,4}""")
_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}")
_FIRST_WORD = regex.compile(r"[\"“¿¡]?\K\p{L}++")
_SOUND = re.compile(r"\[[^\[\]]*+\]|\([^()]*+\)")
_SPEAKER = regex.compile(r"\p{Lu}[\p{Lu}\d .]{1,30}:")


@dataclass(frozen=True)
class Passage:
    """Lines in a row that are translated as one text, since a sentence runs over them."""

    lines: list[SpokenLine]

    @cached_property
    def shares(self) -> list[str]:
        """Each line's share of the text to translate."""
        shares = [line.body for line in self.lines]
        for at in range(1, len(shares)):
            # Dots that only say "to be continued" would end the sentence.
            if shares[at].startswith(("...", "…")):
                shares[at - 1] = shares[at - 1].rstrip(".… ") or shares[at - 1]
                shares[at] = shares[at].lstrip(".… ") or shares[at]
            if not (is_unspaced(shares[at - 1][-1]) and is_unspaced(shares[at][0])):
                shares[at - 1] += " "
        return shares

    @cached_property
    def starts(self) -> list[int]:
        """Where each line's share starts in that text, and where the last one ends."""
        return [0, *accumulate(map(len, self.shares))]

    def document(self, target_language: str) -> Document:
        source = "".join(self.shares)
        read = partial(self.lines[0].styling.read, source, target_language)
        # Only in markup does a hard space come back as it is written.
        is_markup = self.lines[0].styling.has_hard_spaces
        return Document(source, read, is_markup, wants_links=len(self.lines) > 1)


def passages(
    lines: Iterable[SpokenLine], language: str, *, may_join: bool, has_stops: bool
) -> Iterator[Passage]:
    held: list[SpokenLine] = []
    unstopped = size = 0
    for line in lines:
        has_room = may_join and unstopped < _MOST_LINES and size < sizes.SECTION
        if held and not (has_room and _runs_on(held[-1], line, language, has_stops)):
            yield Passage(held)
            held, unstopped, size = [], 0, 0
        held.append(line)
        size += len(line.body) + _WORDLESS * (not any(map(str.isalpha, line.body)))
        unstopped = 1 if _INNER_STOP.search(line.body) else unstopped + 1
    if held:
        yield Passage(held)


def _runs_on(line: SpokenLine, following: SpokenLine, language: str, has_stops: bool) -> bool:
    first, second = (each.styling.plain(each.body) for each in (line, following))
    lower = second.lstrip(".… ")[:1].islower()
    silence = following.cue.start - line.cue.end
    if (
        following.new_speaker
        or following.turn != line.turn
        or silence > (_PAUSE_BEFORE_LOWER_CASE if lower else _PAUSE)
        or any(map(_SOUND.fullmatch, (first, second)))
        or _SPEAKER.match(second)
        or (not lower and {"♪", "♫"} & set(line.after + following.before))
        # The text of a signboard.
        or (first.isupper() and not second.isupper() and not first.endswith(","))
    ):
        return False
    if first.endswith(("...", "…")):
        return lower or second.startswith(("...", "…"))
    if first.endswith("."):  # it may end an abbreviation
        spans = sentence_spans(f"{first} {second}", language)
        return any(start < len(first) < end for start, end in spans)
    if _STOP.match(first):
        return False
    return lower or following.cue is line.cue or not _is_apart(first, second, language, has_stops)


def _is_apart(first: str, second: str, language: str, has_stops: bool) -> bool:
    """Whether a cue starts a sentence, though the one before it has no stop."""
    word = _FIRST_WORD.match(second)
    dangles = any(map(is_dangling, first.rsplit(maxsplit=1)[-1:]))
    if not word or first.endswith((",", "，", "、")) or dangles or second.isupper():
        return False
    if not has_stops:
        return True
    # Where stops are the rule, a capital may well be a name's, a noun's or that of "I".
    known = "en" if language == UNDETERMINED else language
    return word[0].istitle() and word[0] != "I" and rarity(word[0], known) <= FUNCTION_WORD


def ends_in_stop(line: SpokenLine) -> bool:
    return bool(_STOP.match(line.styling.plain(line.body)))
