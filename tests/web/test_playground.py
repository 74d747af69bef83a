"""The playground in a real Chromium, held against what the service answers."""

import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from crossgaze.catalog.sources import bundled_models
from tests.support.programs import run_curl
from tests.web.visit import KEY, labels

TEXT = "Tom likes to read books."
OTHER = "It is raining today."
HOSTILE = "Tom <img src=x onerror=\"document.title='hacked'\"> likes <b>books</b>"
LONG = ", and ".join(["my sister reads old books in the library every day"] * 5) + "."


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def assert_heatmap_shows(page, rows, columns, weights):
    assert texts(page, "#heatmap text") == rows + columns
    page.focus("#heatmap .scroller")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    cell, _, weight = page.text_content("#heatmap .readout").rpartition(": ")
    assert cell == f"{rows[2]} → {columns[1]}"
    assert float(weight) == pytest.approx(weights[2][1], abs=1e-4)


def test_a_word_lights_its_counterparts_by_pointer_and_by_keyboard(playground, page, post):
    playground.translate(TEXT)
    reply = post("translate", text=TEXT, alignment=True)
    assert page.text_content("#output") == reply["text"]
    links = [
        (TEXT[slice(*x["source"])], reply["text"][slice(*x["target"])]) for x in reply["alignment"]
    ]
    of_tom = [target for source, target in links if source == "Tom"]
    first, second = texts(page, "#output .word")[:2]
    assert first in of_tom

    def assert_lit_from_the_output(word):
        assert texts(page, "#output .lit") == [word]
        assert texts(page, "#mirror .lit") == [source for source, target in links if target == word]

    # The mirror lies under the text area, which takes the pointer.
    page.locator("#mirror .word").first.hover(force=True)
    assert (texts(page, "#mirror .lit"), texts(page, "#output .lit")) == (["Tom"], of_tom)
    page.locator("#output .word").nth(1).hover()
    assert_lit_from_the_output(second)
    page.hover("h1")
    assert texts(page, ".word.lit") == []

    page.press("#text", "Home")
    assert (texts(page, "#mirror .lit"), texts(page, "#output .lit")) == (["Tom"], of_tom)
    page.keyboard.press("Tab")
    assert_lit_from_the_output(first)
    page.keyboard.press("ArrowRight")
    assert_lit_from_the_output(second)


def test_an_alternative_replaces_only_its_own_sentence(playground, page, post):
    playground.translate(f"{OTHER} {TEXT}")
    reply = post("translate", text=f"{OTHER} {TEXT}", n_best=4)
    sentence = reply["sentences"][1]
    alternative = sentence["alternatives"][0]["text"]
    page.locator("#output .sentence").nth(1).locator(".word").first.click()
    page.locator("#alternatives button").nth(1).click()
    playground.settle()
    assert page.text_content("#output") == reply["text"][: sentence["target_span"][0]] + alternative
    assert page.input_value("#forced") == alternative
    page.locator("#output .sentence").nth(1).locator(".word").first.hover()
    assert texts(page, "#mirror .lit") == ["Tom"]


def test_heads_and_kinds(playground, page, post, server):
    playground.translate(TEXT)
    reply = post("attention", text=TEXT, kinds=["cross", "encoder", "decoder"])
    source, target = labels(reply["source_tokens"]), labels(reply["target_tokens"])
    model = server.client.get("/v1/models").json()["models"][0]
    assert page.locator("#heads button").count() == model["layers"] * model["heads"]
    marked = {(each["layer"], each["head"]) for each in model["alignment_heads"]}
    assert page.locator("#heads .aligns").count() == len(marked)
    assert_heatmap_shows(page, target, source, reply["aligned"])

    page.get_by_role("button", name="Layer 1, head 0").click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#caption")).to_contain_text("Layer 1, head 1")
    assert_heatmap_shows(page, target, source, reply["cross"][1][1])
    for kind, rows, columns in [
        ("encoder", source, source),
        ("decoder", target, ["<start>", *target[:-1]]),
    ]:
        page.select_option("#kind", kind)
        playground.settle()
        assert_heatmap_shows(page, rows, columns, reply[kind][1][1])
    page.hover("#heatmap .frame", position={"x": 4, "y": 4})
    assert page.text_content("#heatmap .readout") == f"{target[0]} → <start>: 1.0000"


