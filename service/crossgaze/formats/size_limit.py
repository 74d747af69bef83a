"""A translation may be far larger than its source, where tags are repeated or signs escaped."""

from collections.abc import Iterable, Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import SourceFile
from crossgaze_base.textfile import UnreadableFileError

MOST_ADDED = 64 << 20  # bytes, or three times the file if that is more
_AT_A_TIME = 1 << 20  # characters


def bounded(texts: Iterable[str], file: SourceFile) -> Iterator[str]:
    """A file's translation in short pieces, which is refused once it has grown too much."""
    most = max(MOST_ADDED, 3 * len(file.content))
    room = len(file.content) + most
    for text in texts:
        for at in range(0, len(text), _AT_A_TIME):
            checkpoint()
            piece = text[at : at + _AT_A_TIME]
            room -= len(piece if piece.isascii() else piece.encode())
            if room < 0:
                cause = f"the translation would add over {most >> 20} MiB to it; split it"
                raise UnreadableFileError(f"{file.name}: {cause}")
            yield piece
