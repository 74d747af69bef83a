"""Record a server's replies to varied requests, or compare them with an earlier recording.

Run it before and after a change that should alter no result.
"""

import argparse
import json
import random
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from benchmarks.support.common import read_lines

_INSERTS = ["{name}", "%s", "%d", "$HOME", "https://example.org/a?b=1", "📦", "Łódź", "a_b", "&"]
_TAGS = {
    "html": [("<b>", "</b>"), ('<a href="/a" title="Read more">', "</a>"), ("<code>", "</code>")],
    "xml": [('<g id="1">', "</g>"), ('<x id="2"/>', ""), ('<bx id="3"/>', '<ex id="3"/>')],
    "markdown": [("**", "**"), ("[", '](/a "Read more")'), ("`", "`"), ("_", "_")],
}
_LAYOUTS = {
    "html": ["<p>{}</p>", "<ul><li>{}</ul>", '<div lang=en><img alt="A cat">{}<br></div>'],
    "xml": ["<seg>{}</seg>", '<a xml:lang="en"><b>{}</b></a>'],
    "markdown": ["{}\n", "# {}\n", "- {}\n", "> {}\n", "| {} |\n| - |\n"],
}
_OPTIONS: list[dict[str, Any]] = [
    *[{}] * 6,
    {"alignment": True},
    {"attention": True, "offsets": "utf16"},
    {"n_best": 3},
    {"beam_size": 1, "max_tokens": 6},
    {"split_sentences": False},
    {"glossary": {"the": "die", "people": "Leute", "year": "Jahrgang"}},
]

Call = tuple[str, dict[str, Any]]  # a route and its body


def varied_calls(lines: list[str], count: int) -> Iterator[Call]:
    chance = random.Random(0)

    def sentence(text_format: str) -> str:
        words = chance.choice(lines).split()
        if chance.random() < 0.3:
            words.insert(chance.randrange(len(words)), chance.choice(_INSERTS))
        if text_format != "text":
            words = [word.replace("&", "&amp;").replace("<", "&lt;") for word in words]
            first = chance.randrange(len(words))
            last = min(first + chance.randrange(3), len(words) - 1)
            opening, closing = chance.choice(_TAGS[text_format])
            words[first] = opening + words[first]
            words[last] += closing
        return " ".join(words)

    for _ in range(count):
        text_format = chance.choice(["text", "text", "html", "xml", "markdown"])
        text = " ".join(sentence(text_format) for _ in range(chance.choice([1, 1, 1, 2])))
        if text_format != "text":
            text = chance.choice(_LAYOUTS[text_format]).format(text)
        else:
            text = chance.choice([text, text, text.upper(), f"- {text}", textwrap.fill(text, 50)])
        body = {"text": text, "target": chance.choice(["de", "de", "fr", "ro"])}
        kind = chance.random()
        if text_format == "text" and kind < 0.05:
            yield "/v1/attention", body | {"layers": [1], "heads": [2, 0]}
        elif text_format == "text" and kind < 0.1:
            pair = {"text": body.pop("text"), "translation": sentence("text")}
            yield "/v1/align", body | {"pairs": [pair]}
        else:
            route = "/v1/translate/stream" if kind > 0.95 else "/v1/translate"
            yield route, body | {"format": text_format} | chance.choice(_OPTIONS)


def reply_to(client: httpx.Client, route: str, body: dict[str, Any]) -> dict[str, Any]:
    if "file" in body:
        fields = dict(body)
        path = Path(fields.pop("file"))
        reply = client.post(route, data=fields, files={"file": (path.name, path.read_bytes())})
    else:
        reply = client.post(route, json=body)
    return {
        "call": [route, body],
        "status": reply.status_code,
        "warnings": reply.headers.get("x-crossgaze-warnings"),
        "content": reply.text,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recording", description=__doc__)
    parser.add_argument("url", help="of a server that you have started")
    parser.add_argument("--lines", type=Path, nargs="+", default=[], help="sentences to vary")
    parser.add_argument("--count", type=int, default=3000, help="of requests made from them")
    parser.add_argument("--cases", type=Path, nargs="+", default=[], help="as in cases.jsonl")
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="to translate whole")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--compare", type=Path, help="an earlier output")
    arguments = parser.parse_args()
    lines = [line for path in arguments.lines for line in read_lines(path) if line.strip()]
    cases = [json.loads(line) for path in arguments.cases for line in read_lines(path)]
    calls = [
        *(("/v1/translate/file", {"file": str(path), "target": "de"}) for path in arguments.files),
        *(("/v1/translate", case["request"]) for case in cases),
        *varied_calls(lines, arguments.count if lines else 0),
    ]
    with (
        httpx.Client(base_url=arguments.url, timeout=None, trust_env=False) as client,
        ThreadPoolExecutor(24) as threads,
    ):
        replies = [json.dumps(each) for each in threads.map(lambda x: reply_to(client, *x), calls)]
    arguments.output.write_text("".join(f"{each}\n" for each in replies), encoding="utf-8")
    if arguments.compare:
        pairs = zip(replies, read_lines(arguments.compare), strict=True)
        changed = [number for number, (new, old) in enumerate(pairs, 1) if new != old]
        print(f"{len(changed)} of {len(replies)} replies differ; lines: {changed[:100]}")
        raise SystemExit(bool(changed))


if __name__ == "__main__":
    main()
