"""Turn a repaired fuzzy match into a template of tokens that the search is to follow."""

from collections import Counter
from collections.abc import Sequence

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.engine.interface import Hypothesis, Template
from crossgaze.text.postprocess.alignment import Side
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze.tm.fuzzy_repair import FuzzyRepair

_GROWTH = 2  # target tokens for a new source token
_SPARE_TOKENS = 2


class TmGuide:
    """What is kept of a fuzzy match: as words in `repair`, and as tokens in `template`."""

    def __init__(
        self,
        repair: FuzzyRepair,
        tokens: Tokenized,
        log_probs: list[float],
        prompt: Prompt,
        leg: LoadedLeg,
    ) -> None:
        """`tokens` are the old translation's, and `log_probs` theirs and the end mark's."""
        self.repair, vocabulary = repair, leg.model.target_vocabulary
        rows = Side(tokens.text, repair.words, tokens.spans).membership  # [words, tokens]
        # A token may span words, as ")." does. It goes with the weakest.
        words = [
            min(column.nonzero()[0].tolist(), key=repair.holds.__getitem__, default=None)
            for column in rows.T
        ]
        kept = [at for at, word in enumerate(words) if word is not None and repair.holds[word]]
        own = [word for at in kept if (word := words[at]) is not None]
        sizes, openings = Counter(own), repair.openings()
        after, before = [*own, len(repair.words)], [-1, *own]
        new_tokens = sum(len(prompt.tokens_in(span)) for span in repair.new_spans)
        self.template = Template(
            ids=[*(tokens.ids[at] for at in kept), leg.special_tokens.end],
            log_probs=[*(log_probs[at] for at in kept), log_probs[-1]],
            holds=[*(repair.holds[word] / sizes[word] for word in own), 0],
            starts=[word != last for word, last in zip(after, before, strict=True)],
            gaps=[
                word != last and (word in openings or word > last + 1)
                for word, last in zip(after, before, strict=True)
            ],
            least_new=repair.new_content_words,
            most_new=_GROWTH * new_tokens + _SPARE_TOKENS + len(tokens.ids) - len(kept),
        )
        texts = (tokens.text[slice(*tokens.spans[at])] for at in kept)
        self.unknown = {  # by a position in the template, what the model cannot spell
            position: text
            for position, (at, text) in enumerate(zip(kept, texts, strict=True))
            if tokens.ids[at] == vocabulary.unknown_id or vocabulary.nearest(text) != text
        }

    def spellings(self, trace: Sequence[int]) -> dict[int, str]:
        return {at: self.unknown[each] for at, each in enumerate(trace) if each in self.unknown}

    def log_probs(self, hypothesis: Hypothesis) -> list[float]:
        """A person chose the kept tokens, so each counts only by how much less likely it now is."""
        old, trace = self.template.log_probs, hypothesis.template_positions
        return [
            log_prob if position < 0 else min(0.0, log_prob - old[position])
            for log_prob, position in zip(hypothesis.log_probs, trace, strict=True)
        ]
