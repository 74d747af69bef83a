"""The flags that several commands share, apart from those that choose models."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from crossgaze.text.markup import Format
from crossgaze.text.markup.markdown.anchors import HeadingIds
from crossgaze.text.markup.plain import Newlines
from crossgaze_base.manifest import LengthNorm

STANDARD_INPUT = Path("/dev/stdin")  # a shell may have redirected it from a file

Target = Annotated[str, Option("--to", metavar="LANGUAGE", help="The target language.")]
Source = Annotated[str, Option("--from", metavar="LANGUAGE", help="The source language.")]
BeamSize = Annotated[int | None, Option(help="1 is greedy. Default: the model's, or 4.")]
Raw = Annotated[bool, Option("--raw", help="Give the model the text untouched.")]
MaxModelMemory = Annotated[
    int | None,
    Option(
        envvar="CROSSGAZE_MAX_MODEL_MEMORY",
        min=1,
        metavar="MEGABYTES",
        help="Beyond this, the least recently used models leave memory. Default: no limit.",
    ),
]
MemoryFiles = Annotated[
    list[Path] | None,
    Option(
        "--memory",
        envvar="CROSSGAZE_MEMORY",
        metavar="FILE",
        help="Approved translations to reuse and follow: TMX, XLIFF, PO, MO or TSV. Repeatable.",
    ),
]
ReportFile = Annotated[
    Path | None,
    Option(
        "--report", metavar="FILE", help="An HTML page for a reviewer: doubtful segments first."
    ),
]


@dataclass(frozen=True)
class TranslationOptions:
    """The flags of `translate` and `sync` that say how a text is read and searched."""

    text_format: Annotated[
        Format | None, Option("--format", help="Default: by the file's suffix, or text.")
    ] = None
    ignore_tags: Annotated[
        list[str] | None,
        Option(metavar="TAG,...", help="In html and xml, elements to leave as they are."),
    ] = None
    inline_tags: Annotated[
        list[str] | None,
        Option(metavar="TAG,...", help="In xml, elements that never end a sentence."),
    ] = None
    block_tags: Annotated[
        list[str] | None, Option(metavar="TAG,...", help="In xml, elements that always end one.")
    ] = None
    translate_tags: Annotated[
        list[str] | None,
        Option(metavar="TAG,...", help="In xml, elements such as code to translate after all."),
    ] = None
    newlines: Annotated[Newlines, Option(help="break: every line stands alone.")] = "auto"
    protect: Annotated[
        list[str] | None, Option(metavar="TERM", help="A term, or a /pattern/, to leave as it is.")
    ] = None
    front_matter: Annotated[
        bool, Option("--front-matter", help="In Markdown, translate its title and description.")
    ] = False
    heading_ids: Annotated[
        HeadingIds, Option(help="In Markdown, headings to give their old ids.")
    ] = "linked"
    line_width: Annotated[int | None, Option(help="Of subtitles. Default: 42. 0: any.")] = None
    reading_speed: Annotated[
        float | None, Option(help="Warn of subtitles with more characters a second. Default: 21.")
    ] = None
    columns: Annotated[
        list[str] | None,
        Option(metavar="NAME,...", help="Of a table: headings or, if it has none, numbers from 1."),
    ] = None
    split_sentences: bool = True
    beam_size: BeamSize = None
    length_penalty: float | None = None
    length_norm: LengthNorm | None = None
    coverage_penalty: float | None = None
    max_tokens: int | None = None
    no_repeat_ngram: Annotated[int | None, Option(help="Default: the model's.")] = None
