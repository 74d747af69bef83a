"""The progress of a training run, with the metrics of each finished epoch."""

from pydantic import BaseModel


class Epoch(BaseModel):
    epoch: int
    updates: int
    seconds: float  # since the run began
    learning_rate: float
    train_loss: float  # per token, with label smoothing and dropout
    dev_loss: float
    dev_bleu: float  # with greedy search


class History(BaseModel):
    updates: int = 0
    seconds: float = 0.0
    epoch_loss: float = 0.0
    epochs: list[Epoch] = []

    @property
    def best(self) -> Epoch:
        return max(self.epochs, key=lambda each: (each.dev_bleu, -each.dev_loss))

    @property
    def stale_epochs(self) -> int:
        """How many epochs have passed since dev BLEU or dev loss last improved."""
        if not self.epochs:
            return 0
        lowest = min(self.epochs, key=lambda each: each.dev_loss)
        return len(self.epochs) - max(self.best.epoch, lowest.epoch)
