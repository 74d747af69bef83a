"""finetuning.json, which records how a checkpoint was fine-tuned. This needs no PyTorch."""

from pathlib import Path

from pydantic import BaseModel

from crossgaze_base.atomic import replacing
from crossgaze_models.checkpoint import damaged

PROVENANCE = "finetuning.json"


class Origin(BaseModel):
    """The pretrained model, and the pair that it is tuned for."""

    model: str  # its hub name, or its folder's name
    digest: str  # a hash of its files
    source: str  # in the model's own codes
    target: str
    credit: str = ""
    licence: str = ""


class Schedule(BaseModel):
    epochs: int
    learning_rate: float  # the peak, after the warm-up
    batch_tokens: int


class Score(BaseModel):
    """The model's scores on the dev set, after so many updates."""

    updates: int  # 0 is the pretrained model
    bleu: float
    chrf: float

    def __str__(self) -> str:
        return f"BLEU {self.bleu:.1f}, chrF {self.chrf:.1f}"


class Provenance(BaseModel):
    """The record of a fine-tuning run: its model, data, schedule and scores."""

    origin: Origin
    data: str  # a digest of the train and dev sets
    schedule: Schedule
    scores: list[Score] = []  # empty until the run has finished

    @staticmethod
    def of(folder: Path) -> "Provenance | None":
        if not (path := folder / PROVENANCE).is_file():
            return None
        try:
            return Provenance.model_validate_json(path.read_bytes())
        except (OSError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, folder: Path) -> None:
        with replacing(folder / PROVENANCE, sole_writer=True) as partial:
            partial.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    def identity(self) -> dict[str, object]:
        return {
            "model": self.origin.digest,
            "languages": (self.origin.source, self.origin.target),
            "data": self.data,
            "settings": self.schedule,
        }


def best_of(scores: list[Score]) -> Score:
    """The earliest best score. chrF decides where too few sentences leave BLEU at 0."""
    return max(scores, key=lambda each: each.bleu + each.chrf)
