"""A run's output folder: the model, its metrics, and what a resumed run starts from."""

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from crossgaze_base.atomic import claimed
from crossgaze_base.errors import CrossgazeError
from crossgaze_models.checkpoint import (
    CHECKPOINT,
    About,
    Arrays,
    TrainedModel,
    check_same_run,
    damaged,
    read_tensors,
    write_tensors,
)
from crossgaze_models.training.curves import draw_curves
from crossgaze_models.training.history import History

_OPTIMIZER = "optimizer."


class _Notes(BaseModel):
    about: About
    data: str
    history: History


@dataclass(frozen=True)
class Snapshot:
    """All that is needed to resume a run, apart from its data."""

    model: TrainedModel
    optimizer: Arrays
    history: History


class OutputFolder:
    def __init__(self, folder: Path, about: About, data_digest: str) -> None:
        self.folder = folder
        self._state = folder / "state"
        self._about, self._data = about, data_digest

    def claimed(self) -> AbstractContextManager[None]:
        return claimed(self.folder, self._state / "lock")

    def resume(self) -> Snapshot | None:
        path = self._state / "resume.safetensors"
        if not path.exists():
            if (self.folder / CHECKPOINT).exists():
                raise CrossgazeError(
                    f"{self.folder} holds a model already; choose another --output"
                )
            return None
        arrays, metadata = read_tensors(path)
        try:
            notes = _Notes.model_validate_json(metadata["run"])
            source, target = (arrays.pop(f"tokenizer.{side}").tobytes() for side in range(2))
        except (KeyError, ValueError) as error:
            raise damaged(path, error) from error
        wanted = _identity(self._about, self._data)
        check_same_run(self.folder, _identity(notes.about, notes.data), wanted)
        saved = [name for name in arrays if name.startswith(_OPTIMIZER)]
        optimizer = {name.removeprefix(_OPTIMIZER): arrays.pop(name) for name in saved}
        return Snapshot(
            TrainedModel(self._about, (source, target), arrays), optimizer, notes.history
        )

    def save(self, snapshot: Snapshot) -> None:
        arrays = snapshot.model.weights | {
            _OPTIMIZER + name: each for name, each in snapshot.optimizer.items()
        }
        for side, tokenizer in enumerate(snapshot.model.tokenizers):
            arrays[f"tokenizer.{side}"] = np.frombuffer(tokenizer, np.uint8)
        notes = _Notes(about=self._about, data=self._data, history=snapshot.history)
        write_tensors(self._state / "resume.safetensors", arrays, {"run": notes.model_dump_json()})

    def publish(self, model: TrainedModel) -> None:
        """Write `model` as the folder's checkpoint, in float16 to halve its size."""
        halves = {name: each.astype(np.float16) for name, each in model.weights.items()}
        replace(model, weights=halves).save(self.folder / CHECKPOINT)

    def keep_epoch(self, epoch: int, weights: Arrays) -> None:
        write_tensors(self._epoch_file(epoch), weights, {})

    def forget_epoch(self, epoch: int) -> None:
        self._epoch_file(epoch).unlink(missing_ok=True)

    def average(self, epochs: range) -> Arrays:
        saved = [read_tensors(self._epoch_file(epoch))[0] for epoch in epochs]
        return {name: np.mean([each[name] for each in saved], axis=0) for name in saved[0]}

    def write_metrics(self, history: History) -> None:
        lines = "".join(json.dumps(each.model_dump()) + "\n" for each in history.epochs)
        (self.folder / "metrics.jsonl").write_text(lines, encoding="utf-8")
        draw_curves(history, self.folder / "curves.png")

    def _epoch_file(self, epoch: int) -> Path:
        return self._state / f"epoch-{epoch}.safetensors"


def _identity(about: About, data: str) -> dict[str, object]:
    return {"recipe": about.recipe, "languages": (about.source, about.target), "data": data}
