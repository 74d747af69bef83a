"""Tiny random models of the many-to-many families and of BART, in their published layouts."""

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M100_CODES
from transformers.models.mbart.tokenization_mbart import FAIRSEQ_LANGUAGE_CODES as MBART_CODES
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART50_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

from tests.support.checkpoints import (
    MARIAN_GAINS,
    SENTENCES,
    T5_GAINS,
    TARGET_SENTENCES,
    arrange_endings,
    make_folder,
    randomise,
    shuffled_vocab,
    train_pieces,
    write_json,
)

_CORPUS = [*SENTENCES, *TARGET_SENTENCES]
_PIECES = "sentencepiece.bpe.model"
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_SHAPE = {
    "d_model": 32,
    "encoder_layers": 3,
    "decoder_layers": 2,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 48,
    "max_position_embeddings": 512,
    "decoder_start_token_id": 2,
}
_GAINS = {"encoder_attn.out_proj": 2} | MARIAN_GAINS
SUMMARY_SETTINGS = {
    "num_beams": 3,
    "length_penalty": 2.0,
    "min_length": 12,
    "max_length": 18,
    "no_repeat_ngram_size": 2,
    "early_stopping": True,
}


def tiny_m2m100(folder):
    folder = make_folder(folder)
    pieces = train_pieces(folder / _PIECES, _CORPUS, model_type="bpe")
    # The last piece is left out, as the published table leaves out some.
    ordinary = [each for each in shuffled_vocab(pieces[:-1]) if each not in _SPECIAL]
    write_json(folder / "vocab.json", {each: at for at, each in enumerate(_SPECIAL + ordinary)})
    tokens = [f"__{code}__" for code in M2M100_CODES["m2m100"]]
    write_json(folder / "special_tokens_map.json", {"additional_special_tokens": tokens})
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "M2M100Tokenizer"})
    config = transformers.M2M100Config(vocab_size=4 + len(ordinary) + len(tokens) + 8, **_SHAPE)
    return _saved(folder, config, {"num_beams": 5, "max_length": 200}, as_pickle=True)


def tiny_nllb(folder, tokenizer_file=_PIECES):
    """It ships only `tokenizer_file`, or with None, both."""
    folder = make_folder(folder)
    pieces = train_pieces(folder / _PIECES, _CORPUS, model_type="bpe")
    _write_nllb_tokenizer(folder, pieces)
    write_json(folder / "special_tokens_map.json", {"additional_special_tokens": NLLB_CODES})
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "NllbTokenizer"})
    for name in {_PIECES, "tokenizer.json"} - {tokenizer_file} if tokenizer_file else ():
        (folder / name).unlink()
    config = transformers.M2M100Config(vocab_size=len(pieces) + 1 + len(NLLB_CODES) + 3, **_SHAPE)
    return _saved(folder, config, {"max_length": 200}, as_pickle=True)


def tiny_mbart(folder, first=False):
    """As mbart-large-50-many-to-many-mmt or, the `first` kind, as mbart-large-en-ro for German."""
    folder = make_folder(folder)
    ordinary, codes = len(train_pieces(folder / _PIECES, _CORPUS)) + 1, MBART50_CODES
    shape, tokenizer = dict(_SHAPE), "MBart50Tokenizer"
    if first:
        codes, tokenizer = MBART_CODES, "MBartTokenizer"
        shape["decoder_start_token_id"] = ordinary + codes.index("de_DE")
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": tokenizer})
    config = transformers.MBartConfig(
        vocab_size=ordinary + len(codes) + 1,
        scale_embedding=True,
        activation_function="gelu" if first else "relu",
        forced_eos_token_id=None,
        **shape,
    )
    return _saved(folder, config, {"num_beams": 5})


def tiny_bart(folder):
    """As bart-large-cnn, but with vocab.json and merges.txt alone."""
    folder, tokenizer = make_folder(folder), ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(_CORPUS * 2, 420, special_tokens=_SPECIAL, show_progress=False)
    tokenizer.save_model(str(folder))
    config = transformers.BartConfig(vocab_size=tokenizer.get_vocab_size(), **_SHAPE)
    forced = {"forced_bos_token_id": 0, "forced_eos_token_id": 2}
    return _saved(folder, config, SUMMARY_SETTINGS | forced)


def tiny_madlad(folder):
    folder = make_folder(folder)
    tags = ["\n", *(f"<2{code}>" for code in ("de", "en", "fr", "zh", "zh_Hant", "translate"))]
    ids = {"unk_id": 0, "bos_id": 1, "eos_id": 2, "pad_id": -1}
    pieces = train_pieces(folder / "spiece.model", _CORPUS, user_defined_symbols=tags, **ids)
    _write_unigram_tokenizer(folder)
    special = {"pad_token": "<s>", "extra_ids": 0, "tokenizer_class": "TokenizersBackend"}
    write_json(folder / "tokenizer_config.json", special)
    config = {
        "model_type": "t5",
        "vocab_size": len(pieces),
        **{"d_model": 32, "d_kv": 16, "d_ff": 64, "num_heads": 4, "num_layers": 2},
        **{"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
        **{"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2},
    }
    write_json(folder / "config.json", config)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = transformers.T5ForConditionalGeneration(transformers.T5Config(**config))
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
        randomise(model, T5_GAINS, sharpness=1)
        arrange_endings(model)
    tensors = dict(model.named_parameters())
    tensors["decoder.embed_tokens.weight"] = tensors.pop("shared.weight")
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def _write_nllb_tokenizer(folder, pieces):
    from tokenizers.models import BPE
    from transformers.convert_slow_tokenizer import SentencePieceExtractor

    merges = SentencePieceExtractor(str(folder / _PIECES)).extract(BPE)["merges"]
    vocab = {piece: at for at, piece in enumerate([*_SPECIAL, *pieces[3:], *NLLB_CODES, "<mask>"])}
    tokenizer = transformers.NllbTokenizer(vocab, merges)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))


def _write_unigram_tokenizer(folder):
    from sentencepiece import SentencePieceProcessor
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

    own = SentencePieceProcessor(model_file=str(folder / "spiece.model"))
    scored = [(own.id_to_piece(at), own.get_score(at)) for at in range(len(own))]
    tokenizer = Tokenizer(models.Unigram(scored, 0))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 2)])
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.save(str(folder / "tokenizer.json"))


def _saved(folder, config, search, as_pickle=False):
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.AutoModelForSeq2SeqLM.from_config(config)
        randomise(model, _GAINS, sharpness=3)
        for name, parameter in model.named_parameters():
            if "embed_positions" in name:
                parameter.normal_(std=0.2 if config.model_type == "bart" else 1)
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(std=0.5)
        arrange_endings(model)
        # No real model writes padding, to which transformers would give a position of its own.
        model.lm_head.weight[config.pad_token_id] = 0
    config.save_pretrained(folder)
    ids = {name: getattr(config, f"{name}_token_id") for name in ("decoder_start", "eos", "pad")}
    settings = search | {f"{name}_token_id": number for name, number in ids.items()}
    write_json(folder / "generation_config.json", settings)
    if as_pickle:
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    else:
        tensors = dict(model.named_parameters(), final_logits_bias=model.final_logits_bias)
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder
