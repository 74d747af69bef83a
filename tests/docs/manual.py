"""The manual's code blocks, links and anchors, read from its Markdown."""

import re
import shlex
from collections import Counter
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, *languages):
    return [x.content for x in _tokens(page) if x.type == "fence" and x.info.strip() in languages]


def commands(page):
    """A command goes on after a backslash, and inside quotes."""
    for block in blocks(page, "sh", "bash", "shell"):
        command = ""
        for line in block.splitlines(keepends=True):
            command += line
            if not line.endswith("\\\n") and _quotes_close(command):
                yield command.strip()
                command = ""
        assert not command, f"{page.name} has an unfinished command: {command}"


def words(command):
    return shlex.split(command.replace("\\\n", ""), comments=True)


def _quotes_close(command):
    try:
        words(command)
    except ValueError:
        return False
    return True


def links(page):
    for block in _tokens(page):
        for token in [block, *(block.children or ())]:
            if token.type in ("link_open", "image"):
                yield token.attrs.get("href", token.attrs.get("src"))
            elif token.type in ("html_block", "html_inline"):
                yield from re.findall(r'\b(?:href|src|srcset)="([^"]*)"', token.content)


def anchors(page):
    """Those that GitHub gives the headings."""
    tokens, seen = _tokens(page), Counter()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            parts = [
                x.content for x in tokens[at + 1].children if x.type in ("text", "code_inline")
            ]
            slug = re.sub(r"[^\w\- ]", "", "".join(parts).lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
