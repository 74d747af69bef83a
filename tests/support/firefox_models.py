"""Seeded random models in the files that Mozilla publishes."""

import gzip
import struct
from typing import NamedTuple

import numpy as np
import torch
import yaml

from crossgaze_models.firefox.network import StudentNetwork
from crossgaze_models.firefox.student import OUTPUT_BIAS, Student
from crossgaze_models.firefox.weights import MarianWeights
from tests.support.checkpoints import SENTENCES, TARGET_SENTENCES, make_folder, train_pieces


class Size(NamedTuple):
    width: int
    feed_forward: int
    decoder_layers: int
    encoder_layers: int = 6
    heads: int = 8


SIZES = {"tiny": Size(256, 1536, 2), "base-memory": Size(384, 1536, 4), "base": Size(512, 2048, 2)}
SMALLEST = Size(64, 96, 2, encoder_layers=3, heads=4)
_END = 0
_AS_MOZILLA_TRAINS = {"bos_id": -1, "eos_id": _END, "unk_id": 1}
_NEWER = {"byte_fallback": True, "split_digits": True, "user_defined_symbols": ["__start__"]}
# A matrix's standard deviation in units of 1/sqrt(inputs), by the end of its name.
_GAINS = {"context_Wq": 4, "self_Wq": 1.5, "self_Wo": 0.5, "context_Wo": 1.5}


def tiny_firefox(folder, pair="enpt", size=SMALLEST, split=False, form="bin", gzipped=False):
    """Returns the folder. `split` gives each side a vocabulary of its own, with byte fallback.

    The weights are the same whether `form` is "bin" or "npz".
    """
    folder = make_folder(folder)
    if split:
        sides = {"src": SENTENCES, "trg": TARGET_SENTENCES}
        settings = _AS_MOZILLA_TRAINS | _NEWER | {"vocab_size": 600}
    else:
        sides, settings = {"": [*SENTENCES, *TARGET_SENTENCES]}, _AS_MOZILLA_TRAINS
    counts = [
        len(train_pieces(folder / f"{side}vocab.{pair}.spm", corpus, **settings))
        for side, corpus in sides.items()
    ]
    weights = random_weights(size, counts)
    if form == "npz":
        (folder / f"model.{pair}.npz").write_bytes(weights.as_npz())
    else:
        (folder / f"model.{pair}.intgemm.alphas.bin").write_bytes(as_binary(weights))
    for path in list(folder.iterdir()) if gzipped else ():
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1, mtime=0))
        path.unlink()
    return folder


def random_weights(size, vocabularies):
    """For one shared vocabulary or two. Each matrix has only values that int8 can hold."""
    random, width = np.random.default_rng(0), size.width
    settings = {
        **{"type": "transformer", "transformer-decoder-autoreg": "rnn", "dec-cell": "ssru"},
        **{"dim-emb": width, "transformer-dim-ffn": size.feed_forward},
        **{"enc-depth": size.encoder_layers, "dec-depth": size.decoder_layers},
        **{"transformer-heads": size.heads, "transformer-ffn-activation": "relu"},
        "dim-vocabs": [vocabularies[0], vocabularies[-1]],
        "tied-embeddings-all": len(vocabularies) == 1,
        "tied-embeddings": len(vocabularies) == 2,
    }
    names = ["Wemb"] if len(vocabularies) == 1 else ["encoder_Wemb", "decoder_Wemb"]
    tensors = {
        name: random.normal(0, width**-0.5, (count, width))
        for name, count in zip(names, vocabularies, strict=True)
    }
    tensors[OUTPUT_BIAS] = random.normal(0, 0.5, (1, vocabularies[-1]))

    def add(block, part, inputs=width, outputs=width, bias=True):
        gain = next((g for end, g in _GAINS.items() if f"{block}_W{part}".endswith(end)), 1)
        tensors[f"{block}_W{part}"] = random.normal(0, gain * inputs**-0.5, (inputs, outputs))
        if bias:
            tensors[f"{block}_b{part}"] = random.normal(0, 0.1, (1, outputs))

    def add_norm(name):
        tensors[f"{name}_ln_scale"] = random.uniform(0.6, 1.4, (1, width))
        tensors[f"{name}_ln_bias"] = random.normal(0, 0.1, (1, width))

    for side, count in (("encoder", size.encoder_layers), ("decoder", size.decoder_layers)):
        for layer in (f"{side}_l{number + 1}" for number in range(count)):
            attention = f"{layer}_self" if side == "encoder" else f"{layer}_context"
            if side == "decoder":
                add(f"{layer}_rnn", "", bias=False)
                add(f"{layer}_rnn", "f")
                add_norm(f"{layer}_rnn_ffn")
            for part in "qkvo":
                add(attention, part)
            add_norm(f"{attention}_Wo")
            add(f"{layer}_ffn", "1", outputs=size.feed_forward)
            add(f"{layer}_ffn", "2", inputs=size.feed_forward)
            add_norm(f"{layer}_ffn_ffn")
    # With tied embeddings a random model repeats its input token; mixed signs break that loop.
    tensors[f"{layer}_ffn_ffn_ln_scale"] *= np.resize([-3, 3], width)
    weights = MarianWeights(settings, {n: each.astype(np.float32) for n, each in tensors.items()})
    weights = _with_endings(Student.of(weights))
    for name, each in weights.tensors.items():
        if _is_matrix(name):
            levels, multiplier = _quantized(each)
            each[:] = levels / multiplier
    return weights


