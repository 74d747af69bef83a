"""Our screen of the vocabulary against a lexical shortlist for each sentence, on a Firefox model.

PyTorch translates greedily in float32, with every token on offer and with a sentence's shortlist
alone. The screen's kernel then gets the rows of the former, beside the function that computes
every logit. A shortlist's time is that of the same kernels on a layer of its mean size.
"""

import argparse
import struct
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import numpy as np
import onnxruntime as ort
import torch
from sentencepiece import SentencePieceProcessor

from benchmarks.support.common import bleu, read_pairs, share
from crossgaze.engine.runtime.device import choose_device, open_session, session_options
from crossgaze_base.bundle import WEIGHTS
from crossgaze_export.graphs.builder import Builder, WeightFile
from crossgaze_export.graphs.layers import Floats, Linear
from crossgaze_export.graphs.output_layer import best_tokens
from crossgaze_export.readers.families import read_checkpoint
from crossgaze_models.firefox.folder import FirefoxFolder, read_content
from crossgaze_models.firefox.network import StudentNetwork
from crossgaze_models.firefox.student import MAX_LENGTH, Student

_END, _UNKNOWN = 0, 1
_SENTENCES_AT_A_TIME = 32


class Shortlist:
    """Marian's binary lex file: the commonest tokens, and for each source token its likely ones."""

    def __init__(self, path: Path) -> None:
        content = read_content(path)
        _, _, self._commonest, _, offsets, ids = struct.unpack_from("<6Q", content)
        self._offsets = np.frombuffer(content, "<u8", offsets, 48)
        self._ids = np.frombuffer(content, "<u4", ids, 48 + 8 * offsets)

    def of(self, source: list[int]) -> list[int]:
        likely = (self._ids[self._offsets[each] : self._offsets[each + 1]] for each in source)
        return sorted({*range(self._commonest), *source, *np.concatenate(list(likely)).tolist()})


@torch.no_grad()
def greedy(
    network: StudentNetwork, sources: list[list[int]], offered: list[list[int]] | None
) -> tuple[list[list[int]], list[Floats]]:
    """Each translation's ids, and the output layer's inputs [rows, width] at each step."""
    ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, sources)), True, -1)
    encoded, tokens = network.encode(ids.clamp(0), ids >= 0), torch.zeros_like(ids[:, :1])
    written: list[list[int]] = [[] for _ in sources]
    rows, is_running, ruled_out = [], torch.ones(len(sources), dtype=torch.bool), None
    while is_running.any() and len(rows) < min(3 * ids.shape[1], MAX_LENGTH):
        features = network.decode(encoded, tokens)[:, 0]
        logits = network.logits(features)
        if ruled_out is None:
            ruled_out = torch.full_like(logits, bool(offered), dtype=torch.bool)
            for row, own in zip(ruled_out, offered or (), strict=False):
                row[own] = False
            ruled_out[:, _UNKNOWN] = True
        tokens = logits.masked_fill(ruled_out, -torch.inf).argmax(1, keepdim=True)
        rows.append(features[is_running].numpy())
        is_running &= tokens[:, 0] != _END
        for at in is_running.nonzero()[:, 0].tolist():
            written[at].append(int(tokens[at]))
    return written, rows


def sessions_of(layer: Linear, folder: Path) -> list[ort.InferenceSession]:
    """A greedy choice with the kernels, and without them."""
    with (folder / WEIGHTS).open("wb") as file:
        g = Builder("choice", WeightFile(file), "int8")
        x, wanted = g.input("x", np.float32, "R", None), g.input("wanted", np.int64, "R", 1)
        k, grid = g.constant(np.array([1])), g.constant(np.array([[0]]))
        log_probs, ids, _ = best_tokens(g, x, layer, k, wanted, lambda: grid)
        g.output("log_probs", log_probs, np.float32, "R", None)
        g.output("ids", ids, np.int64, "R", None)
    (graph := folder / "choice.onnx").write_bytes(g.serialize())
    device = choose_device("cpu", "int8")
    if not device.kernels:
        raise SystemExit(f"nothing is screened here: {device.reason}")
    return [open_session(graph, device, session_options(1, k)) for k in (device.kernels, None)]