def test_a_forced_translation_is_scored_drawn_and_downloaded(playground, page, post, server):
    playground.translate(TEXT)
    fields = {"text": TEXT, "target": "zh", "translation": "今天下雨了。"}
    reply = post("attention", **fields)
    page.fill("#forced", fields["translation"])
    page.press("#forced", "Enter")
    expect(page.locator("#score")).to_contain_text(f"{reply['score']:.3f}")
    rows, columns = labels(reply["target_tokens"]), labels(reply["source_tokens"])
    assert_heatmap_shows(page, rows, columns, reply["aligned"])

    page.get_by_role("button", name="Layer 1, head 0").click()
    with page.expect_download() as download:
        page.click("#download")
    fields |= {"layers": [1], "heads": [0]}
    served = server.client.post("/v1/attention", json=fields, headers={"Accept": "image/svg+xml"})
    assert download.value.suggested_filename.endswith(".svg")
    assert download.value.path().read_bytes() == served.content


def test_every_model_of_the_pair_is_compared(playground, page, post, server):
    playground.translate(TEXT)
    kinds = {x["name"]: x["attention"] for x in server.client.get("/v1/models").json()["models"]}
    assert texts(page, "#cards h3") == bundled_models()
    for name, card in zip(bundled_models(), page.locator("#cards article").all(), strict=True):
        translation = post("translate", text=TEXT, model=name)["text"]
        assert card.locator(".result").text_content() == translation
        assert card.locator("svg").count() == bool(kinds[name])

    page.select_option("#model", "en-zh-bahdanau")
    playground.wait_for_translation()
    expect(page.locator("#status")).to_contain_text("en-zh-bahdanau")
    assert page.locator("#kind option").count() == page.locator("#heads button").count() == 1


def test_a_model_without_attention_translates_and_says_so(playground, page, post):
    page.select_option("#target", "de")
    playground.translate("one two")
    assert page.text_content("#output") == post("translate", text="one two", target="de")["text"]
    expect(page.locator("#attention-note")).to_contain_text("tiny-seq2seq has no attention")
    for hidden in ("#error", "#maps", "#download"):
        expect(page.locator(hidden)).to_be_hidden()


def test_the_key_is_asked_for_and_stays_out_of_the_curl_command(visit, tmp_path):
    playground = visit(with_key=False)
    page = playground.page
    for key in ("wrong", KEY):
        playground.expect_refusal(401)
        expect(page.locator("#error")).to_contain_text("API key")
        page.fill("#key", key)
        page.press("#key", "Enter")
    playground.wait_for_translation()
    expect(page.locator("#error")).to_be_hidden()

    playground.translate("Tom's book costs $5.")
    page.click("#curl")
    expect(page.locator("#copied")).to_contain_text("clipboard")
    command = page.evaluate("navigator.clipboard.readText()")
    assert KEY not in command
    [reply] = json.loads(run_curl(command, tmp_path, CROSSGAZE_API_KEY=KEY))["translations"]
    assert reply["text"] == page.text_content("#output")


def test_an_error_is_put_in_words_and_goes_when_mended(playground, page):
    page.click("#settings summary")
    page.fill("#beam_size", "99")
    page.press("#beam_size", "Enter")
    playground.expect_refusal(422)
    expect(page.locator("#error")).to_contain_text("beam_size: the limit is 16")
    expect(page.locator("#output")).to_be_empty()
    expect(page.locator("#attention")).to_be_hidden()
    page.fill("#beam_size", "1")
    page.press("#beam_size", "Enter")
    playground.wait_for_translation()
    expect(page.locator("#error")).to_be_hidden()
    expect(page.locator("#heatmap svg")).to_be_visible()
    expect(page.locator("#alternatives")).to_be_empty()


