"""The manual's examples, links and anchors, read from its Markdown."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


@dataclass
class Example:
    """A shell command, a block of Python or a file's content, with any output that is shown."""

    language: str
    text: str
    file: str | None = None  # the name under which the reader is to save it
    output: str | None = None


def examples(page):
    """The page's examples, in order. The first line of a fence says what the block is:

    `sh` holds commands, and `console` commands after `$ `, each followed by its output. `output` is
    what the example before it prints. `toml file=NAME` is a file that later examples use. `text`,
    `mermaid` and a block with no language are illustrations.
    """
    found = []
    for block in _tokens(page):
        if block.type != "fence":
            continue
        language, _, file = block.info.strip().partition(" file=")
        if language in ("sh", "bash", "shell", "console"):
            found += _commands(block.content, has_prompts=language == "console")
        elif language == "output":
            found[-1].output = block.content
        elif file or language not in ("", "text", "mermaid"):
            found.append(Example(language, block.content, file or None))
    return found


def _commands(block, has_prompts):
    found, command = [], ""
    for line in block.splitlines(keepends=True):
        if has_prompts and not command and not line.startswith("$ "):
            found[-1].output += line
            continue
        command += line
        if _is_complete(command):
            text = command.removeprefix("$ ").strip()
            found.append(Example("sh", text, output="" if has_prompts else None))
            command = ""
    assert not command, f"unfinished command: {command}"
    return found


def _is_complete(command):
    """A command goes on after a backslash, inside quotes, and to the end of a here-document."""
    if here_document := re.search(r"<<'(\w+)'", command):
        return command.endswith(f"\n{here_document[1]}\n")
    try:
        words(command)
    except ValueError:
        return False
    return not command.endswith("\\\n")


def words(command):
    return shlex.split(command.replace("\\\n", ""), comments=True)


def code(page):
    """The text of every code span and code block."""
    for block in _tokens(page):
        for token in [block, *(block.children or ())]:
            if token.type in ("code_inline", "fence"):
                yield token.content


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
