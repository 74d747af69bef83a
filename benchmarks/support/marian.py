"""A Marian of OPUS-MT base size with random weights, whose output length is the caller's choice.

Its output bias shuts out the end mark and favours filler tokens that are a word each, so a
translation runs to the length limit and its words count its tokens.
"""

import json
import random
import shutil
from pathlib import Path

from benchmarks.speed.ctranslate2_worker import Run, built_once
from benchmarks.speed.subject import Dimensions, Subject
from benchmarks.support.common import MODEL, SOURCE, TARGET

_BASE = Dimensions(layers=6, width=512, feed_forward=2048, vocabulary=58_101)
# Mild enough that no probability becomes subnormal, which would slow a softmax.
_PIECE_BIAS, _END_BIAS = -10.0, -30.0


def random_marian(cache_folder: Path, length: int) -> Subject:
    folder = built_once(cache_folder / f"random-marian-{SOURCE}-{TARGET}", _write_checkpoint)
    return Subject(str(folder), _BASE, "source.spm", fixed_length=length)


def check_lengths(side: str, run: Run, length: int) -> None:
    written = {len(translation.split()) for translation in run.translations}
    if written != {length}:
        raise SystemExit(f"{side} wrote {sorted(written)} tokens a sentence instead of {length}")


def _write_checkpoint(folder: Path) -> None:
    import torch
    from huggingface_hub import hf_hub_download
    from sentencepiece import SentencePieceProcessor
    from transformers import MarianConfig, MarianMTModel

    # T5's pieces cut English news into a realistic number of source tokens.
    pieces_file = hf_hub_download(MODEL, "spiece.model")
    processor = SentencePieceProcessor(model_file=pieces_file)
    pieces = set(processor.id_to_piece(list(range(len(processor))))) - {"</s>", "<unk>", "<pad>"}
    fillers = {f"▁filler{number}" for number in range(_BASE.vocabulary - len(pieces) - 3)}
    ordinary = sorted(pieces | fillers)
    random.Random(0).shuffle(ordinary)
    tokens = ["</s>", "<unk>", *ordinary, "<pad>"]
    end, pad = 0, len(tokens) - 1

    torch.manual_seed(0)
    config = MarianConfig(
        vocab_size=len(tokens),
        d_model=_BASE.width,
        encoder_layers=_BASE.layers,
        decoder_layers=_BASE.layers,
        encoder_attention_heads=8,
        decoder_attention_heads=8,
        encoder_ffn_dim=_BASE.feed_forward,
        decoder_ffn_dim=_BASE.feed_forward,
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=end,
        forced_eos_token_id=None,
    )
    model = MarianMTModel(config)
    bias = torch.tensor([0.0 if token in fillers else _PIECE_BIAS for token in tokens])
    bias[end] = _END_BIAS
    with torch.no_grad():
        model.final_logits_bias[0] = bias
        model.get_input_embeddings().weight[pad] = 0
    model.save_pretrained(folder)

    for name in ("source.spm", "target.spm"):
        shutil.copyfile(pieces_file, folder / name)
    ids = {token: number for number, token in enumerate(tokens)}
    (folder / "vocab.json").write_text(json.dumps(ids))
    languages = {"source_lang": SOURCE, "target_lang": TARGET}
    (folder / "tokenizer_config.json").write_text(json.dumps(languages))
