"""Round a batch's shape up to one of a few buckets, since each shape needs its own CUDA graph."""

from typing import NamedTuple

from crossgaze_base.manifest import ATTENTION_STATE, Dimensions

Shape = tuple[int, ...]

MIXES = 3  # the rows of a model's `head_mixes`
_SHORTEST = 32
_SLOTS_A_SOURCE_TOKEN = 2


class Bucket(NamedTuple):
    """A fixed batch shape. Its lanes and its length are powers of two."""

    lanes: int
    beam_size: int
    length: int  # of the longest source

    @classmethod
    def around(cls, sentences: int, beam_size: int, source_length: int, slots: int) -> "Bucket":
        length = max(source_length, -(-slots // _SLOTS_A_SOURCE_TOKEN))
        return cls(power_of_two(sentences), beam_size, bucket_length(length))

    @property
    def slots(self) -> int:
        return _SLOTS_A_SOURCE_TOKEN * self.length

    @property
    def rows(self) -> int:
        return self.lanes * self.beam_size

    @property
    def tokens(self) -> int:
        return self.lanes * self.length


def power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


def bucket_length(source_length: int) -> int:
    return max(power_of_two(source_length), _SHORTEST)


def state_shapes(dimensions: Dimensions, bucket: Bucket) -> dict[str, Shape]:
    lanes, lengths = bucket.lanes, {"sentence": bucket.length, "token": bucket.slots}
    shapes: dict[str, Shape] = {
        each.name: (lanes, each.groups, lengths[each.kind], each.width)
        for each in dimensions.states
    }
    if dimensions.attention:  # each token takes a slot, so the slots bound the positions
        shapes[ATTENTION_STATE] = lanes, bucket.slots, bucket.beam_size, bucket.length * MIXES
    return shapes
