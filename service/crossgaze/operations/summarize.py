"""Summarise texts, and say by the attention which sentences each sentence of a summary rests on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise

import numpy as np

from crossgaze.catalog.loaded_model import LoadedLeg, ranking_of
from crossgaze.catalog.pool import Pool
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.engine.interface import Floats, Hypothesis, SearchTask
from crossgaze.errors import InvalidRequestError
from crossgaze.operations.utf16_offsets import summary_to_utf16
from crossgaze.pipeline.attention_budget import CellBudget
from crossgaze.pipeline.plan import SummaryPlan
from crossgaze.pipeline.result_tokens import source_tokens, target_tokens
from crossgaze.results import Summary, SummarySentence, SummarySource, TranslationWarning
from crossgaze.text.language.detection import detect
from crossgaze.text.language.sentences import sentence_spans
from crossgaze.text.markup import TextFormat
from crossgaze.text.postprocess.alignment import Side
from crossgaze.text.postprocess.detokenize import Detokenizer
from crossgaze.text.preprocess.detection_sample import prose_of, sample_of
from crossgaze.text.preprocess.prompt import Prompt, raw_prompt
from crossgaze.text.preprocess.split_long import Part, parts_of
from crossgaze.text.spans import Mapped, Span
from crossgaze_base.manifest import Summarizing

_LEAST_WEIGHT = 0.1  # of a source that is listed, but for the heaviest
_SPACED_STOP = re.compile(r"(?<=[^.] )\. (?!\.)")


def summarize_texts(pool: Pool, plan: SummaryPlan, texts: Sequence[str]) -> list[Summary]:
    budget = CellBudget(plan.max_cells if plan.attention else None)
    budget.admit(sum(map(len, texts)))
    with pool.holding([plan.model]):
        model = pool.model(plan.model)
        if not (settings := model.card.summarizing):
            raise InvalidRequestError(f"{model.name} does not summarise", field="model")
        summarizer = _Summarizer(model.leg(settings.direction), settings, plan)
        parts = [summarizer.parts(text) for text in texts]

        def tasks() -> Iterator[SearchTask]:
            for text, own in zip(texts, parts, strict=True):
                yield from (summarizer.task(text, part) for part in own)

        for task in tasks() if plan.attention else ():
            budget.spend(len(task.source) * task.max_tokens)
        with closing(model.engine.search(model.id, summarizer.beam_size, tasks())) as found:
            return [summarizer.summary(*each, found) for each in zip(texts, parts, strict=True)]


class _Summarizer:
    def __init__(self, leg: LoadedLeg, settings: Summarizing, plan: SummaryPlan) -> None:
        self._leg, self._settings, self._plan = leg, settings, plan
        self._language = leg.direction.source
        self.beam_size = plan.beam_size or settings.search.beam_size
        room = leg.special_tokens.target_room
        for field, most in (("min_tokens", room - 1), ("max_tokens", room)):
            if (getattr(plan, field) or 0) > most:
                raise InvalidRequestError(f"{leg.model.name} writes at most {most}", field=field)
        # Whichever of the two the caller names wins over the model's other.
        self._most = plan.max_tokens or max(settings.max_tokens, (plan.min_tokens or 0) + 1)
        least = settings.min_tokens if plan.min_tokens is None else plan.min_tokens
        self._least = min(least, self._most - 1)

    def parts(self, text: str) -> list[Part]:
        document, leg = TextFormat().parse(text, self._language), self._leg
        return parts_of(
            document, self._language, leg.model.source_vocabulary, leg.special_tokens.room
        )

    def task(self, text: str, part: Part) -> SearchTask:
        special_tokens, search = self._leg.special_tokens, self._settings.search
        return special_tokens.search_task(
            self._prompt(text, part).tokens.ids,
            max_tokens=self._most,
            beam_size=self.beam_size,
            ranking=ranking_of(search),
            no_repeat_ngram=search.no_repeat_ngram,
            min_tokens=self._least,
            closes=self._settings.closes,
        )

    def summary(self, text: str, parts: list[Part], found: Iterator[list[Hypothesis]]) -> Summary:
        name, whole = self._leg.model.name, (0, len(text))
        summary = Summary("", name, [], [])
        sample = prose_of(sample_of([TextFormat().parse(text, self._language)]).text)
        if other := detect(sample, [self._language], self._language).other:
            message = f"the text seems to be in {other}, and {name} summarises {self._language}"
            summary.warnings.append(TranslationWarning("wrong_language", message, whole))
        if len(parts) > 1:
            message = f"the text is too long for {name}, and was summarised in {len(parts)} parts"
            summary.warnings.append(TranslationWarning("long_text_split", message, whole))
        for part, [best] in zip(parts, found, strict=False):
            checkpoint()
            self._add(summary, self._prompt(text, part), part, best)
        if self._plan.utf16:
            summary_to_utf16(summary, text)
        return summary

    def _prompt(self, text: str, part: Part) -> Prompt:
        shown = Mapped.verbatim(text[slice(*part.span)], part.span[0])
        return raw_prompt(shown, self._leg.model.source_vocabulary, [])

    def _add(self, summary: Summary, prompt: Prompt, part: Part, best: Hypothesis) -> None:
        leg, attention = self._leg, best.attention
        assert attention is not None
        ids = best.ids if best.truncated else best.ids[:-1]
        between = leg.special_tokens.between_texts(attention, len(prompt.tokens.ids), len(ids))
        output = Detokenizer(leg.model.target_vocabulary, self._language).read(prompt, ids, between)
        if best.truncated or (self._settings.closes and len(best.ids) == self._most):
            message = f"the summary stops at the limit of {self._most} tokens (max_tokens)"
            summary.warnings.append(TranslationWarning("truncated", message, part.span))
        if output.lost_letters:
            message = "the model could not spell some letters; \ufffd stands for each"
            summary.warnings.append(TranslationWarning("unknown_characters", message, part.span))
        summary.text += " " * bool(summary.text and output.text)
        offset = len(summary.text)
        summary.text += output.text
        read = [prompt.shown.origin(*each) for each in prompt.tokens.spans]
        by_source = between @ Side("", part.sentences, read).membership.T  # [T, sentences]
        sentences = _sentences(output.text, self._language)
        members = Side("", sentences, output.token_spans).membership
        for (start, end), rows in zip(sentences, map(np.flatnonzero, members), strict=True):
            sources = _sources(part.sentences, by_source[rows].sum(axis=0))
            added = SummarySentence((offset + start, offset + end), sources)
            summary.sentences.append(added)
            if self._plan.attention:
                spans = [(offset + a, offset + b) for a, b in output.token_spans]
                tokens = target_tokens(leg, ids, spans, best.log_probs)
                added.source_tokens = source_tokens(leg, prompt.tokens.ids, read)
                added.target_tokens, added.attention = [tokens[at] for at in rows], attention[rows]


def _sentences(summary: str, language: str) -> list[Span]:
    """Models trained on news highlights write "a stop . then lower case"."""
    cuts = [0, *(match.end() for match in _SPACED_STOP.finditer(summary)), len(summary)]
    return [
        (start + first, start + last)
        for start, end in pairwise(cuts)
        for first, last in sentence_spans(summary[start:end], language)
    ]


def _sources(sentences: list[Span], attention: Floats) -> list[SummarySource]:
    weights = attention / (attention.sum() or 1)
    heaviest, *others = np.argsort(-weights, kind="stable").tolist()
    listed = [heaviest, *(at for at in others if weights[at] >= _LEAST_WEIGHT)]
    return [SummarySource(sentences[at], min(float(weights[at]), 1.0)) for at in listed]
