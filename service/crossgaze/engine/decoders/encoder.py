"""Run the encoder, on groups of sentences of similar length."""

from collections.abc import Iterator
from typing import NamedTuple

import onnxruntime as ort

from crossgaze.engine.runtime.model import Model, padded


class _Grouping(NamedTuple):
    padding_share: float
    tokens: int  # larger groups are no faster, and ONNX Runtime never frees their memory


# On a GPU, launching another run costs more than padding does.
_GROUPINGS = {"cpu": _Grouping(0.15, 160), "cuda": _Grouping(0.75, 4096)}


def encoded_groups(
    model: Model, sources: list[list[int]]
) -> Iterator[tuple[list[int], dict[str, ort.OrtValue]]]:
    """For each group, its indices in `sources` and the encoder's outputs on the device."""
    names = [each.name for each in model.dimensions.states if each.kind == "sentence"]
    for group in _similar_lengths(sources, _GROUPINGS[model.device.name]):
        ids, lengths = padded([sources[index] for index in group])
        binding = model.encode.io_binding()
        binding.bind_cpu_input("source_ids", ids)
        binding.bind_cpu_input("source_lengths", lengths)
        for name in names:
            binding.bind_output(name, model.device.name, model.device.card)
        model.encode.run_with_iobinding(binding)
        yield group, dict(zip(names, binding.get_outputs(), strict=True))


def _similar_lengths(sources: list[list[int]], grouping: _Grouping) -> Iterator[list[int]]:
    group: list[int] = []
    for index in sorted(range(len(sources)), key=lambda each: -len(sources[each])):
        longest = len(sources[group[0]]) if group else 0
        too_short = len(sources[index]) < (1 - grouping.padding_share) * longest
        if too_short or longest * (len(group) + 1) > grouping.tokens:
            yield group
            group = []
        group.append(index)
    yield group
