"""Our workloads and CTranslate2's take turns, and each round gives a ratio."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.ceiling import measure_ceiling, operations
from benchmarks.speed.ctranslate2_worker import Pieces, Run, Setting, start_peer
from benchmarks.support.common import bleu, progress
from benchmarks.support.figures import Figures
from benchmarks.support.marian import check_lengths
from benchmarks.support.server import Server

PEER = "CTranslate2"
_WARM_UP = "This sentence warms the model up."
_TUNING_ROUNDS = 2


@dataclass(frozen=True)
class Workload:
    name: str
    label: str
    target: float | None
    one_a_call: bool = False
    clients: int = 1
    options: dict[str, bool] = field(default_factory=dict)

    def run(self, server: Server, sentences: list[str]) -> Run:
        return server.run(_calls(sentences, self.one_a_call), self.clients, **self.options)


@dataclass(frozen=True)
class Comparison:
    """Workloads on the same sentences, which share one run of the peer in each round."""

    server: Server
    folder: Path  # the peer's model
    workloads: list[Workload]
    pairs: list[tuple[str, str]]
    peer_one_a_call: bool = False

    @property
    def sentences(self) -> list[str]:
        return [source for source, _ in self.pairs]

    def tune(self, settings: tuple[Setting, ...]) -> Setting:
        """The peer's fastest setting, each judged by its best round."""
        seconds = dict.fromkeys(settings, float("inf"))
        for setting in list(seconds) * _TUNING_ROUNDS:
            with start_peer(self.server.subject, self.folder, setting) as peer:
                peer.run([[_WARM_UP] * 2 * setting.inter_threads])
                run = peer.run(_calls(self.sentences, self.peer_one_a_call))
            progress(f"{setting}: {run.seconds:.2f} s")
            seconds[setting] = min(seconds[setting], run.seconds)
        return min(seconds, key=seconds.__getitem__)

    def measure(self, setting: Setting, rounds: int) -> dict[str, Figures]:
        with start_peer(self.server.subject, self.folder, setting) as peer:
            turns: list[tuple[str, Callable[[], Run]]] = []
            for workload in self.workloads:
                turns.append((workload.name, partial(workload.run, self.server, self.sentences)))
            peer_turn = partial(peer.run, _calls(self.sentences, self.peer_one_a_call))
            turns.insert((len(turns) + 1) // 2, (PEER, peer_turn))
            # Untimed, so that neither side pays for what it loads or allocates on first use.
            peer_turn()
            self.workloads[0].run(self.server, self.sentences)
            runs, ceilings = self._take_turns(turns, rounds)
            theirs = self._side(runs[PEER], peer.peak_memory()) | {"setting": asdict(setting)}
        results = {}
        for workload in self.workloads:
            ours = runs[workload.name]
            ratios = [
                peer.seconds / our.seconds for our, peer in zip(ours, runs[PEER], strict=True)
            ]
            results[workload.name] = {
                "label": workload.label,
                "sentences": len(self.pairs),
                "target": workload.target,
                "ratio": median(ratios),
                "ratios": ratios,
                "Crossgaze": self._side(ours, self.server.peak_memory()),
                PEER: theirs,
            }
        if ceilings:
            results["batch"]["ceiling"] = self._share_of_ceiling(runs["batch"], ceilings)
        return results

    def _take_turns(
        self, turns: list[tuple[str, Callable[[], Run]]], rounds: int
    ) -> tuple[dict[str, list[Run]], list[float]]:
        runs: dict[str, list[Run]] = {name: [] for name, _ in turns}
        ceilings = []
        for number in range(1, rounds + 1):
            for name, turn in turns:
                runs[name].append(turn())
                if length := self.server.subject.fixed_length:
                    check_lengths(name if name == PEER else "Crossgaze", runs[name][-1], length)
                if name == "batch" and self.server.subject.device == "cpu":
                    ceilings += filter(None, [measure_ceiling()])
            times = ", ".join(f"{name} {runs[name][-1].seconds:.2f} s" for name, _ in turns)
            progress(f"round {number}: {times}")
            turns = turns[::-1]  # so that a steady drift favours neither side
        return runs, ceilings

    def _side(self, runs: list[Run], memory: str) -> Figures:
        references = [reference for _, reference in self.pairs]
        subject = self.server.subject
        is_scored = not (subject.fixed_length or subject.summarizes)
        return {
            "seconds": [run.seconds for run in runs],
            "sentences_a_second": len(self.pairs) / median(run.seconds for run in runs),
            "bleu": bleu(runs[0].translations, references)[0] if is_scored else None,
            "words": sum(len(each.split()) for each in runs[0].translations),
            "peak_memory": memory,
        }

    def _share_of_ceiling(self, runs: list[Run], ceilings: list[float]) -> Figures:
        subject = self.server.subject
        pieces = Pieces(self.folder / subject.tokenizer_file)
        sources = sum(len(pieces.split(subject.task_prefix + each)) for each in self.sentences)
        targets = [subject.fixed_length or len(pieces.split(each)) for each in runs[0].translations]
        work = operations(subject, sources, targets)
        shares = [work / run.seconds / top for run, top in zip(runs, ceilings, strict=True)]
        return {
            "source_tokens": sources,
            "target_tokens": sum(targets),
            "operations": work,
            "operations_a_second": median(ceilings),
            "share": median(shares),
        }


def _calls(sentences: list[str], one_a_call: bool) -> list[list[str]]:
    return [[sentence] for sentence in sentences] if one_a_call else [sentences]
