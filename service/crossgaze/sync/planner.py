"""Read a source file with the settings that apply to it, and choose its kind of plan."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossgaze.errors import InvalidRequestError
from crossgaze.formats.file_types import FOR_SOME_FILES, KINDS, FileKind, kind_of, other_type
from crossgaze.formats.filter import SourceFile
from crossgaze.sync.file_plan import FilePair, FilePlan
from crossgaze.sync.pages.plan import PagePlan
from crossgaze.sync.project.outputs import Output, is_in_place
from crossgaze.sync.stored.mergeable_json import CONFLICT
from crossgaze.sync.strings.plan import StringsPlan
from crossgaze.sync.whole_files import WholeFilePlan
from crossgaze.translator import source_file
from crossgaze_base.textfile import UnreadableFileError, count_line_ends, read_bytes

_FORMATS = {
    "front_matter": ("markdown", "mdx"),
    "heading_ids": ("markdown", "mdx"),
    "ignore_tags": ("html", "xml"),
    "inline_tags": ("xml",),
    "block_tags": ("xml",),
    "translate_tags": ("xml",),
    "newlines": ("text",),
}


def content_of(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None


def read_source(
    output: Output, content: bytes, terms: Mapping[str, str] | None
) -> tuple[FileKind, SourceFile, dict[str, Any]]:
    """Drop the options that do not apply to this file's type, since a folder mixes types."""
    name, fields = str(output.source), output.settings.options
    if output.source.suffix.lower() in KINDS and not other_type(name, content):
        kind = kind_of(name, None, content)
        if not (kind.is_one_text or kind is KINDS[".po"]):
            fields.pop("format", None)
    kind = kind_of(name, fields.get("format"), content)
    text_format = fields.get("format", kind.format)
    unfit = [each for each, formats in _FORMATS.items() if text_format not in formats]
    unfit += [each for each in FOR_SOME_FILES if each not in kind.filter.takes]
    fields = {
        each: value for each, value in fields.items() if each not in (*unfit, *kind.filter.refuses)
    }
    fields |= {"source": output.settings.source_language, "target": output.language}
    if is_in_place(output) and not (kind.resource and kind.resource.is_bilingual):
        raise InvalidRequestError(f"{output.source} would be its own translation; see --output")
    file = source_file(kind, name, content, fields)
    return kind, file, fields | {"format": text_format, "glossary": terms}


def plan_for(pair: FilePair) -> FilePlan:
    kind = pair.kind
    # A page about git may show conflict markers, so it is exempt if its source has them.
    if not (kind.is_zipped or (kind.is_one_text and b"<<<<<<<" in pair.file.content)):
        _refuse_conflict(pair.output.source, pair.file.content)
        _refuse_conflict(pair.output.path, pair.existing or b"")
    if kind.resource:
        return StringsPlan(pair)
    return PagePlan(pair) if kind.is_one_text and kind.format != "xml" else WholeFilePlan(pair)


def _refuse_conflict(path: Path, content: bytes) -> None:
    if b"<<<<<<<" in content and (found := CONFLICT.search(text := content.decode("latin-1"))):
        line = 1 + count_line_ends(text, 0, found.start())
        raise UnreadableFileError(f"{path}, line {line}: has a merge conflict; resolve it first")
