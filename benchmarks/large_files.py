"""Files of a given size in every format, in the shapes that are hardest to hold in memory."""

import itertools
from collections.abc import Callable

_SENTENCE = "The train to the north leaves at seven and stops in every small town."


def _cue(number: int) -> str:
    clock = f"{number // 3600 % 100:02}:{number // 60 % 60:02}:{number % 60:02}"
    return f"{number + 1}\n{clock},000 --> {clock},900\n- Where is <i>the</i> station?\n- Here.\n\n"


def _message(number: int) -> str:
    message = f"Could not open the file %s for reading (error {number})."
    return f'#: a.c:{number}\n#, c-format\nmsgid "{message}"\nmsgstr ""\n\n'


# By file name: what it starts with, each of its parts by number, and what it ends with. The emoji
# makes Python hold four bytes for every character.
SHAPES: dict[str, tuple[str, Callable[[int], str], str]] = {
    "one-line.txt": ("📦 ", lambda _: "Go home. It rains. ", ""),
    "short-lines.txt": ("", lambda _: "Go home.\n", ""),
    "wrapped.txt": ("", lambda _: f"{_SENTENCE[:45]}\n{_SENTENCE[45:].strip()} Yes.\n", ""),
    "page.html": (
        "<html lang=en><body>📦",
        lambda n: f'<p>Press <b>this</b> key &amp; read <a href="/{n}" title="Help">it</a>.</p>\n',
        "</body></html>",
    ),
    "one-paragraph.html": ("<p>", lambda _: "Go <b>home</b> &amp; wait. ", "</p>"),
    "images.html": ("", lambda _: '<img alt="A cat sleeps." lang=en>', ""),
    "segments.xml": (
        "<doc>📦",
        lambda _: '<seg>Press <g id="1">it</g> <x/> now.</seg>\n',
        "</doc>",
    ),
    "guide.md": ("📦\n", lambda n: f"# Step {n}\n\nRun `make`, and read [this](a.md).\n\n", ""),
    "one-list.md": ("- All\n", lambda _: "  - Press the **green** button.\n", ""),
    "one-table.md": ("| A | B |\n| - | - |\n", lambda _: "| Go home. | It rains. |\n", ""),
    "one-paragraph.md": ("", lambda _: "Go *home* now. It rains. ", ""),
    "film.srt": ("", _cue, ""),
    "app.po": ("# 📦\n", _message, ""),
}


def large_file(name: str, size: int) -> bytes:
    """At most `size` bytes, and less than one part short of it."""
    start, part, end = SHAPES[name]
    content, room = bytearray(start.encode()), size - len(end)
    for number in itertools.count():
        if len(content) + len(encoded := part(number).encode()) > room:
            break
        content += encoded
    return bytes(content) + end.encode()
