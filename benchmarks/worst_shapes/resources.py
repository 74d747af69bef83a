"""The worst shapes of the keyed formats, of tables and of glossaries."""

from collections.abc import Callable


def _repeated(start: str, part: str, end: str = "") -> Callable[[int], bytes]:
    def build(size: int) -> bytes:
        count = (size - len((start + end).encode())) // len(part.encode())
        return start.encode() + part.encode() * count + end.encode()

    return build


SHAPES: dict[str, Callable[[int], bytes]] = {
    "numbers.json": _repeated('{"a": "Hello.", "b": [', "0,", "0]}"),
    "one-value.json": _repeated('{"a": "📦', "a", '"}'),
}
