"""SubRip subtitles. Lines that a sentence runs over are one text, shared out again afterwards."""

import html
import re
from bisect import bisect_right
from itertools import accumulate, groupby

import regex

from crossgaze.files.contents import LineWarning, refuse_options, split_lines
from crossgaze.files.srt.cues import TAG, Line, spoken_lines
from crossgaze.files.srt.sharing import share_out
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation
from crossgaze.text.language.sentences import sentence_spans
from crossgaze.text.language.words import is_unspaced
from crossgaze_export.languages import standard_code

# The longest silence inside a sentence, in seconds: before lower case, and before anything else.
_PAUSE_BEFORE_LOWER_CASE, _PAUSE = 5.0, 1.5
# Captions without punctuation would otherwise be one endless sentence.
_MOST_LINES = 12
_STOP = regex.compile(r"""(?r)(?:[\p{Sentence_Terminal}…]|--|—)[\p{Pe}\p{Pf}\p{Pi}"']{0,4}""")
_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}")
_SOUND = re.compile(r"\[[^\[\]]*+\]|\([^()]*+\)")
_SPEAKER = regex.compile(r"\p{Lu}[\p{Lu}\d .]{1,30}:")
_ESCAPABLE = re.compile(rf"(?P<tag>{TAG.pattern})|[&<>]", re.IGNORECASE)


class Subtitles:
    def __init__(self, text: str, name: str, request: TranslateRequest) -> None:
        refuse_options(request, ["format", "raw", "prefix"], "does not apply to subtitles")
        self._lines, self._ends = split_lines(text)
        spoken = spoken_lines(self._lines, name)
        self._passages = _passages(spoken, request)
        # Only tags among the words need markup, which not every model can place.
        self._markup = any(TAG.search(line.body) for line in spoken)
        self._pieces = [self._sent(passage) for passage in self._passages]
        texts = ["".join(pieces) for pieces in self._pieces]
        self.request = request.model_copy(
            update={"text": texts, "format": "html" if self._markup else "text"}
        )

    def write(self, results: list[Translation]) -> tuple[str, list[LineWarning]]:
        lines, ends, warnings = list(self._lines), list(self._ends), []
        for passage, pieces, result in zip(self._passages, self._pieces, results, strict=True):
            starts = [0, *accumulate(map(len, pieces))]
            for each in result.warnings:
                line = passage[bisect_right(starts, each.source_span[0], hi=len(passage)) - 1]
                warnings.append(LineWarning(line.index + 1, each.code, each.message))
            if not TAG.sub("", result.text).strip():
                message = "the translation is empty, so the source is kept"
                warnings.append(LineWarning(passage[0].index + 1, "untranslated", message))
            elif result.text != "".join(pieces):
                kept = 0
                for line, part in zip(passage, _parts(passage, starts, result), strict=True):
                    if part:
                        kept = line.index
                        lines[kept] = line.before + self._received(part) + line.after
                    else:  # a blank line would end the cue
                        lines[kept] += (line.before + line.after).strip()
                        lines[line.index], ends[kept], ends[line.index] = "", ends[line.index], ""
        return "".join(map(str.__add__, lines, ends)), warnings

    def _sent(self, passage: list[Line]) -> list[str]:
        """Each line's share of the text to translate."""
        pieces = [line.body for line in passage]
        for at in range(1, len(pieces)):
            # Dots that only say "to be continued" would end the sentence.
            if pieces[at].startswith(("...", "…")):
                pieces[at - 1] = pieces[at - 1].rstrip(".… ") or pieces[at - 1]
                pieces[at] = pieces[at].lstrip(".… ") or pieces[at]
            if not (is_unspaced(pieces[at - 1][-1]) and is_unspaced(pieces[at][0])):
                pieces[at - 1] += " "
        if not self._markup:
            return pieces
        return [_ESCAPABLE.sub(lambda m: m["tag"] or html.escape(m[0]), each) for each in pieces]

    def _received(self, part: str) -> str:
        return html.unescape(part) if self._markup else part


def _passages(lines: list[Line], request: TranslateRequest) -> list[list[Line]]:
    language = standard_code(request.source) or "en"
    passages: list[list[Line]] = []
    unstopped = 0
    for line in lines:
        may_join = passages and request.newlines == "auto" and unstopped < _MOST_LINES
        if not (may_join and _runs_on(passages[-1][-1], line, language)):
            passages.append([])
            unstopped = 0
        passages[-1].append(line)
        unstopped = 1 if _INNER_STOP.search(line.body) else unstopped + 1
    return passages


def _runs_on(line: Line, following: Line, language: str) -> bool:
    first, second = (TAG.sub("", each.body) for each in (line, following))
    lower = second.lstrip(".… ")[:1].islower()
    silence = following.cue.start - line.cue.end
    if (
        following.new_speaker
        or silence > (_PAUSE_BEFORE_LOWER_CASE if lower else _PAUSE)
        or any(map(_SOUND.fullmatch, (first, second)))
        or _SPEAKER.match(second)
        or (not lower and {"♪", "♫"} & set(line.after + following.before))
        or (first.isupper() and not second.isupper() and not first.endswith(","))  # a sign
    ):
        return False
    if first.endswith(("...", "…")):
        return lower or second.startswith(("...", "…"))
    if first.endswith("."):  # it may end an abbreviation
        spans = sentence_spans(f"{first} {second}", language)
        return any(start < len(first) < end for start, end in spans)
    return not _STOP.match(first)


def _parts(passage: list[Line], starts: list[int], result: Translation) -> list[str]:
    """For each line, its part of the translation. A cue's first line always has one."""
    cues = [list(own) for _, own in groupby(range(len(passage)), lambda at: id(passage[at].cue))]
    knots = [(0, 0), (starts[-1], len(result.text))]
    knots[1:1] = [(each.source_span[0], each.target_span[0]) for each in result.sentences[1:]]
    shares = share_out(result.text, [_counterpart(starts[own[0]], knots) for own in cues[1:]])
    parts: list[str] = []
    shown = ""
    for own, share in zip(cues, shares, strict=True):
        shown = share or shown  # with fewer words than cues, the last word stays on screen
        start, end = starts[own[0]], starts[own[-1] + 1]
        ideals = [(starts[at] - start) * len(shown) / (end - start) for at in own[1:]]
        parts += share_out(shown, ideals)
    return parts


def _counterpart(position: int, knots: list[tuple[int, int]]) -> float:
    """As far into the translated sentence as the position is into its own."""
    at = bisect_right(knots, position, key=lambda knot: knot[0])
    (source, target), (source_end, target_end) = knots[at - 1], knots[at]
    return target + (position - source) * (target_end - target) / (source_end - source)
