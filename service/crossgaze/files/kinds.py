"""The table from suffix to type of file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from crossgaze.errors import InvalidRequestError
from crossgaze.files import charsets
from crossgaze.files.contents import Contents
from crossgaze.files.po.messages import Messages
from crossgaze.files.srt.subtitles import Subtitles
from crossgaze.files.whole import WholeDocument
from crossgaze.requests import TranslateRequest


@dataclass(frozen=True)
class Kind:
    media_type: str
    read: Callable[[str, str, TranslateRequest], Contents] = WholeDocument  # text, file name
    format: str = "text"
    charset: re.Pattern[str] | None = None
    allows_mark: bool = True  # a byte order mark

    @property
    def is_document(self) -> bool:
        return self.read is WholeDocument


_TEXT = Kind("text/plain")
_MARKDOWN = Kind("text/markdown", format="markdown")
_HTML = Kind("text/html", format="html", charset=charsets.HTML)
_PO = Kind("text/x-gettext-translation", Messages, charset=charsets.PO, allows_mark=False)
KINDS = {
    ".txt": _TEXT,
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".html": _HTML,
    ".htm": _HTML,
    ".xml": Kind("application/xml", format="xml", charset=charsets.XML),
    ".srt": Kind("application/x-subrip", Subtitles),
    ".po": _PO,
    ".pot": _PO,
}
_BY_FORMAT = {kind.format: kind for kind in KINDS.values() if kind.is_document}


def kind_of(name: str, text_format: str | None) -> Kind:
    """A format that is asked for overrides a document's suffix."""
    suffix = PurePosixPath(name).suffix.lower()
    kind = KINDS.get(suffix or ".txt")
    if text_format and (kind is None or kind.is_document):
        return _BY_FORMAT.get(text_format, _TEXT)  # a wrong one is refused with the other fields
    if kind is None:
        raise InvalidRequestError(
            f"{name}: cannot translate a {suffix} file; use one of {', '.join(KINDS)}, "
            "or give the format if it is text or markup"
        )
    return kind
