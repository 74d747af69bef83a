"""Tiny seeded random checkpoints, laid out as on the Hugging Face hub, and their oracle."""

import io
import json
import random
import string
import warnings
from pathlib import Path

import sentencepiece
import torch
import transformers
from safetensors.torch import save_file

SENTENCES = [
    "Hello.",
    "Tom chases Jerry.",
    "Where is the station?",
    "The cat sleeps on the warm mat.",
    "We sold 25 old books on Monday.",
    "Thank you!",
    "She reads a letter from her brother in the garden.",
    "It rains, so the children play in the house.",
    "The train to the north leaves at seven and stops in every small town.",
    "Nobody knows why the river is so low this year.",
    "Please close the door.",
    "When the long winter was over, the farmers went back to the fields, mended the fences "
    "and planted the seeds that they had kept since the last harvest.",
]
TARGET_SENTENCES = [
    "Hallo, wo ist der Bahnhof?",
    "Tom jagt Jerry, und die Katze schläft auf der warmen Matte.",
    "Sie liest im Garten einen Brief von ihrem Bruder.",
    "Es regnet, also spielen die Kinder in dem großen Haus.",
    "Der Zug fährt um sieben und hält in jeder schönen kleinen Stadt.",
    "Bitte schließen Sie die Tür. Merci, le chat dort à côté de la fenêtre.",
]
_T5_PREFIXES = {"de": "translate English to German: ", "fr": "translate English to French: "}
_ALPHABET = string.ascii_letters + string.digits + ".,:;!?'-"

# A matrix's standard deviation in units of 1/sqrt(inputs), by the first part of its name to match.
T5_GAINS = {
    "shared": 16,
    "lm_head": 3,
    "relative_attention_bias": 2,
    "EncDecAttention.q.": 0.8,
    ".q.": 0.3,
    ".o.": 2,
    ".wo.": 3,
}
MARIAN_GAINS = {
    "shared": 1,
    "embed_tokens": 1,
    "encoder_attn.q_proj": 4,
    "q_proj": 1.5,
    "out_proj": 0.5,
}


