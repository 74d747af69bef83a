"""Files of a given size in every format, in the shapes that are hardest to hold in memory."""

import itertools
from collections.abc import Callable

_WRAPPED = "Train {0} to the north leaves at seven and\nstops in every small town. Take {0}.\n"


def _cue(number: int) -> str:
    clock = f"{number // 3600 % 100:02}:{number // 60 % 60:02}:{number % 60:02}"
    lines = f"- Where is <i>bus</i> {number}?\n- At {number}."
    return f"{number + 1}\n{clock},000 --> {clock},900\n{lines}\n\n"


def _message(number: int) -> str:
    message = f"Could not open the file %s for reading (error {number})."
    return f'#: a.c:{number}\n#, c-format\nmsgid "{message}"\nmsgstr ""\n\n'


# By file name: what it starts with, each of its parts by number, and what it ends with. The emoji
# makes Python hold four bytes for every character. Sentences are numbered, or only the first would
# be searched.
SHAPES: dict[str, tuple[str, Callable[[int], str], str]] = {
    "one-line.txt": ("📦 ", lambda n: f"Go to {n}. Take {n}. ", ""),
    "short-lines.txt": ("", lambda n: f"Go {n}.\n", ""),
    "wrapped.txt": ("", _WRAPPED.format, ""),
    "page.html": (
        "<html lang=en><body>📦",
        lambda n: f'<p>Press <b>key</b> {n} &amp; read <a href="/{n}" title="Help">it</a>.</p>\n',
        "</body></html>",
    ),
    "one-paragraph.html": ("<p>", lambda n: f"Go <b>home</b> &amp; wait {n}. ", "</p>"),
    "images.html": ("", lambda n: f'<img alt="Cat {n} sleeps." lang=en>', ""),
    "segments.xml": (
        "<doc>📦",
        lambda n: f'<seg>Press <g id="1">{n}</g> <x/> now.</seg>\n',
        "</doc>",
    ),
    "guide.md": ("📦\n", lambda n: f"# Step {n}\n\nRun `make`, and read [{n}](a.md).\n\n", ""),
    "one-list.md": ("- All\n", lambda n: f"  - Press **green** button {n}.\n", ""),
    "one-table.md": ("| A | B |\n| - | - |\n", lambda n: f"| Go to {n}. | Take {n}. |\n", ""),
    "one-paragraph.md": ("", lambda n: f"Go *home* at {n}. Take {n}. ", ""),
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
