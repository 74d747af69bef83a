"""A sample of what a network's output layer is given, from sentences of random tokens.

It needs no text in the model's languages, and serves the screen about as well as real text does.
"""

import io

import numpy as np

from crossgaze_base.bundle import WEIGHTS, Bytes
from crossgaze_export.graphs.builder import Builder, WeightFile
from crossgaze_export.graphs.contract import Network
from crossgaze_export.graphs.layers import Floats

_ROUNDS, _SENTENCES, _LENGTH = 16, 16, 16
_PASSES, _COMMON_TOKENS = 3, 4096


def sample_features(network: Network, source_tokens: int, end_id: int) -> Floats:
    """[rows, width]. `source_tokens` is the size of the source's vocabulary."""
    import onnxruntime as ort

    random = np.random.default_rng(0)

    def sentences(tokens: int) -> np.ndarray:
        # Vocabularies list common tokens first, and their frequencies fall by Zipf's law.
        shares = 1 / (np.arange(tokens) + 10)
        ids = random.choice(tokens, (_SENTENCES, _LENGTH), p=shares / shares.sum())
        ids[:, -1] = end_id
        return ids

    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    graph, weights = _graph_and_weights(network)
    options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
    session = ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    common, bias = network.output.weight[:_COMMON_TOKENS], network.output.bias
    samples = []
    for _ in range(_ROUNDS):
        feeds = {
            "source_ids": sentences(source_tokens),
            "lengths": np.full(_SENTENCES, _LENGTH),
            "decoder_ids": sentences(network.dimensions.vocabulary),
        }
        # Each pass reads what the last one would have written, and so comes nearer to a search.
        for _ in range(_PASSES):
            [features] = session.run(None, feeds)
            logits = features @ common.T + (0 if bias is None else bias[:_COMMON_TOKENS])
            feeds["decoder_ids"][:, 1:] = logits.argmax(axis=1).reshape(_SENTENCES, -1)[:, :-1]
        samples.append(features)
    return np.concatenate(samples)


def _graph_and_weights(network: Network) -> tuple[bytes, Bytes]:
    g = Builder("features", WeightFile(file := io.BytesIO()), "float32")
    source = g.input("source_ids", np.int64, "B", "S"), g.input("lengths", np.int64, "B")
    features, _ = network.score(g, *source, g.input("decoder_ids", np.int64, "B", "T"))
    g.output("features", features, np.float32, None, None)
    return g.serialize(), np.frombuffer(file.getbuffer(), np.uint8)
