"""What transformers computes for the benchmark model, in float32."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.support.common import BEAM_SIZE, MODEL, TASK_PREFIX, progress

_SEARCH = {
    "num_beams": BEAM_SIZE,
    "early_stopping": True,
    "length_penalty": 1.0,
    "max_new_tokens": 400,
}
_BATCH_SIZE = 8


class Oracle:
    def __init__(self) -> None:
        self._tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
        self._model: Any = AutoModelForSeq2SeqLM.from_pretrained(
            MODEL, dtype=torch.float32, attn_implementation="eager"
        )

    def translate(self, lines: list[str], cache: Path | None = None) -> list[list[str]]:
        """Each line's best translation as vocabulary pieces, the end mark included."""
        made_by = {"model": MODEL, "transformers": version("transformers"), **_SEARCH}
        stored = json.loads(cache.read_bytes()) if cache and cache.exists() else {}
        pieces = stored["pieces"] if stored.get("made_by") == made_by else {}
        missing = sorted(dict.fromkeys(line for line in lines if line not in pieces), key=len)
        for at in range(0, len(missing), _BATCH_SIZE):
            batch = missing[at : at + _BATCH_SIZE]
            pieces |= zip(batch, self._search(batch), strict=True)
            progress(f"transformers: {at + len(batch)} of {len(missing)}")
        if cache and missing:
            cache.write_text(json.dumps({"made_by": made_by, "pieces": pieces}))
        return [pieces[line] for line in lines]

    @torch.inference_mode()
    def attention(self, line: str, target_pieces: list[str]) -> dict[str, NDArray[np.float32]]:
        """Each kind's weights, [layer, head, row, column], with the target forced."""
        target = self._tokenizer.convert_tokens_to_ids(target_pieces)
        decoder_inputs = torch.tensor([[self._model.config.decoder_start_token_id, *target[:-1]]])
        output = self._model(
            **self._encode([line]), decoder_input_ids=decoder_inputs, output_attentions=True
        )
        kinds = ("cross", "encoder", "decoder")
        return {kind: torch.cat(output[f"{kind}_attentions"]).numpy() for kind in kinds}

    def _search(self, lines: list[str]) -> list[list[str]]:
        end = self._tokenizer.eos_token_id
        rows = self._model.generate(**self._encode(lines), **_SEARCH)[:, 1:].tolist()
        unpadded = [row[: row.index(end) + 1] if end in row else row for row in rows]
        return [self._tokenizer.convert_ids_to_tokens(row) for row in unpadded]

    def _encode(self, lines: list[str]) -> Any:
        texts = [TASK_PREFIX + line for line in lines]
        return self._tokenizer(texts, padding=True, return_tensors="pt")
