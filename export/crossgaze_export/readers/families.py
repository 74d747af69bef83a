"""Choose the reader for a checkpoint folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossgaze_base.errors import ModelError, one_line
from crossgaze_export.readers.bart import read_bart
from crossgaze_export.readers.exportable import Exportable, Folder, Pairs, read_json
from crossgaze_export.readers.fairseq import read_m2m_100, read_mbart
from crossgaze_export.readers.firefox import read_firefox
from crossgaze_export.readers.marian import read_marian
from crossgaze_export.readers.t5 import read_t5
from crossgaze_export.readers.trained import read_trained
from crossgaze_models.checkpoint import CHECKPOINT
from crossgaze_models.finetuning.provenance import Provenance
from crossgaze_models.firefox.folder import FirefoxFolder

_READERS: dict[str, Callable[[Folder], Exportable]] = {
    "t5": read_t5,
    "marian": read_marian,
    "m2m_100": read_m2m_100,
    "mbart": read_mbart,
    "bart": read_bart,
}


def check_architecture(config: dict[str, Any], name: str) -> None:
    if not isinstance(family := config.get("model_type"), str) or family not in _READERS:
        raise ModelError(
            f"{name} has the unsupported architecture {family!r}; supported: {', '.join(_READERS)}"
        )
    for kind in config.get("architectures") or ():
        if str(kind).endswith(("Classification", "QuestionAnswering", "EncoderModel", "CausalLM")):
            raise ModelError(f"{name} is a {kind}, which neither translates nor summarises")


def read_checkpoint(
    folder: Path, name: str, pairs: Pairs, known_pairs: Pairs | None = None
) -> Exportable:
    """`pairs`, if any, replace the checkpoint's own language pairs. `known_pairs` add to them."""
    if (folder / CHECKPOINT).is_file():
        return read_trained(folder / CHECKPOINT, pairs)
    if provenance := Provenance.of(folder):
        return _read_finetuned(folder, name, pairs, provenance)
    if (folder / "state").is_dir() and not (folder / "config.json").exists():
        raise ModelError(f"{folder} holds no model yet: its training has not finished an epoch")
    return _read_pretrained(folder, name, pairs, known_pairs or [])


def _read_finetuned(folder: Path, name: str, pairs: Pairs, provenance: Provenance) -> Exportable:
    """A fine-tuned model offers only its own pair, since it has partly forgotten the others."""
    if not provenance.scores:
        raise ModelError(f"{folder} holds no model yet: repeat its finetune command to finish it")
    origin = provenance.origin
    checkpoint = _read_pretrained(folder, name, pairs or [(origin.source, origin.target)], [])
    credit = f"Fine-tuned from {origin.model}. {origin.credit}".strip()
    card = checkpoint.card.model_copy(update={"credit": credit, "summarizing": None})
    return replace(checkpoint, card=card)


def _read_pretrained(folder: Path, name: str, pairs: Pairs, known_pairs: Pairs) -> Exportable:
    if files := FirefoxFolder.of(folder):
        return read_firefox(files, name, pairs, known_pairs)
    config = read_json(folder / "config.json")
    check_architecture(config, name)
    try:
        return _READERS[config["model_type"]](Folder(folder, name, config, pairs, known_pairs))
    except KeyError as error:
        raise ModelError(f"config.json of {name} lacks the setting {error}") from error
    except (TypeError, ValueError) as error:
        cause = one_line(error)
        raise ModelError(f"config.json of {name} does not fit its weights: {cause}") from error
