"""The HTML elements whose attributes say that their text is code, a formula, a page's number or
another language."""

import re
from collections.abc import Sequence

from crossgaze.text.markup.tag_syntax import Tag
from crossgaze.text.markup.tree import Element

# The classes of formula renderers, diagram tools, syntax highlighters and code editors.
_CODE_CLASS = re.compile(
    r"""(?<!\S) (?: katex(?:-display)? | MathJax\w*+ | arithmatex | math\ (?:inline|display)
    | mwe-math-element | mermaid | hljs | sourceCode | blob-code | react-code-text | CodeMirror
    | cm-(?:editor|line) | monaco-editor | ace_editor | syntaxhighlighter ) (?!\S)""",
    re.VERBOSE,
)
_PAGE_MARK = re.compile(r"\b(?:page-?(?:break|num(?:ber)?|no)|line-?num(?:ber)?)\b", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"""(?:\s*+<a[^<>]*+>(?:</a>)?){0,2}+ \s*+ (?: [\[{(](?:[Pp](?:g|age)?\.?\ ?)? | [Pp]g?\.?\ ? )?
    (?:\d++|[ivxlc]++) [\]})]? \s*+ (?:</a>\s*+)? </span>""",
    re.VERBOSE,
)
_UNTRANSLATED_CLASSES = frozenset({"notranslate", "skiptranslate"})
_PLAIN_LANGUAGE = re.compile("[a-z]{2,3}(?:-[A-Z][a-z]{3})?")
_QUOTING = frozenset({"blockquote", "cite", "dfn", "em", "i", "option", "q"})
_NEAREST = 12


def has_code_class(tag: Tag) -> bool:
    return _CODE_CLASS.search(tag.get("class")) is not None


def has_untranslated_class(tag: Tag) -> bool:
    return not _UNTRANSLATED_CLASSES.isdisjoint(tag.get("class").split())


def is_page_mark(tag: Tag, source: str) -> bool:
    """Whether an element shows where a page or a line of the printed book began. It may stand
    anywhere in a sentence, and is no part of it."""
    end = tag.span[1]
    if tag.name != "span" or not _PAGE_NUMBER.match(source, end, end + 500):
        return False
    if "pagebreak" in tag.get("epub:type") + tag.get("role"):
        return True
    # A web page has these classes too, on the number in "Page 3 of 9".
    is_bare = source[end].isdigit() and not source[tag.span[0] - 1 : tag.span[0]].strip()
    after = source.find("</span>", end) + len("</span>")
    is_word = is_bare and not source[after : after + 1].isalpha()
    return not is_word and _PAGE_MARK.search(tag.get("class")) is not None


def is_foreign(tag: Tag, ancestors: Sequence[Element], *, is_inline: bool) -> bool:
    """Whether an element is a phrase or a name in another language than the text around it. Where
    nothing states the language of that text, the element may well be in the source language.

    Word processors put a code with a region on any run of text, and often a wrong one. An author
    who marks a foreign phrase writes the language alone.
    """
    language = tag.get("lang")
    if not _PLAIN_LANGUAGE.fullmatch(language):
        return False
    # The page's root and the nearest elements are enough, and bound the time for each tag.
    nearest = [*ancestors[:3], *ancestors[-_NEAREST:]][::-1]
    attributes = (each for element in nearest for each in element.attributes[:_NEAREST])
    declared = (each.value.text for each in attributes if each.name == "lang")
    around = next(declared, "").partition("-")[0].lower()
    if around == language.partition("-")[0]:
        return False
    in_sentence = is_inline and ancestors[-1].has_visible_text
    return bool(tag.get("hreflang") or (around and (in_sentence or tag.name in _QUOTING)))
