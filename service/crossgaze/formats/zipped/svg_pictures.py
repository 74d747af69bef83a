"""Tell whether an SVG picture in an archive shows words."""

from crossgaze.formats.zipped.archive import Archive

LEFT = "the text in an SVG picture is left as it is"
_WORD = rb"(?:[A-Za-z]{2}|[\xc3-\xef])"
_TEXT = rb"<(?:\w++:)?(?:text|tspan|textPath|flowPara|div)\b[^<>]{0,900}+>[^<]{0,80}?" + _WORD


def shows_words(archive: Archive, part: str) -> bool:
    return archive.holds(part, _TEXT)
