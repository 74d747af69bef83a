"""Whether XLIFF inline tags come back whole and in their place, and what they cost in BLEU."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.support.common import (
    SOURCE,
    TARGET,
    add_route,
    bleu,
    chosen_lines,
    half_parser,
    read_pairs,
    route_of,
    share,
)
from crossgaze import Translator


def parsed(fragment: str) -> ElementTree.Element:
    return ElementTree.fromstring(f"<root>{fragment}</root>")


def plain(element: ElementTree.Element) -> str:
    return "".join(element.itertext())


def phrases(fragment: str) -> dict[str, str]:
    return {each.attrib["id"]: plain(each).strip() for each in parsed(fragment).iter("g")}


def tags(fragment: str) -> Counter[str]:
    return Counter(re.findall(r"<[^>]*>", fragment))


def can_be_judged(phrase: str, text: str) -> bool:
    """The translation has the reference's phrase once, as whole words."""
    is_whole = re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text) is not None
    return bool(phrase) and text.count(phrase) == 1 and is_whole


def report_tags(
    translator: Translator, pairs: list[tuple[str, str]], source: str = SOURCE, target: str = TARGET
) -> None:
    sources, references = map(list, zip(*pairs, strict=True))
    route = {"source": source, "target": target}
    tagged = [each.text for each in translator.translate(sources, format="xml", **route)]
    bare = translator.translate([plain(parsed(each)) for each in sources], **route)
    texts = [plain(parsed(each)) for each in tagged]  # raises unless all are well formed
    whole = sum(
        tags(source) == tags(output) for source, output in zip(sources, tagged, strict=True)
    )
    print(f"Well formed, with every tag: {share(whole, len(pairs))}")
    placed = [
        phrases(output).get(name) == phrase
        for output, text, reference in zip(tagged, texts, references, strict=True)
        for name, phrase in phrases(reference).items()
        if can_be_judged(phrase, text)
    ]
    print(f"Exactly around the reference's phrase: {share(sum(placed), len(placed))}")
    truth = [plain(parsed(each)) for each in references]
    without = bleu([each.text for each in bare], truth)[0]
    print(f"BLEU {bleu(texts, truth)[0]:.2f} with tags, {without:.2f} without")


def main() -> None:
    parser = half_parser("benchmarks.quality.markup", __doc__)
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    add_route(parser)
    arguments = parser.parse_args()
    pairs = chosen_lines(read_pairs(arguments.input, arguments.reference), arguments)
    with Translator(arguments.model) as translator:
        report_tags(translator, pairs, **route_of(arguments))


if __name__ == "__main__":
    main()