def choose(session: ort.InferenceSession, x: Floats) -> list[np.ndarray]:
    return list(session.run(None, {"x": x, "wanted": np.zeros((len(x), 1), np.int64)}))


def microseconds_a_row(sessions: list[ort.InferenceSession], batches: list[Floats]) -> list[float]:
    """For each session, the median of five turns."""
    turns: list[list[float]] = [[] for _ in sessions]
    for _ in range(5):
        for session, own in zip(sessions, turns, strict=True):
            start = time.perf_counter()
            for x in batches:
                choose(session, x)
            own.append((time.perf_counter() - start) / sum(map(len, batches)) * 1e6)
    return list(map(median, turns))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.numerics.shortlist", description=__doc__
    )
    parser.add_argument("--model", type=Path, required=True, help="a folder with its lex file")
    parser.add_argument("--input", type=Path, required=True, help="a sentence a line")
    parser.add_argument("--reference", type=Path, required=True, help="its translation")
    arguments = parser.parse_args()
    files, pairs = (
        FirefoxFolder.of(arguments.model),
        read_pairs(arguments.input, arguments.reference),
    )
    if not files or files.source_vocabulary != files.target_vocabulary:
        raise SystemExit(f"{arguments.model} holds no Firefox model with a shared vocabulary")
    pieces = SentencePieceProcessor(model_proto=read_content(files.source_vocabulary))
    network = StudentNetwork(Student.read(files.model)).eval()
    lexicon = Shortlist(next(arguments.model.glob("lex.*")))
    pairs.sort(key=lambda pair: len(pair[0]))
    sources = [[*pieces.encode(source)[: MAX_LENGTH // 2], _END] for source, _ in pairs]
    shortlists = list(map(lexicon.of, sources))
    texts: dict[str, list[str]] = {"every token": [], "its own shortlist": []}
    rows: list[Floats] = []
    for first in range(0, len(sources), _SENTENCES_AT_A_TIME):
        some = slice(first, first + _SENTENCES_AT_A_TIME)
        for own, offered in zip(texts.values(), (None, shortlists[some]), strict=True):
            written, steps = greedy(network, sources[some], offered)
            own += pieces.decode(written)
            rows += [] if offered else steps
    for name, own in texts.items():
        print(f"BLEU with {name}: {bleu(own, [reference for _, reference in pairs])[0]:.2f}")
    changed = sum(a != b for a, b in zip(*texts.values(), strict=True))
    size = round(fmean(map(len, shortlists)))
    print(f"Shortlists, of {size} tokens on average, change {share(changed, len(pairs))} lines")

    layer = read_checkpoint(arguments.model, "model", [("en", "de")], []).network.output
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as part:
        screened, exact = sessions_of(layer, Path(whole))
        short, _ = sessions_of(Linear(layer.weight[:size]), Path(part))
        same, errors = 0, []
        for x in rows:
            (found, ids), (wanted, exact_ids) = choose(screened, x), choose(exact, x)
            same += int((ids == exact_ids).sum())
            errors += np.abs(found - wanted)[:, 0].tolist()
        print(f"The screen finds the best token at {share(same, len(errors))} positions")
        print(f"Its log probability moves by {fmean(errors):.5f}, and by {max(errors):.4f} at most")
        for label, batches in (("in a batch", rows[:200]), ("alone", [x[:1] for x in rows[:500]])):
            screen, shortlist = microseconds_a_row([screened, short], batches)
            print(f"A row {label}: {screen:.0f} µs screened, {shortlist:.0f} µs with a shortlist")


if __name__ == "__main__":
    main()
