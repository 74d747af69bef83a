"""A picture of a run's learning curves."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crossgaze_models.training.history import History


def draw_curves(history: History, path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    epochs = [each.epoch for each in history.epochs]
    panels = {
        "Loss per token": {"train_loss": "train, smoothed labels", "dev_loss": "dev"},
        "BLEU": {"dev_bleu": "dev, greedy"},
    }
    for axes, (title, curves) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for name, label in curves.items():
            axes.plot(epochs, [getattr(each, name) for each in history.epochs], ".-", label=label)
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=110)
