"""The files that a fine-tuning run writes: its resumable state, and at last the checkpoint."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from crossgaze_base.atomic import claimed, replacing
from crossgaze_base.errors import CrossgazeError
from crossgaze_models.checkpoint import Arrays, check_same_run, damaged, read_tensors, write_tensors
from crossgaze_models.finetuning.provenance import PROVENANCE, Provenance, Score, best_of

_LOCK = f".{PROVENANCE}.lock"
_CARD_AND_TERMS = ["README.md", "LICEN[CS]E*", "NOTICE*"]  # they must stay with a model


class Progress(BaseModel):
    updates: int = 0
    scores: list[Score] = []


class OutputFolder:
    """A run's output folder, which must be new, empty or begun by an earlier run."""

    def __init__(self, path: Path) -> None:
        self.path, self._state = path, path / "state"
        self._snapshot = self._state / "snapshot.safetensors"
        self._refuse_if_foreign()

    def held(self) -> AbstractContextManager[None]:
        self._refuse_if_foreign()
        return claimed(self.path, self.path / _LOCK)

    def _refuse_if_foreign(self) -> None:
        if self.path.exists() and not self._is_own():
            raise CrossgazeError(
                f"{self.path} holds something other than a fine-tuning run; choose a new --output"
            )

    def _is_own(self) -> bool:
        return self.path.is_dir() and (
            (self.path / PROVENANCE).is_file()
            # A run that ended before its first file was in place leaves only these.
            or all(each.name.startswith(f".{PROVENANCE}.") for each in self.path.iterdir())
        )

    def begin(self, wanted: Provenance) -> Provenance:
        """Record a new run's provenance, or return that of the same run begun here earlier."""
        if not (found := Provenance.of(self.path)):
            wanted.save(self.path)
            return wanted
        check_same_run(self.path, found.identity(), wanted.identity())
        return found

    def resume(self) -> tuple[Progress, Arrays] | None:
        if not self._snapshot.exists():
            return None
        state, notes = read_tensors(self._snapshot)
        try:
            return Progress.model_validate_json(notes["standing"]), state
        except (KeyError, ValueError) as error:
            raise damaged(self._snapshot, error) from error

    def save(self, progress: Progress, state: Arrays) -> None:
        write_tensors(self._snapshot, state, {"standing": progress.model_dump_json()})
        # Delete old best weights only now, since the previous snapshot may have needed them.
        for path in set(self._state.glob("best-*")) - {self._best(progress)}:
            path.unlink()

    def keep_best(self, progress: Progress, weights: Arrays) -> None:
        self._state.mkdir(exist_ok=True)
        write_tensors(self._best(progress), weights, {})

    def best_weights(self, progress: Progress) -> Arrays:
        return read_tensors(self._best(progress))[0]

    def publish(
        self, pretrained: Path, files: Iterable[tuple[str, bytes]], provenance: Provenance
    ) -> None:
        """Write the checkpoint. The provenance comes last, since its scores mark it complete."""
        for name, content in chain(files, files_matching(pretrained, _CARD_AND_TERMS)):
            with replacing(self.path / name, sole_writer=True) as partial:
                partial.write_bytes(content)
        provenance.save(self.path)

    def drop_state(self) -> None:
        shutil.rmtree(self._state, ignore_errors=True)

    def _best(self, progress: Progress) -> Path:
        return self._state / f"best-{best_of(progress.scores).updates}.safetensors"


def files_matching(folder: Path, patterns: list[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file in `folder` that matches a glob pattern."""
    paths = {path for pattern in patterns for path in folder.glob(pattern)}
    return ((path.name, path.read_bytes()) for path in sorted(paths) if path.is_file())
