"""Text that is no sentence: the lone letter of a list item, and the links of a menu."""

from dataclasses import replace
from itertools import pairwise

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.block import Block
from crossgaze.text.spans import OBJECT

# "¿Y?" and "I…" are speech, and in "{count} h" the letter is a unit.
_NO_LETTERS = r"(?:(?!\.\.\.)[^\p{L}?!…{])*+"
_LONE_LETTER = regex.compile(rf"{_NO_LETTERS}[\p{{Lu}}\p{{Ll}}]{_NO_LETTERS}")
_VISIBLE = regex.compile(rf"[^\s{OBJECT}]")


def is_lone_letter(block: Block) -> bool:
    """A letter on its own, such as a column's "A" or an item's "a)", is not translated."""
    return not block.unfinished and _LONE_LETTER.fullmatch(block.content.text) is not None


def menu_items(block: Block) -> list[Block]:
    """Cut a block between links that follow each other in an element with no text of its own."""
    codes, text = block.codes, block.content.text
    if sum(code.type == "link" for code in codes) < 2:
        return [block]
    positions = [*block.positions(), len(text)]
    # Pairs go by the index of their opening code, and the block itself by -1.
    opened, parents, with_text = [-1], dict[int, int](), set[int]()
    cuts, follows_link = list[int](), False
    for index, (start, end) in enumerate(pairwise([0, *positions])):
        checkpoint()
        if _VISIBLE.search(text, start, end):
            with_text.add(opened[-1])
        follows_link = follows_link and not text[start:end].strip()
        if index == len(codes):
            break
        kind, is_link = codes[index].kind, codes[index].type == "link"
        if (is_link or kind == "close") and opened[-1] >= 0 and codes[opened[-1]].kind == "void":
            follows_link = True  # HTML lets a link go without its end tag
            opened.pop()
        if is_link or kind == "open":
            parents[index] = opened[-1]
            opened.append(index)
            cuts += [index] if follows_link and is_link else []
        elif kind == "close" and len(opened) > 1:
            follows_link |= codes[opened.pop()].type == "link"
    for index, parent in parents.items():
        with_text.update([index] if parent in with_text else ())
    edges = [0, *(index for index in cuts if parents[index] not in with_text), len(codes)]
    return [
        replace(
            block,
            content=block.content.cut(positions[first] if first else 0, positions[last]),
            codes=codes[first:last],
            unfinished=block.unfinished and last == len(codes),
        )
        for first, last in pairwise(edges)
    ]