@pytest.mark.parametrize("route", ["translate/stream", "attention"])
def test_a_slow_reply_never_overwrites_a_newer_one(playground, page, post, route):
    reply = post("attention", text=TEXT)
    with playground.slow_reply(route, lambda: page.fill("#text", OTHER)):
        playground.translate(TEXT)
    assert page.text_content("#output") == reply["translation"]
    assert texts(page, "#heatmap text") == labels(reply["target_tokens"] + reply["source_tokens"])
    expect(page.locator(".error:visible")).to_have_count(0)


@pytest.mark.parametrize("text_format", ["text", "html"])
def test_markup_stays_text(playground, page, text_format):
    page.select_option("#format", text_format)
    playground.translate(HOSTILE)
    assert page.text_content("#mirror").strip() == HOSTILE
    assert "<img src=x onerror=" in page.text_content("#compare-note")
    if text_format == "html":
        assert "<img src=x onerror=" in page.text_content("#output")
    page.fill("#forced", HOSTILE)
    page.press("#forced", "Enter")
    playground.settle()
    page.click("#curl")
    assert page.locator("main img, main b").count() == 0
    assert page.title() != "hacked"
    with page.expect_download() as download:
        page.click("#download")
    tags = {each.tag.rpartition("}")[2] for each in ElementTree.parse(download.value.path()).iter()}
    assert "text" in tags
    assert not tags & {"img", "b"}


def test_a_long_sentence_does_not_widen_the_page_on_a_phone(visit):
    playground = visit(width=375)
    page = playground.page
    playground.wait_for_translation()
    page.click("#settings summary")
    playground.translate(LONG)
    page.click("#curl")
    assert page.locator("#heatmap svg").bounding_box()["width"] > 375
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_violation(visit, scheme):
    playground = visit(color_scheme=scheme)
    page = playground.page
    playground.wait_for_translation()
    page.click("#terms summary")
    page.click("#settings summary")
    page.fill("#max_tokens", "5")
    playground.translate(f"{TEXT} {OTHER}")
    page.click("#curl")
    page.locator("#output .word").first.hover()
    expect(page.locator("#warnings li").first).to_be_visible()
    assert playground.serious_violations() == []

    page.fill("#beam_size", "99")
    page.press("#beam_size", "Enter")
    playground.expect_refusal(422)
    assert playground.serious_violations() == []


def test_the_api_reference_renders(visit):
    page = visit("/docs", with_key=False).page
    page.locator('.opblock-summary-path[data-path="/v1/translate"]').click()
    expect(page.locator(".opblock-body")).to_contain_text("Tom chases Jerry.")


def test_confidence_doubts_and_a_memory_match_are_shown(playground, page, post):
    text = "The ambassador postponed the negotiations."
    playground.translate(text)
    reply = post("translate", text=text)
    [sentence] = reply["sentences"]
    assert texts(page, "#confidence b") == [f"{sentence['confidence']:.2f}"]
    doubtful = "".join(reply["text"][slice(*each)] for each in sentence["doubts"])
    assert "".join(texts(page, "#output .doubtful")) == doubtful != ""
    page.click("#remembered summary")
    page.fill("#memory", "Tom has 3 <i>cats</i>.\t汤姆养了3只<i>猫</i>。")
    playground.translate("Tom has 3 <i>cats</i>.")
    assert page.text_content("#output") == "汤姆养了3只<i>猫</i>。"
    assert texts(page, "#confidence b") == ["1.00", "100%"]
    assert texts(page, "#confidence bdi") == ["Tom has 3 <i>cats</i>.", "汤姆养了3只<i>猫</i>。"]
