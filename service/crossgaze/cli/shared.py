"""Flags and steps that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from crossgaze.catalog.download import firefox_registry
from crossgaze.engine.runtime.device import DEVICE_CHOICES, DeviceChoice, is_device_choice
from crossgaze.translator import PrecisionChoice

STANDARD_INPUT = Path("/dev/stdin")  # which a shell may have opened on a file


def _known_device(choice: str) -> str:
    if not is_device_choice(choice):
        raise BadParameter(f"{choice!r} is not {DEVICE_CHOICES}")
    return choice


Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        envvar="CROSSGAZE_MODEL",
        metavar="MODEL",
        help="A name such as firefox-en-pt, a hub name, a checkpoint or bundle folder, or a "
        "bundled model. Repeatable.",
    ),
]
ModelDir = Annotated[
    Path | None, Option(envvar="CROSSGAZE_MODEL_DIR", help="Use every bundle in this folder.")
]
Languages = Annotated[
    list[str] | None,
    Option(
        envvar="CROSSGAZE_LANGUAGES",
        metavar="CODE,...",
        help="Take Firefox's or OPUS-MT's models for these languages, as in en,de,es; or all.",
    ),
]
MaxModelMemory = Annotated[
    int | None,
    Option(
        envvar="CROSSGAZE_MAX_MODEL_MEMORY",
        min=1,
        metavar="MEGABYTES",
        help="Beyond this, the least recently used models leave memory. Default: no limit.",
    ),
]
Offline = Annotated[
    bool, Option("--offline", envvar="CROSSGAZE_OFFLINE", help="Never download a model.")
]
FirefoxRegistry = Annotated[
    str | None,
    Option(
        envvar=firefox_registry.VARIABLE,
        metavar="URL",
        help="A mirror's models.json, for Firefox's models. Default: Mozilla's.",
    ),
]
Device = Annotated[
    DeviceChoice,
    Option(
        envvar="CROSSGAZE_DEVICE",
        metavar="DEVICE",
        callback=_known_device,
        help=f"{DEVICE_CHOICES}. auto takes CUDA where it works.",
    ),
]
Precision = Annotated[
    PrecisionChoice,
    Option(envvar="CROSSGAZE_PRECISION", help="auto is float16 on CUDA and int8 on the CPU."),
]
Threads = Annotated[
    int | None,
    Option(
        envvar="CROSSGAZE_THREADS", min=1, help="For models on the CPU. Default: the usable cores."
    ),
]
Target = Annotated[str, Option("--to", metavar="LANGUAGE", help="The target language.")]
Source = Annotated[str, Option("--from", metavar="LANGUAGE", help="The source language.")]
BeamSize = Annotated[int | None, Option(help="1 is greedy. Default: the model's, or 4.")]
Raw = Annotated[bool, Option("--raw", help="Give the model the text untouched.")]
Protect = Annotated[
    list[str] | None, Option(metavar="TERM", help="A term, or a /pattern/, to leave as it is.")
]
FrontMatter = Annotated[
    bool, Option("--front-matter", help="In Markdown, translate its title and description.")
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
Columns = Annotated[
    list[str] | None,
    Option(metavar="NAME,...", help="Of a table: headings or, if it has none, numbers from 1."),
]
TextFormat = Annotated[
    Literal["text", "html", "xml", "markdown", "mdx"] | None,
    Option("--format", help="Default: by the file's suffix, or text."),
]
IgnoreTags = Annotated[
    list[str] | None,
    Option(metavar="TAG,...", help="In html and xml, elements to leave as they are."),
]
InlineTags = Annotated[
    list[str] | None, Option(metavar="TAG,...", help="In xml, elements that never end a sentence.")
]
BlockTags = Annotated[
    list[str] | None, Option(metavar="TAG,...", help="In xml, elements that always end one.")
]
Newlines = Annotated[Literal["auto", "break"], Option(help="break: every line stands alone.")]
HeadingIds = Annotated[
    Literal["linked", "all", "none"], Option(help="In Markdown, headings to give their old ids.")
]
LineWidth = Annotated[int | None, Option(help="Of subtitles. Default: 42. 0: any.")]
ReadingSpeed = Annotated[
    float | None, Option(help="Warn of subtitles with more characters a second. Default: 21.")
]
