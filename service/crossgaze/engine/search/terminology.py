"""Constrained decoding for terminology: make a search write each given term in the right place.

Candidates are grouped by how many terms they have written, and the groups take turns to fill the
beam (Post and Vilar 2018). Attention says where a term belongs: a hypothesis pays for writing a
term while it attends elsewhere, and for attending to a term's source while it writes something
else.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crossgaze.engine.interface import Floats, Ints, Term
from crossgaze.engine.runtime.model import SHIFTED, UNSHIFTED

# Costs and rewards, in nats.
_MISPLACED = 6.0
_TRANSLATED_OTHERWISE = 6.0
_RUN_ON = 6.0  # for a suffix after a term; it is not banned, since grammar may demand one
_REWARD = 4.0  # for each level of progress
_HOPELESS = 4.0  # a candidate this far behind the best finished hypothesis is dropped
_UNWRITTEN = 1000.0
# Above this share of attention, a token is taken to translate those source tokens.
_FOCUS = 0.4


@dataclass(frozen=True)
class _Progress:
    written: frozenset[int] = frozenset()
    # The terms that are partly written, each with the tokens that would finish it.
    begun: tuple[tuple[int, tuple[int, ...]], ...] = ()
    writing: int | None = None  # the term that the last token belongs to
    penalty: float = 0.0
    focus: tuple[float, ...] = ()  # for each term, the unshifted heads' attention at the last token

    @property
    def level(self) -> int:
        return 2 * len(self.written) + bool(self.begun)


class _Stage(NamedTuple):
    """A candidate's progress. Only equals compete, since forcing a term's tokens is costly."""

    level: int
    into_term: int  # how many tokens of an unfinished term it has written


class _Candidate(NamedTuple):
    value: float  # its log probability minus its penalties
    stage: _Stage
    beam: int
    column: int


class TermConstraints:
    """Tracks which terms each hypothesis of one sentence has written, and ranks by that."""

    def __init__(self, terms: list[Term], end_id: int) -> None:
        self._terms, self._end_id = terms, end_id
        self._beams = [_Progress()]
        self._best_ending = -np.inf

    def wanted(self) -> list[list[int]]:
        return [list({tokens[0] for _, tokens in self._openings(each)}) for each in self._beams]

    def rank(self, ids: Ints, totals: Floats, attention: Floats | None) -> Floats:
        """Keys [hypotheses, columns] for the candidates: 0 for the first choice, then -1, ..."""
        if attention is not None:
            self._charge(attention)
        candidates = sorted(self._candidates(ids, totals), reverse=True)
        furthest = max((each.stage for each in candidates), default=None)
        hopeful = [each for each in candidates if each.value >= self._best_ending - _HOPELESS]
        # Every stage's best candidate comes before any stage's second best, and so on. The overall
        # best comes first, and the most advanced stage is one turn ahead of the others.
        taken = Counter[_Stage]()
        queue = []
        for place, (value, stage, beam, column) in enumerate(hopeful):
            turn = taken[stage] - (stage == furthest) if place else -2
            taken[stage] += 1
            queue.append((turn, -value - _REWARD * stage.level, beam, column))
        keys = np.full_like(totals, -np.inf)
        for place, (_, _, beam, column) in enumerate(sorted(queue)):
            keys[beam, column] = -place
        return keys

    def _candidates(self, ids: Ints, totals: Floats) -> Iterator[_Candidate]:
        """Every candidate, except those that would end the sentence with a term unwritten."""
        for beam, progress in enumerate(self._beams):
            useful = {tokens[0] for _, tokens in self._openings(progress)}
            for column in np.flatnonzero(totals[beam] > -np.inf).tolist():
                token = ids.item(beam, column)
                value = totals.item(beam, column) - self._penalty_after(progress, token)
                if token == self._end_id and len(progress.written) < len(self._terms):
                    continue
                stage = (
                    self._stage(self._after(progress, token))
                    if token in useful
                    else _Stage(2 * len(progress.written), 0)
                )
                yield _Candidate(value, stage, beam, column)

    def end(self, parent: int, token: int, total: float) -> float:
        """Record that a hypothesis ends with this token, and return its penalty."""
        progress = self._after(self._beams[parent], token)
        unwritten = len(self._terms) - len(progress.written) + (token != self._end_id) / 2
        penalty = progress.penalty + _UNWRITTEN * unwritten
        self._best_ending = max(self._best_ending, total - penalty)
        return penalty

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        steps = zip(parents, tokens, strict=True)
        self._beams = [self._after(self._beams[parent], token) for parent, token in steps]

    def _stage(self, progress: _Progress) -> _Stage:
        done = (len(self._terms[at].spellings[0]) - len(rest) for at, rest in progress.begun)
        return _Stage(progress.level, max(done, default=0))

    def _openings(self, progress: _Progress) -> list[tuple[int, tuple[int, ...]]]:
        unwritten = (each for each in enumerate(self._terms) if each[0] not in progress.written)
        fresh = [(index, tuple(ids)) for index, term in unwritten for ids in term.spellings]
        return [*progress.begun, *fresh]

    def _after(self, progress: _Progress, token: int) -> _Progress:
        begun = [(index, ids[1:]) for index, ids in self._openings(progress) if ids[0] == token]
        done = [index for index, rest in begun if not rest]
        # A term may be the beginning of a longer one, which then stays open.
        begun = [(index, rest) for index, rest in begun if rest and index not in done[:1]]
        writing = done[0] if done else begun[0][0] if begun else None
        written = progress.written.union(done[:1])
        penalty = self._penalty_after(progress, token)
        return _Progress(written, tuple(begun), writing, penalty, progress.focus)

    def _penalty_after(self, progress: _Progress, token: int) -> float:
        term = progress.writing
        if term is None or term not in progress.written or progress.begun:
            return progress.penalty
        return progress.penalty + _RUN_ON * (token in self._terms[term].suffixes)

    def _charge(self, attention: Floats) -> None:
        """Penalise each hypothesis' last token, now that the shifted heads have seen it too."""
        by_term = np.stack(
            [attention[:, :, term.source_positions].sum(axis=2) for term in self._terms], axis=2
        )
        for beam, progress in enumerate(self._beams):
            penalty = progress.penalty
            if progress.focus:
                shares = by_term[SHIFTED, beam] + progress.focus
                if progress.writing is None:
                    penalty += _TRANSLATED_OTHERWISE * max(0.0, float(shares.max()) - _FOCUS)
                elif progress.writing in progress.written:
                    spellings = self._terms[progress.writing].spellings
                    alike = [
                        at for at, term in enumerate(self._terms) if term.spellings == spellings
                    ]
                    penalty += _MISPLACED * max(0.0, 1 - float(shares[alike].sum()) / _FOCUS)
            focus = tuple(by_term[UNSHIFTED, beam].tolist())
            self._beams[beam] = replace(progress, penalty=penalty, focus=focus)
