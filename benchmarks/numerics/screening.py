"""What screening the vocabulary changes: the kernel against the function that computes every logit.

Both get the same rows: the output layer's inputs as transformers reads reference translations.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.support.common import (
    BEAM_SIZE,
    MODEL,
    TASK_PREFIX,
    evenly_spaced,
    read_pairs,
    share,
)
from benchmarks.support.figures import add_count
from crossgaze.engine.runtime.device import choose_device, open_session, session_options
from crossgaze_base.bundle import WEIGHTS
from crossgaze_export.graphs.builder import Builder, WeightFile
from crossgaze_export.graphs.layers import Floats, Linear
from crossgaze_export.graphs.output_layer import best_tokens


def output_layer(name: str, pairs: list[tuple[str, str]]) -> tuple[Linear, list[Floats]]:
    """The layer, and its inputs [tokens, width] for each pair."""
    tokenizer, model = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForSeq2SeqLM.from_pretrained(name),
    )
    rows: list[Floats] = []
    model.lm_head.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0][0].numpy()))
    with torch.no_grad():
        for source, target in pairs:
            model(**tokenizer(TASK_PREFIX + source, text_target=target, return_tensors="pt"))
    return Linear(model.lm_head.weight.detach().numpy()), rows


def write_graph(layer: Linear, folder: Path) -> Path:
    with (folder / WEIGHTS).open("wb") as file:
        g = Builder("choice", WeightFile(file), "int8")
        x = g.input("x", np.float32, "R", layer.weight.shape[1])
        asked = g.constant(np.array([2 * BEAM_SIZE])), g.input("wanted", np.int64, "R", 1)
        log_probs, ids, _ = best_tokens(g, x, layer, *asked)
        g.output("log_probs", log_probs, np.float32, "R", None)
        g.output("ids", ids, np.int64, "R", None)
    (folder / "choice.onnx").write_bytes(g.serialize())
    return folder / "choice.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.numerics.screening", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--reference", type=Path, required=True, help="its German translation")
    parser.add_argument("--model", default=MODEL, help=f"a T5 (default {MODEL})")
    add_count(parser, "--sentences", 200, "sample")
    arguments = parser.parse_args()
    device = choose_device("cpu", "int8")
    if not device.kernels:
        raise SystemExit(f"nothing is screened here: {device.reason}")
    pairs = evenly_spaced(read_pairs(arguments.input, arguments.reference), arguments.sentences)
    layer, sentences = output_layer(arguments.model, pairs)
    same, errors = 0, []
    with tempfile.TemporaryDirectory() as folder:
        graph = write_graph(layer, Path(folder))
        sessions = [
            open_session(graph, choose_device("cpu"), session_options(kernels=each))
            for each in (device.kernels, None)
        ]
        for x in sentences:
            feeds = {"x": x, "wanted": np.zeros((len(x), 1), np.int64)}
            (found, ids), (exact, exact_ids) = (each.run(None, feeds) for each in sessions)
            same += int((ids == exact_ids).all(axis=1).sum())
            errors += np.abs(found - exact)[:, 0].tolist()
    print(f"The same best {2 * BEAM_SIZE} tokens, in order: {share(same, len(errors))} positions")
    print(f"The best one's log probability moves by {np.mean(errors):.4f} on average")
    print(f"  and by {max(errors):.4f} at most")


if __name__ == "__main__":
    main()
