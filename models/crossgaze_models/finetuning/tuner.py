"""A pretrained model with its optimiser: one update at a time, and all state as plain arrays."""

import re
from array import array
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import Tensor

from crossgaze_models.base_errors import CrossgazeError, ModelError, one_line
from crossgaze_models.checkpoint import Arrays
from crossgaze_models.finetuning.course import Lesson, Pretrained

# Embeddings, which are the output layer too, stay as they are, so that the words which the data
# lacks are not pushed down. So do cross-attention's queries and keys, which alignment is read from.
_FROZEN = re.compile(r"shared|embed_|lm_head|EncDecAttention\.[qk]\.|encoder_attn\.[qk]_proj")
_MOMENT = "optimizer."
_IGNORED = -100
_CLIP_NORM = 1.0


class Tuner:
    def __init__(self, pretrained: Pretrained, device: torch.device) -> None:
        self._pretrained, self._device = pretrained, device
        self._model = _load(pretrained).to(device)
        for name, parameter in self._model.named_parameters():
            parameter.requires_grad_(not _FROZEN.search(name))
        self._tuned = {
            name: each for name, each in self._model.named_parameters() if each.requires_grad
        }
        self._optimizer = torch.optim.AdamW(
            self._tuned.values(), betas=(0.9, 0.98), weight_decay=0, fused=True
        )
        # Never float16, in which T5 overflows.
        self.is_mixed = device.type == "cuda" and torch.cuda.is_bf16_supported(False)

    def update(self, lessons: Sequence[Lesson], number: int, rate: float) -> float:
        """Learn from a batch. Gives its loss for a token."""
        # Seeded by the update's number, so that a resumed run draws the same dropout.
        torch.manual_seed(number)
        self._model.train()
        opening = self._pretrained.opening
        inputs = self._padded([[*opening, *each.target[:-1]] for each in lessons])
        forced = [_IGNORED] * (len(opening) - 1)
        labels = self._padded([[*forced, *each.target] for each in lessons], _IGNORED)  # [B, T]
        with self._precision():
            output = self._model(
                **self._sources(lessons), decoder_input_ids=inputs, use_cache=False
            )
        loss = torch.nn.functional.cross_entropy(
            output.logits.flatten(0, 1).float(), labels.flatten(), ignore_index=_IGNORED
        )
        torch.autograd.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(self._tuned.values(), _CLIP_NORM)
        if not (loss.isfinite() and norm.isfinite()):
            raise CrossgazeError(
                f"the loss is not a number at update {number + 1}: "
                "lower --learning-rate, and choose another --output"
            )
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return loss.item()

    def translate(self, lessons: Sequence[Lesson]) -> list[str]:
        """Greedily."""
        pretrained, opening = self._pretrained, self._pretrained.opening
        longest = max(len(each.source) for each in lessons)
        self._model.eval()
        with self._precision():
            found = self._model.generate(
                **self._sources(lessons),
                decoder_input_ids=self._padded([opening] * len(lessons)),
                max_new_tokens=min(2 * longest + 10, pretrained.max_length - len(opening)),
            )
        rows = ([*row, pretrained.end] for row in found[:, len(opening) :].tolist())
        return [pretrained.decode(row[: row.index(pretrained.end)]) for row in rows]

    def tuned_weights(self) -> Arrays:
        return {name: _array(each) for name, each in self._tuned.items()}

    def all_weights(self) -> Arrays:
        """A tied one is listed once. Of the buffers, only Marian's output bias is learned."""
        biases = [each for each in self._model.named_buffers() if each[0] == "final_logits_bias"]
        return {name: _array(each) for name, each in [*self._model.named_parameters(), *biases]}

    def state(self) -> Arrays:
        return self.tuned_weights() | {
            f"{_MOMENT}{number}.{name}": _array(value)
            for number, values in self._optimizer.state_dict()["state"].items()
            for name, value in values.items()
        }

    @torch.no_grad()
    def load(self, state: Arrays) -> None:
        """What `state` or `tuned_weights` gave."""
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            if key.startswith(_MOMENT):
                _, number, name = key.split(".")
                moments.setdefault(int(number), {})[name] = torch.tensor(value)
            else:
                self._tuned[key].copy_(torch.tensor(value))
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self.is_mixed)

    def _sources(self, lessons: Sequence[Lesson]) -> dict[str, Tensor]:
        return {  # both [B, S]
            "input_ids": self._padded([each.source for each in lessons]),
            "attention_mask": self._padded([[1] * len(each.source) for each in lessons], 0),
        }

    def _padded(
        self, rows: Sequence["list[int] | array[int]"], filler: int | None = None
    ) -> Tensor:
        filler = self._model.config.pad_token_id if filler is None else filler
        longest = max(map(len, rows))
        return torch.tensor(
            [[*row, *[filler] * (longest - len(row))] for row in rows], device=self._device
        )


def _array(tensor: Tensor) -> Any:
    return tensor.detach().cpu().contiguous().numpy()


def _load(pretrained: Pretrained) -> Any:
    """The network as the service would run it."""
    library: Any = transformers  # it is only partly annotated
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    try:
        model = library.AutoModelForSeq2SeqLM.from_pretrained(
            pretrained.folder, dtype=torch.float32, local_files_only=True
        )
    except Exception as error:  # its errors share no base class
        cause = one_line(error)
        raise ModelError(f"transformers cannot load {pretrained.origin.model}: {cause}") from error
    if pretrained.family != "t5" and model.config.tie_word_embeddings:
        # Converted files may hold a random output layer beside the one that it is tied to.
        model.lm_head.weight = model.get_decoder().embed_tokens.weight
    model.generation_config = library.GenerationConfig(
        decoder_start_token_id=pretrained.opening[0],
        eos_token_id=pretrained.end,
        pad_token_id=model.config.pad_token_id,
        suppress_tokens=[model.config.pad_token_id],
    )
    return model
