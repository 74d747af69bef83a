"""The short hashes by which the lock recognises texts and files. They are stored, so keep them."""

import hashlib
import json
from collections.abc import Iterable


def digest(texts: Iterable[str]) -> str:
    """A final line break belongs to the file's layout as much as to the text, so it is ignored."""
    content = json.dumps([each.replace("\r\n", "\n").rstrip("\n") for each in texts])
    return digest_of_bytes(content.encode())


def digest_of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def digest_of_file(content: bytes, *, is_zipped: bool = False) -> str:
    """Line ends are ignored in a text file, since git may check it out with either kind."""
    return digest_of_bytes(content if is_zipped else content.replace(b"\r\n", b"\n"))
