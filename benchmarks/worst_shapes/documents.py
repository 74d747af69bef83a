"""The worst shapes of plain text, markup, subtitles and zipped documents."""

from collections.abc import Callable

from benchmarks.worst_shapes import packages
from benchmarks.worst_shapes.filling import EMOJI, text

_TIMES = "00:00:01.000 --> 00:00:02.000\n"
_GO = f"{EMOJI} Go "
_SRT = f"1\n{_TIMES}{_GO}\n"
_VTT = f"WEBVTT {EMOJI}\n\n"
_EVENT = "\nDialogue: 0:00:01.00,0:00:02.00,"
_ASS = f"[Events]\nFormat: Start, End, Text{_EVENT}Go {EMOJI}"

SHAPES: dict[str, Callable[[int], bytes]] = {
    "blank-lines.txt": text("\n", _GO),
    "only-spaces.txt": text(" ", _GO, "on."),
    "huge-word.txt": text("a", _GO),
    "choices.txt": text("{a,select,other{b c}}", _GO),
    "huge-attribute.html": text("ab ", f'{_GO}<a class="{EMOJI}', '">on</a> now.'),
    "huge-comment.html": text("<a", f"{_GO}<!--{EMOJI}", "--> on."),
    "nested-attributes.html": text(f"<b{' a=b' * 9000}>", _GO),
    "tags-in-numbers.html": text(f"<p>1 {'<x/>' * 2000}1</p>", _GO),
    "deep.html": text("<b>", _GO),
    "million-attributes.xml": text(' a§=""', "<a", "/>"),
    "distinct-names.xml": text("<a§/>", "<a>", "</a>"),
    "huge-doctype.xml": text("<!ATTLIST a a§ CDATA 'b'>", "<!DOCTYPE a [", "]><a/>"),
    "nested-quotes.md": text(">"),
    "nested-lists.md": text("- "),
    "short-rows.md": text("a\n", "|a" * 4000 + "\n" + "|-" * 4000 + "\n"),
    "brackets.md": text("[", _GO),
    "anchors.md": text("](#§", _GO),
    "huge-image.md": text("a", f"{_GO}![on](data:a/b;{EMOJI}", ") now."),
    "imports.mdx": text("import {\n\n"),
    "huge-cue.srt": text("a", _SRT),
    "short-lines.srt": text(_TIMES + "a\n" * 99_000, _SRT),
    "stray-lines.vtt": text("a\n", _VTT),
    "echoes.vtt": text(f"{_TIMES}Go\n\n", _VTT),
    "addresses.vtt": text(f"{_TIMES}{'.png?' * 19_000} a\n\n", _VTT),
    "ordinary.ass": text(rf"{_EVENT}{{\an8}}Take the {{\i1}}blue{{\i0}} door\Nnow.", _ASS),
    "short-lines.ass": text(_EVENT + r"a\N" * 33_000, _ASS),
    "overrides.ass": text(_EVENT + r"a {\i1}b{\i0} " * 7000, _ASS),
    "karaoke.ass": text(_EVENT + r"{\k1}a" * 16_000, _ASS),
    "drawings.ass": text(_EVENT + r"{\p1}" + "m 0 0 " * 300_000, _ASS),
    **packages.SHAPES,
}
