"""The SVG renderer, and the three ways to it."""

from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossgaze.heatmap import Panel, render
from tests.support.server import serving
from tests.support.zoo import pieces

TEXT = "Tom chases Jerry."
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</text><script>alert(1)</script>",
    '" onload="alert(1)',
    "]]><!-- &amp; &x; '",
    "汉字🎉",
]


def parsed(svg):
    return ElementTree.fromstring(svg.encode())


def texts(svg):
    return [each.text for each in parsed(svg).iter(f"{SVG}text")]


def grids(svg):
    """Each panel's weights, read back from where its cells lie and how dark they are."""
    found = []
    for special_tokens, *cells in parsed(svg).iter(f"{SVG}g"):
        size = int(cells[0].get("width"))
        weights = np.zeros([int(special_tokens.get(side)) // size for side in ("height", "width")])
        for cell in cells:
            weights[int(cell.get("y")) // size, int(cell.get("x")) // size] = cell.get(
                "fill-opacity"
            )
        found.append(weights)
    return found


def assert_draws(svg, *matrices):
    for drawn, weights in zip(grids(svg), matrices, strict=True):
        assert_allclose(drawn, weights, atol=0.005)  # fainter cells are left out


@pytest.fixture(scope="module")
def translator(zoo):
    return zoo.translator("t5")


@pytest.fixture(scope="module")
def client(zoo):
    with serving("--model", zoo.bundle("t5")) as server:
        yield server.client


@pytest.mark.parametrize("label", HOSTILE)
def test_a_hostile_label_stays_text(label):
    svg = render([Panel(label, label, [label], [label], np.ones((1, 1), np.float32))])
    elements = list(parsed(svg).iter())
    assert {x.tag.removeprefix(SVG) for x in elements} == {"svg", "g", "rect", "text", "title"}
    assert not [name for each in elements for name in each.attrib if name.startswith("on")]
    assert texts(svg).count(label) == 4
    assert parsed(svg).findtext(f".//{SVG}title") == f"{label} → {label}: 1.000"


def test_characters_that_xml_forbids_are_replaced():
    svg = render([Panel("", "", ["a\x00\x1b"], ["\ud800b\uffff"], np.ones((1, 1), np.float32))])
    assert {"a\ufffd\ufffd", "\ufffdb\ufffd"} <= set(texts(svg))


def test_each_weight_is_drawn_in_its_row_and_column():
    weights = np.array([[0.7, 0.3, 0], [0, 0.1, 0.9]], np.float32)
    svg = render([Panel("", "", ["▁x", "y"], ["a", "b", "c"], weights)])
    assert_draws(svg, weights)
    tips = [each.text for each in parsed(svg).iter(f"{SVG}title")]
    assert tips == ["·x → a: 0.700", "·x → b: 0.300", "y → b: 0.100", "y → c: 0.900"]


@pytest.mark.parametrize(
    ("fields", "flags"),
    [
        ({}, []),
        (
            {"translation": HOSTILE[0], "kinds": ["cross", "decoder"], "layers": [1], "heads": [2]},
            [
                "--translation",
                HOSTILE[0],
                "--kind=cross",
                "--kind=decoder",
                "--layer=1",
                "--head=2",
            ],
        ),
    ],
)
def test_http_the_command_and_a_notebook_give_the_same_picture(
    zoo, translator, client, cli, tmp_path, fields, flags
):
    svg = translator.attention(TEXT, target="de", **fields)._repr_svg_()
    assert len(grids(svg)) == len(fields.get("kinds", ["cross"]))
    body = {"text": TEXT, "target": "de", **fields}
    reply = client.post("/v1/attention", json=body, headers={"Accept": "image/svg+xml"})
    assert reply.headers["content-type"].startswith("image/svg+xml")
    assert reply.content == svg.encode()
    command = ["attention", TEXT, "--to", "de", "--model", zoo.bundle("t5"), *flags]
    assert cli(*command, "--output", tmp_path / "map.svg").status == 0
    assert (tmp_path / "map.svg").read_bytes() == svg.encode()
    assert cli(*command).out == svg


def test_the_command_refuses_an_unknown_file_type(cli, tmp_path):
    outcome = cli("attention", TEXT, "--to", "de", "--output", tmp_path / "map.png")
    assert outcome.status == 1
    assert ".svg" in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kinds", [["cross"], ["encoder"], ["decoder", "cross"]], ids="+".join)
@pytest.mark.parametrize("heads", [None, [0, 2]])
def test_each_kind_is_drawn_with_its_own_weights(translator, kinds, heads):
    result = translator.attention(TEXT, target="de", kinds=kinds, heads=heads)
    means = {kind: getattr(result, kind).mean(axis=(0, 1)) for kind in sorted(kinds)}
    if "cross" in kinds and heads is None:
        means["cross"] = result.aligned
    assert_draws(result.to_svg(), *means.values())


def test_a_translation_shows_each_sentence_if_it_has_attention(translator):
    text = f"{TEXT} The house is red."
    result = translator.translate(text, target="de", attention=True)
    first, second = result.sentences
    assert_draws(result._repr_svg_(), first.attention, second.attention)
    assert_draws(second._repr_svg_(), second.attention)
    shown = [each.replace("▁", "·") for each in pieces(second.source_tokens + second.target_tokens)]
    assert texts(second._repr_svg_())[2 : 2 + len(shown)] == shown
    plain = translator.translate(text, target="de")
    assert plain._repr_svg_() is None
    assert plain.sentences[0]._repr_svg_() is None


@pytest.mark.parametrize("raw", [False, True])
def test_aligned_is_the_matrix_of_a_translation(client, raw):
    body = {"text": TEXT, "target": "de", "raw": raw}
    [reply] = client.post("/v1/translate", json=body | {"attention": True}).json()["translations"]
    aligned = client.post("/v1/attention", json=body).json()["aligned"]
    assert_allclose(aligned, reply["sentences"][0]["attention"], atol=1e-4)
    assert "aligned" not in client.post("/v1/attention", json=body | {"layers": [0]}).json()
