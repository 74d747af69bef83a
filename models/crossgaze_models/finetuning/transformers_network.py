"""Fine-tune a T5, Marian, M2M100 or NLLB checkpoint through the transformers library."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import safetensors.numpy
import torch
import transformers
from torch import Tensor

from crossgaze_base.errors import ModelError, one_line
from crossgaze_models.finetuning.inputs import Pretrained
from crossgaze_models.finetuning.output_folder import files_matching
from crossgaze_models.training.batches import mask_of, padded
from crossgaze_models.training.corpus import Example

# The embeddings are frozen, or every word that the data lacks would become less likely. So are the
# queries and keys of cross-attention, since word alignment is read from them.
_FROZEN = re.compile(r"shared|embed_|lm_head|EncDecAttention\.[qk]\.|encoder_attn\.[qk]_proj")
_IGNORED = -100
_SETTINGS_AND_TOKENIZER = ["*config.json", "*vocab.json", "tokenizer.json", "*tokens*.json"]
_SETTINGS_AND_TOKENIZER += ["*.spm", "*.model"]


class TransformersNetwork:
    def __init__(self, pretrained: Pretrained, device: torch.device) -> None:
        self._pretrained, self._device = pretrained, device
        self.module = _load(pretrained).to(device)
        for name, parameter in self.module.named_parameters():
            parameter.requires_grad_(not _FROZEN.search(name))

    def loss(self, examples: Sequence[Example]) -> Tensor:
        decoder_prefix = self._pretrained.decoder_prefix
        inputs = self._padded([[*decoder_prefix, *each.target[:-1]] for each in examples])
        forced = [_IGNORED] * (len(decoder_prefix) - 1)
        labels = padded([[*forced, *each.target] for each in examples], _IGNORED, self._device)
        output = self.module(**self._sources(examples), decoder_input_ids=inputs, use_cache=False)
        return torch.nn.functional.cross_entropy(
            output.logits.flatten(0, 1).float(), labels.flatten(), ignore_index=_IGNORED
        )

    def translate(self, examples: Sequence[Example], most_tokens: int) -> list[list[int]]:
        decoder_prefix = self._pretrained.decoder_prefix
        found = self.module.generate(
            **self._sources(examples),
            decoder_input_ids=self._padded([decoder_prefix] * len(examples)),
            max_new_tokens=most_tokens,
        )
        rows: list[list[int]] = found[:, len(decoder_prefix) :].tolist()
        return rows

    def files(self) -> Iterator[tuple[str, bytes]]:
        # A tied weight is listed once. Of the buffers, only Marian's output bias is learned.
        biases = [each for each in self.module.named_buffers() if each[0] == "final_logits_bias"]
        weights = {
            name: each.detach().cpu().contiguous().numpy()
            for name, each in [*self.module.named_parameters(), *biases]
        }
        yield "model.safetensors", safetensors.numpy.save(weights, {"format": "pt"})
        yield from files_matching(self._pretrained.folder, _SETTINGS_AND_TOKENIZER)

    def _sources(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        sources = [each.source for each in examples]
        return {  # both [B, S]
            "input_ids": self._padded(sources),
            "attention_mask": mask_of(sources, self._device).long(),
        }

    def _padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        return padded(rows, self.module.config.pad_token_id, self._device)


def _load(pretrained: Pretrained) -> Any:
    """Load the model, and set it up to decode as the service does."""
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
        decoder_start_token_id=pretrained.decoder_prefix[0],
        eos_token_id=pretrained.end,
        pad_token_id=model.config.pad_token_id,
        suppress_tokens=[model.config.pad_token_id],
    )
    return model