@torch.no_grad()
def _with_endings(student, steps=24, typical_length=13, nats_a_step=0.8):
    """Fits the end mark's row so that it gains on the other tokens as the output grows."""
    network, random = StudentNetwork(student), torch.Generator().manual_seed(0)
    rows = network.tensors[student.target_embedding]
    sources = torch.randint(
        len(network.tensors[student.source_embedding]), (64, 16), generator=random
    )
    sources[:, -1] = _END
    targets = torch.randint(2, len(rows), (64, steps), generator=random)
    for _ in range(3):  # a tied row is also an input, so each fit moves the states a little
        x = network.decode(network.encode(sources, sources >= 0), targets).flatten(0, 1)
        # What all states share would make one token the favourite at every step.
        common = torch.nn.functional.normalize(x.mean(0), dim=0)
        rows -= torch.outer(rows @ common, common)
        best = network.logits(x)[:, 2:].amax(1).view(-1, steps)
        wanted = best + nats_a_step * (torch.arange(steps) - typical_length)
        gram = x.T @ x
        ridge = 0.01 * gram.diagonal().mean() * torch.eye(len(gram))
        rows[_END] = torch.linalg.solve(gram + ridge, x.T @ wanted.flatten())
    return network.weights()


def as_binary(weights):
    """As marian-conv writes it for intgemm8, with Bergamot's scales for the activations."""
    items = {"special:model.yml": (0x101, None, yaml.safe_dump(weights.settings).encode() + b"\0")}
    for name, each in weights.tensors.items():
        if _is_matrix(name):
            levels, multiplier = _quantized(each if "Wemb" in name else each.T)
            items[name] = 0x4101, each.shape, levels.tobytes() + multiplier.tobytes()
            kind = 0x4101 if "Wemb" in name else 0x404
            items[f"{name}_QuantMultA"] = kind, (1, 1), np.float32(20).tobytes()
        else:
            items[name] = 0x404, each.shape, each.tobytes()
    headers, names, shapes, data = [struct.pack("<2Q", 1, len(items))], [], [], []
    for name, (kind, shape, content) in items.items():
        shape = shape or (len(content),)
        names.append(name.encode() + b"\0")
        shapes.append(struct.pack(f"<{len(shape)}i", *shape))
        data.append(content + bytes(-len(content) % 256))
        headers.append(struct.pack("<4Q", len(names[-1]), kind, len(shape), len(data[-1])))
    head = b"".join([*headers, *names, *shapes])
    padding = -(len(head) + 8) % 256
    return b"".join([head, struct.pack("<Q", padding), bytes(padding), *data])


def _is_matrix(name):
    return name.rpartition("_")[2].startswith("W")


def _quantized(matrix):
    multiplier = np.float32(127) / np.abs(matrix).max()
    return np.rint(matrix * multiplier).astype(np.int8), multiplier
