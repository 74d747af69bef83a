"""Whether the values that Crossgaze leaves as they are, are those that an app's translators left.

Only keys that at least three languages have are judged. A value was *left alone* if all of them
have it as the source does, and *translated* if most of them have changed it. It is *no words* if,
without its tags and placeholders, nothing between its spaces is in the English word list or is
spelt as a name is, with one capital. A value with no letters at all is not counted, since no model
reads it. Android's values with translatable="false" are a set of their own, judged without that
mark.
"""

import argparse
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import punctuation
from typing import NamedTuple

from benchmarks.support.common import share
from crossgaze.formats.file_types import kind_of
from crossgaze.formats.resources.resource import Key, Resource, label
from crossgaze.translator import Translator, source_file
from crossgaze_base.textfile import UnreadableFileError

LEAST_LANGUAGES = 3
MARK = re.compile(rb'\stranslatable="false"')
PLACEHOLDER = re.compile(
    r"</?\w+(?:\s[^<>]*)?/?>|&#?\w+;|\{\{.*?\}\}|[%$]?\{[^{}]*\}"
    r"|%(?:\d+\$|\(\w+\))?[-+#0,]?\d*(?:\.\d+)?l*[sdifu@]"
)


class Value(NamedTuple):
    """A source's value, with what its translators did and what Crossgaze does."""

    app: str
    key: Key
    text: str
    languages: int
    changed: int  # in how many of the languages
    is_marked: bool
    reason: str  # why Crossgaze leaves it, if it does


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.not_prose",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "apps",
        type=Path,
        nargs="+",
        help="a folder for each app, in which a file such as source.json has de.json beside it",
    )
    parser.add_argument("--words", type=Path, default=Path("/usr/share/dict/american-english"))
    parser.add_argument("--list", action="store_true", help="print each disagreement")
    parser.add_argument(
        "--model",
        help="also translate what was left alone and is no words into German, as one JSON file",
    )
    arguments = parser.parse_args()
    words = {each for each in arguments.words.read_text(encoding="utf-8").split() if each[1:]}
    everything = [each for app in arguments.apps for each in values_of(app)]
    values = [each for each in everything if any(map(str.isalpha, bare(each.text)))]
    judged = [each for each in values if each.languages >= LEAST_LANGUAGES and not each.is_marked]
    alone = [each for each in judged if not each.changed]
    marked = [each for each in values if each.is_marked]
    to_leave = {
        "Left alone, and no words": [each for each in alone if not has_words(each.text, words)],
        "Marked, and no words": [each for each in marked if not has_words(each.text, words)],
    }
    to_translate = {"Translated": [each for each in judged if each.changed * 2 > each.languages]}
    others = {
        "Changed in any language": [each for each in judged if each.changed],
        "Left alone, words or not": alone,
        "Marked, words or not": marked,
    }
    print(f"{len(judged):,} values of {len({each.app for each in judged})} apps")
    for title, own in (to_leave | to_translate | others).items():
        if own:
            print(f"{title}: Crossgaze leaves {share(sum(bool(x.reason) for x in own), len(own))}")
        for each in own if arguments.list and title not in others else ():
            if bool(each.reason) == (title in to_translate):
                print(f"  {each.app} {label(each.key)}: {each.text[:100]!r} {each.reason}")
    if arguments.model:
        own = to_leave["Left alone, and no words"]
        pairs = zip(own, in_german(own, arguments.model), strict=True)
        changes = [(each.text, text) for each, text in pairs if text != each.text]
        print(f"Unchanged with {arguments.model}: {share(len(own) - len(changes), len(own))}")
        for before, after in changes if arguments.list else ():
            print(f"  {before!r} became {after!r}")


def in_german(values: list[Value], model: str) -> list[str]:
    content = json.dumps({str(at): {each.key[-1]: each.text} for at, each in enumerate(values)})
    translator = Translator(model, device="cpu", threads=1)
    done = translator.translate_file(io.BytesIO(content.encode()), name="a.json", target="de")
    return [text for each in json.loads(done.content).values() for text in each.values()]


def bare(text: str) -> str:
    return PLACEHOLDER.sub(" ", text)


def has_words(text: str, words: set[str]) -> bool:
    pieces = (each.strip(punctuation + "…‘’“”") for each in bare(text).split())
    return any(each.lower() in words or re.fullmatch("[A-Z][a-z]+", each) for each in pieces)


def values_of(app: Path) -> Iterator[Value]:
    for source in sorted(app.glob("**/source.*")):
        content = source.read_bytes()
        translations = defaultdict(list)
        for path in sorted(set(source.parent.iterdir()) - {source}):
            try:
                translated = read(source, content, path)
            except UnreadableFileError as error:
                print(f"Passed over: {error}")
                continue
            for key, held in translated.held.items():
                if held.texts[0] and not held.needs_review:
                    translations[key].append((held.unescaped or held.texts)[0])
        resource = read(source, MARK.sub(b"", content))
        unmarked = read(source, content).entries if MARK.search(content) else resource.entries
        for key, entry in resource.entries.items():
            if len(entry.source_strings) == 1 and not entry.forms:
                text, own = entry.source_strings[0].text, translations[key]
                changed = sum(each.strip() != text.strip() for each in own)
                is_marked = not (key in unmarked and unmarked[key].source_strings)
                reason = resource.why_left(key, entry)
                yield Value(app.name, key, text, len(own), changed, is_marked, reason)


def read(source: Path, content: bytes, translation: Path | None = None) -> Resource:
    kind = kind_of(source.name, None, content)
    assert kind.resource, f"{source} is no file of strings"
    fields = {"source": "en", "target": translation.stem if translation else "de"}
    existing = translation and source_file(kind, str(translation), translation.read_bytes(), fields)
    return kind.resource(source_file(kind, str(source), content, fields), existing)


if __name__ == "__main__":
    main()
