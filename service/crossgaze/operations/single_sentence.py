"""One sentence of a text, and its translations as a model's tokens: searched for, or given."""

import itertools
import re
from dataclasses import dataclass, replace

from crossgaze.catalog.pool import Pool
from crossgaze.catalog.routing import Route
from crossgaze.chunks import whole_units
from crossgaze.errors import InvalidRequestError
from crossgaze.operations.utf16_offsets import utf16_recounter
from crossgaze.pipeline.flow import Flow
from crossgaze.pipeline.plan import Plan
from crossgaze.pipeline.result_tokens import label, target_tokens
from crossgaze.pipeline.segment_state import SegmentState
from crossgaze.results import TargetToken, TranslationWarning
from crossgaze.text.document import Document, Unit
from crossgaze.text.language.casing import is_shouted, sentence_case
from crossgaze.text.markup.entities import decode
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.preprocess.prompt import Prompt, with_stand_ins
from crossgaze.text.spans import Edit, Mapped, Span

_TAG = r"""</?[^\W\d](?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+>"""
_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


@dataclass(frozen=True)
class Version:
    """A translation, with the prompt that it answers. Its tokens' spans are into `text`."""

    text: str
    prompt: Prompt
    ids: list[int]
    tokens: list[TargetToken]
    warnings: list[TranslationWarning]


class SentenceFlow(Flow):
    """Reads all of a text, as a translation does, but gives the model only the sentence at `span`.

    Without a span, the text is one sentence.
    """

    def __init__(self, pool: Pool, plan: Plan, route: Route, text: str, span: Span | None) -> None:
        document = plan.text_format.parse(text, route.target) if span else Document.verbatim(text)
        super().__init__(
            plan, route, pool.legs(route), [Unit(0, document)], is_markup=document.is_markup
        )
        self.falls_back = False  # what the model wrote is the very thing to be shown
        self._text, self._is_picked = text, span is not None
        # A sentence with an ICU choice has a state for each case.
        self._cases = self._states_at(span) if span else [self._only_state()]
        self.state = self._cases[0]
        # A generator would refer back to this flow, and so hold the model until a collection.
        self._items = iter(list(filter(self._is_needed, self._items)))

    def searched(self) -> list[Version]:
        """Translate the sentence, and give its versions with the best first."""
        [whole] = whole_units(self.chunks())
        span, versions = self.state.segment.span, []
        sentences = [each for each in whole.sentences if each.source_span == span]
        warnings = [
            each
            for each in whole.warnings
            if not self._is_picked or _overlap(each.source_span, span) > 0
        ]
        for state, sentence in zip(self._cases, sentences, strict=False):
            start, end = sentence.target_span if self._is_picked else (0, len(whole.text))
            best = [
                replace(each, span=each.span and (each.span[0] - start, each.span[1] - start))
                for each in sentence.target_tokens or ()
            ]
            written = [(whole.text[start:end], best, warnings)]
            written += [(each.text, each.target_tokens or [], []) for each in sentence.alternatives]
            versions += [
                Version(text, found.output.prompt, found.hypothesis.ids, tokens, own)
                for found, (text, tokens, own) in zip(state.candidates, written, strict=True)
            ]
        return versions

    def forced(self, translation: str) -> Version:
        """Tokenise a given translation as the model would write it: with stand-ins, and no tags."""
        leg, prompt, shown = self.legs[0], self.state.prompt, Mapped.verbatim(translation)
        if not self._plan.text_format.raw:
            shown = normalized(self._without_markup(with_stand_ins(translation, prompt)))
            if prompt.capitals and is_shouted(shown.text):
                shown = sentence_case(shown, leg.direction.target)
        encoded = leg.model.target_vocabulary.encode(shown.text)
        ids = leg.special_tokens.target(encoded.ids)
        spans = [shown.origin(*each) for each in encoded.spans]
        tokens = target_tokens(leg, ids, spans, [0.0] * len(ids))
        pieces = [
            (place, each.original)
            for each in prompt.stand_ins
            for place in each.written_in(shown.text)
            if each.text != each.original == translation[slice(*shown.origin(*place))]
        ]
        label(tokens, encoded.spans, pieces)
        return Version(translation, prompt, ids, tokens, [])

    def _without_markup(self, shown: Mapped) -> Mapped:
        segment, name = self.state.segment, self._plan.text_format.name
        spelt = {self._text[slice(*each.span)]: "" for each in segment.codes}
        spelt |= {self._text[slice(*each.span)]: " " for each in segment.gaps if self._is_picked}
        patterns = [re.escape(each) for each in sorted(spelt, key=len, reverse=True) if each]
        patterns += [_TAG] if name != "text" else []
        if patterns:
            found = re.finditer(rf"(?<!\\)(?:{'|'.join(patterns)})", shown.text)
            shown = shown.edited(Edit(*each.span(), spelt.get(each[0], "")) for each in found)
        if name in ("markdown", "mdx"):
            escapes = _MARKDOWN_ESCAPE.finditer(shown.text)
            shown = shown.edited(Edit(*each.span(), each[1]) for each in escapes)
        return shown if name == "text" else decode(shown)

    def _is_needed(self, item: object) -> bool:
        """The sentence is written with the attributes of its tags translated."""
        if not isinstance(item, SegmentState):
            return True
        (start, end), (first, last) = item.segment.span, self.state.segment.span
        is_within = first <= start and end <= last
        return (start, end) == (first, last) or (is_within and item.segment.in_attribute)

    def _states_at(self, span: Span) -> list[SegmentState]:
        """Of those that cover most of it, the shortest. Models cut long sentences differently."""
        recount = utf16_recounter(self._text if self._plan.utf16 else "")

        def fit(state: SegmentState) -> tuple[int, int]:
            start, end = recount(state.segment.span)
            return _overlap((start, end), span), start - end

        states = list(self.states())
        best = max(states, key=fit, default=None)
        if best is None or fit(best)[0] <= 0:
            cause = "holds nothing to translate; give the source_span of a sentence"
            raise InvalidRequestError(cause, field="sentence")
        return [state for state in states if state.segment.span == best.segment.span]

    def _only_state(self) -> SegmentState:
        states = list(itertools.islice(self.states(), 2))
        if not states:
            cause = "has nothing to translate; set raw to give it to the model"
            raise InvalidRequestError(cause, field="text")
        if len(states) > 1 or states[0].segment.cut_from:
            cause = "is too long for one sentence; shorten it, or set raw"
            raise InvalidRequestError(cause, field="text")
        return states[0]


def _overlap(one: Span, other: Span) -> int:
    return min(one[1], other[1]) - max(one[0], other[0])
