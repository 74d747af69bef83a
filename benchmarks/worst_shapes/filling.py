"""Text of a given size, made of one part that is repeated or numbered."""

from collections.abc import Callable

# It makes Python hold four bytes for every character of the text.
EMOJI = "📦"


def filled(part: str, size: int) -> str:
    """At most `size` bytes. Each § in `part` becomes the number of its copy, in seven digits."""
    count = size // len(part.replace("§", "0" * 7).encode())
    if "§" not in part:
        return part * count
    pieces = part.split("§")
    return "".join([f"{number:07}".join(pieces) for number in range(count)])


def text(part: str, start: str = "", end: str = "") -> Callable[[int], bytes]:
    return lambda size: (start + filled(part, size - len((start + end).encode())) + end).encode()
