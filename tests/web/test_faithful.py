"""The page shows what was really translated, and keeps what its user has done."""

import json

import pytest
from playwright.sync_api import expect

from crossgaze.catalog.sources import bundled_models
from tests.support.programs import run_curl
from tests.web.visit import KEY, labels

FIRST, SECOND = "It is raining today.", "Tom likes to read books."


def axes(sentence):
    return labels(sentence["target_tokens"] + sentence["source_tokens"])


def pick_in_second_sentence(playground):
    """Gives the alternative that was picked."""
    page = playground.page
    playground.translate(f"{FIRST} {SECOND}")
    page.select_option("#sentence", "1")
    button = page.locator("#alternatives button").nth(1)
    picked = button.get_attribute("title")
    button.click()
    playground.settle()
    return picked


def test_a_line_break_in_a_sentence_reaches_the_attention_card(playground, page, post):
    text = "We will\npublish the book next year."
    playground.translate(text)
    reply = post("translate", text=text, attention=True)
    [sentence] = reply["sentences"]
    assert "\n" in reply["text"]
    assert page.input_value("#forced") == reply["text"]
    assert playground.texts("#heatmap text") == axes(sentence)
    expect(page.locator("#score")).to_contain_text(f"{sentence['score']:.2f}"[:-1])
    with page.expect_request("**/v1/attention") as exported, page.expect_download():
        page.click("#download")
    assert exported.value.post_data_json["translation"] == reply["text"]


def test_the_cards_follow_the_format_and_the_settings(playground, page, post):
    text = '<p>It is <b>raining. {name} likes</b> <a href="/m">old books</a> very much.</p>'
    page.click("#settings summary")
    page.select_option("#format", "html")
    page.fill("#beam_size", "2")
    page.fill("#max_tokens", "6")
    playground.translate(text)
    page.select_option("#sentence", "1")
    playground.settle()
    options = {"format": "html", "beam_size": 2, "max_tokens": 6, "attention": True}
    shown = playground.texts("#heatmap text")
    assert shown == axes(post("translate", text=text, **options)["sentences"][1])
    assert any(label.startswith("{name} (") for label in shown)
    for name, card in zip(bundled_models(), page.locator("#cards article").all(), strict=True):
        if "seq2seq" in name:
            expect(card).to_contain_text("cannot translate with markup")
            continue
        reply = post("translate", text=text, model=name, **options)
        own = reply["sentences"][1]
        assert card.locator(".result").text_content() == reply["text"][slice(*own["target_span"])]
        assert card.locator("text").all_text_contents() == axes(own)


def test_the_keyboard_copies_the_whole_translation(playground, page):
    picked = pick_in_second_sentence(playground)
    whole = page.text_content("#output")
    assert whole.endswith(picked) and whole != picked
    page.focus("#text")
    for key in ("Tab", "Control+a", "Control+c"):
        page.keyboard.press(key)
    assert playground.clipboard() == whole

    page.evaluate("navigator.clipboard.writeText('')")
    page.get_by_role("button", name="Copy", exact=True).press("Enter")
    expect(page.locator("#copied")).to_contain_text("clipboard")
    assert playground.clipboard() == whole

    page.evaluate("getSelection().empty(); delete Navigator.prototype.clipboard")
    page.click("#copy")
    assert page.evaluate("getSelection().toString()") == whole


def test_curl_prints_little_and_says_where_a_picked_alternative_is(playground, page, tmp_path):
    page.click("#settings summary")
    page.fill("#key", KEY)
    page.press("#key", "Enter")
    picked = pick_in_second_sentence(playground)
    printed = run_curl(playground.copied_by("#curl"), tmp_path, CROSSGAZE_API_KEY=KEY)
    assert len(printed) < 2000
    expect(page.locator("#command-note")).to_contain_text("sentences[1].alternatives[0]")
    [reply] = json.loads(printed)["translations"]
    assert reply["sentences"][1]["alternatives"][0]["text"] == picked


def test_the_format_that_an_example_sets_is_in_sight(playground, page):
    page.get_by_role("button", name="HTML").click()
    expect(page.locator("#format")).to_have_value("html")
    assert page.is_visible("#format")


@pytest.mark.parametrize("typed", ["0", "1e"])
def test_an_invalid_number_in_closed_settings_is_named(playground, page, typed):
    page.click("#settings summary")
    page.locator("#beam_size").press_sequentially(typed)
    page.click("#settings summary")
    page.get_by_role("button", name="Everyday").click()
    expect(page.locator("#error")).to_contain_text("Beam size: ")
    expect(page.locator("#beam_size")).to_be_visible()
    page.fill("#beam_size", "2")
    page.press("#beam_size", "Enter")
    playground.wait_for_translation()
    expect(page.locator("#error")).to_be_hidden()
    expect(page.locator("#settings summary")).to_contain_text("1 changed")


@pytest.mark.parametrize("route", ["translate/stream", "attention"])
def test_an_old_heatmap_is_marked(playground, page, route):
    def opacity():
        return float(page.locator("#maps").evaluate("node => getComputedStyle(node).opacity"))

    with playground.slow_reply(route, lambda: page.fill("#text", SECOND)):
        assert opacity() < 0.5
        expect(page.locator("#attention-note")).to_contain_text("…")
        expect(page.locator("#score")).to_be_empty()
        expect(page.locator("#download")).to_be_disabled()
    assert opacity() == 1
    expect(page.locator("#attention-note")).to_be_empty()


def test_a_keystroke_keeps_the_picks_and_edits_of_other_sentences(playground, page):
    picked, edit = pick_in_second_sentence(playground), "下大雨了！"
    page.select_option("#sentence", "0")
    page.fill("#forced", edit)
    page.press("#forced", "Enter")
    page.select_option("#sentence", "1")
    page.fill("#forced", "还没写完")
    playground.translate(f"I am here. {FIRST} {SECOND}")
    assert playground.texts("#output .sentence")[1:] == [edit, picked]
    assert (page.input_value("#sentence"), page.input_value("#forced")) == ("2", "还没写完")
    expect(page.locator("#status")).to_contain_text("1 sentence edited")

    playground.translate(f"It is snowing today. {SECOND}")
    first, second = playground.texts("#output .sentence")
    assert first != edit and second == picked


def test_a_click_on_a_source_word_chooses_its_sentence(playground, page):
    playground.translate(f"{FIRST} {SECOND}")
    # The mirror lies under the text area, which takes the click.
    page.locator("#mirror .word", has_text="books").click(force=True)
    assert page.input_value("#sentence") == "1"
    assert page.input_value("#forced") == playground.texts("#output .sentence")[1]
    page.keyboard.press("Home")
    assert page.input_value("#sentence") == "0"


def test_one_request_is_out_at_a_time_and_a_busy_server_is_asked_again(playground, page):
    with playground.slow_reply("attention", lambda: page.fill("#text", SECOND)):
        playground.settle()
        assert playground.texts("#cards .result") == ["…"] * len(bundled_models())
    assert "…" not in playground.texts("#cards .result")

    busy = {"status": 429, "headers": {"Retry-After": "0"}}
    page.route("**/v1/translate/stream", lambda route: route.fulfill(**busy), times=1)
    playground.translate(SECOND)
    playground.expect_refusal(429)
    expect(page.locator("#error")).to_be_hidden()
    expect(page.locator("#heatmap")).to_contain_text("Tom")