def tiny_t5(folder, gated=False):
    """A T5 for en-de and en-fr, as t5-small or, gated and untied, as flan-t5. Returns the folder.

    The plain one ships tokenizer.json alone and the gated one spiece.model alone.
    """
    folder = make_folder(folder)
    corpus = [*SENTENCES, *TARGET_SENTENCES, *_T5_PREFIXES.values()]
    pieces = train_pieces(folder / "spiece.model", corpus, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    write_json(folder / "tokenizer_config.json", {"extra_ids": 0, "model_max_length": 512})
    config = {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "vocab_size": len(pieces),
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 64,
        "num_heads": 3,
        "num_layers": 3 if gated else 2,
        "num_decoder_layers": 2,
        "feed_forward_proj": "gated-gelu" if gated else "relu",
        "relative_attention_num_buckets": 16,
        "relative_attention_max_distance": 20,
        "layer_norm_epsilon": 1e-6,
        "n_positions": 512,
        "is_encoder_decoder": True,
        "pad_token_id": 0,
        "eos_token_id": 1,
        "decoder_start_token_id": 0,
        "task_specific_params": {
            f"translation_en_to_{code}": {"prefix": prefix} for code, prefix in _T5_PREFIXES.items()
        },
        **({"tie_word_embeddings": False} if gated else {}),
    }
    write_json(folder / "config.json", config)
    if not gated:
        transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer.save(
            str(folder / "tokenizer.json")
        )
        (folder / "spiece.model").unlink()

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = transformers.T5ForConditionalGeneration(transformers.T5Config(**config))
        if gated:
            model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
        randomise(model, T5_GAINS, sharpness=1)
        arrange_endings(model)
    # named_parameters lists a tied weight once, under the name that the hub's files use.
    save_file(dict(model.named_parameters()), folder / "model.safetensors", {"format": "pt"})
    return folder


def tiny_marian(folder, weights="safetensors16", multi_target=False, separate_vocabs=False):
    """An OPUS-MT model for en-de or, multi-target, from eng to deu and fra. Returns the folder.

    `weights` is "safetensors16" (float16, without sinusoids or tied copies), or "zip" or "legacy"
    (pytorch_model.bin in float32, with both).
    """
    folder = make_folder(folder)
    source_pieces = train_pieces(folder / "source.spm", SENTENCES)
    target_pieces = train_pieces(folder / "target.spm", TARGET_SENTENCES)
    if multi_target:
        source_pieces += [">>deu<<", ">>fra<<"]
    if separate_vocabs:
        vocab, target_vocab = shuffled_vocab(source_pieces), shuffled_vocab(target_pieces)
        write_json(folder / "target_vocab.json", target_vocab)
    else:
        vocab = target_vocab = shuffled_vocab(source_pieces + target_pieces)
    write_json(folder / "vocab.json", vocab)
    source, target = ("eng", "deu+fra") if multi_target else ("en", "de")
    write_json(
        folder / "tokenizer_config.json",
        {"source_lang": source, "target_lang": target, "separate_vocabs": separate_vocabs},
    )
    pad = vocab["<pad>"]
    config = transformers.MarianConfig(
        architectures=["MarianMTModel"],
        vocab_size=len(vocab),
        decoder_vocab_size=len(target_vocab),
        share_encoder_decoder_embeddings=not separate_vocabs,
        d_model=32,
        encoder_layers=3,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=4,
        encoder_ffn_dim=64,
        decoder_ffn_dim=48,
        activation_function="relu" if multi_target else "swish",
        scale_embedding=True,
        max_position_embeddings=512,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=vocab["</s>"],
        forced_eos_token_id=None,
    )
    config.save_pretrained(folder)
    search = {"bad_words_ids": [[pad]], "renormalize_logits": True}
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": vocab["</s>"]}
    write_json(folder / "generation_config.json", search | ids)

    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.MarianMTModel(config)
        randomise(model, MARIAN_GAINS, sharpness=3)
        model.final_logits_bias.normal_(std=0.5)
        for stack in (model.get_encoder(), model.get_decoder()):
            stack.embed_tokens.weight[pad] = 0
        arrange_endings(model)
    if weights == "safetensors16":
        tensors = dict(model.named_parameters(), final_logits_bias=model.final_logits_bias)
        halves = {name: t.half() for name, t in tensors.items() if "embed_positions" not in name}
        save_file(halves, folder / "model.safetensors", {"format": "pt"})
    else:
        is_zip = {"zip": True, "legacy": False}[weights]
        path = folder / "pytorch_model.bin"
        torch.save(model.state_dict(), path, _use_new_zipfile_serialization=is_zip)
    return folder


def reference(folder):
    """transformers' model, in float32 with attention weights available, and its tokenizer."""
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Recommended: pip install sacremoses")
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return model.eval().requires_grad_(False), tokenizer


@torch.no_grad()
def randomise(model, gains, sharpness):
    """Replaces transformers' timid start, under which attention is flat and the source unheard."""
    for name, parameter in model.named_parameters():
        if "embed_positions" in name:
            continue
        if name.endswith(".bias"):
            parameter.normal_(std=0.1)
        elif "layer_norm" in name or "layernorm" in name:
            parameter.uniform_(0.6, 1.4)
        else:
            gain = next((gain for part, gain in gains.items() if part in name), 1)
            parameter.normal_(std=gain / parameter.shape[1] ** 0.5)
    # With tied embeddings a random model repeats its input token; mixed signs break that loop.
    last_norm = [p for name, p in model.get_decoder().named_parameters() if "_norm.weight" in name]
    last_norm[-1][::2] *= -1
    last_norm[-1] *= sharpness


@torch.no_grad()
def arrange_endings(model, steps=24, typical_length=13, nats_a_step=0.8):
    """Fits the end mark's output row so that it gains on the other tokens as the output grows."""
    config, output_rows = model.config, model.lm_head.weight
    eos, start = config.eos_token_id, config.decoder_start_token_id
    sources = torch.randint(config.vocab_size, (64, 16))
    sources[:, -1] = eos
    targets = torch.randint(len(output_rows), (64, steps))
    targets[(targets == eos) | (targets == start)] = eos + 1
    targets[:, 0] = start
    states = []  # [sentence, step, width], as the output layer sees them
    model.lm_head.register_forward_pre_hook(lambda _, inputs: states.append(inputs[0]))
    for _ in range(3):  # a tied row is also an input, so each fit moves the states a little
        model.eval()(sources, decoder_input_ids=targets)
        x = states.pop().flatten(0, 1)
        # What all states share would make one token the favourite at every step.
        common = torch.nn.functional.normalize(x.mean(0), dim=0)
        output_rows -= torch.outer(output_rows @ common, common)
        logits = (x @ output_rows.T).view(-1, steps, len(output_rows))
        logits[..., eos] = -torch.inf
        wanted = logits.amax(-1) + nats_a_step * (torch.arange(steps) - typical_length)
        gram = x.T @ x
        ridge = 0.01 * gram.diagonal().mean() * torch.eye(len(gram))
        output_rows[eos] = torch.linalg.solve(gram + ridge, x.T @ wanted.flatten())


def train_pieces(path, corpus, **settings):
    """Writes a small SentencePiece model that can spell plain ASCII, and returns its pieces."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*corpus, *corpus, _ALPHABET]),
        model_writer=model,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **{"vocab_size": 300} | settings,
    )
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(index) for index in range(len(processor))]


def shuffled_vocab(pieces):
    """Ids unrelated to SentencePiece's. The special ones agree between source and target."""
    tokens = sorted(set(pieces) - {"<s>", "</s>", "<unk>"})
    random.Random(0).shuffle(tokens)
    tokens[5:5] = ["</s>", "<unk>", "<pad>"]
    return {token: index for index, token in enumerate(tokens)}


def make_folder(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder)


def write_json(path, content):
    path.write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8")
