"""The table from suffix to type of file."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from crossgaze.errors import InvalidRequestError
from crossgaze.files.filter import Filter
from crossgaze.files.po.messages import Messages
from crossgaze.files.srt.subtitles import Subtitles
from crossgaze.files.whole import WholeText
from crossgaze.text.markup import Format


@dataclass(frozen=True)
class FileKind:
    media_type: str
    filter: type[Filter[Any]] = WholeText
    format: Format = "text"

    @property
    def is_one_text(self) -> bool:
        return self.filter is WholeText


_TEXT = FileKind("text/plain")
_MARKDOWN = FileKind("text/markdown", format="markdown")
_HTML = FileKind("text/html", format="html")
_PO = FileKind("text/x-gettext-translation", Messages)
KINDS = {
    ".txt": _TEXT,
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".mdx": FileKind("text/mdx", format="mdx"),
    ".html": _HTML,
    ".htm": _HTML,
    ".xml": FileKind("application/xml", format="xml"),
    ".srt": FileKind("application/x-subrip", Subtitles),
    ".po": _PO,
    ".pot": _PO,
}
# The options that only some filters take, each with the reason that the others give.
FOR_SOME_FILES = {
    "line_width": "is for subtitles",
    "reading_speed": "is for subtitles",
    "columns": "is for tables",
}
_BY_FORMAT: dict[str, FileKind] = {kind.format: kind for kind in KINDS.values() if kind.is_one_text}


def kind_of(name: str, text_format: object = None) -> FileKind:
    """A format that is asked for overrides the suffix of text and markup."""
    suffix = PurePosixPath(name).suffix.lower()
    kind = KINDS.get(suffix or ".txt")
    if text_format and (kind is None or kind.is_one_text):
        return _BY_FORMAT.get(str(text_format), _TEXT)  # a wrong one is refused with the fields
    if kind is None:
        raise InvalidRequestError(
            f"{name}: cannot translate a {suffix} file; use one of {', '.join(KINDS)}, "
            "or give the format if it is text or markup"
        )
    return kind
