"""Languages, glossaries, links, summaries and files on the page."""

import pytest
from playwright.sync_api import expect

from tests.web.visit import KEY

TEXT = "Tom likes to read books."
MARKUP = "<img src=x>"
SUBTITLES = f"1\n00:00:01,000 --> 00:00:01,200\n{TEXT}\n"
_DROP = """([name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([content], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def refusal(status, code, message):
    return lambda route: route.fulfill(
        status=status, json={"error": {"code": code, "message": message}}
    )


def downloaded(page):
    with page.expect_download() as download:
        page.locator("#jobs").get_by_role("button", name="Download").click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_a_way_through_english(playground, page, post):
    page.select_option("#source", "de")
    page.select_option("#target", "zh")
    playground.translate("one two")
    reply = post("translate", text="one two", source="de")
    assert page.text_content("#output") == reply["text"] != ""
    assert playground.texts("#model option") == ["Through English"]
    expect(page.locator("#status")).to_contain_text("through English, by tiny-de-en and en-zh")
    expect(page.locator("#attention-note")).to_contain_text("went through English")
    for hidden in ("#error", "#maps", "#compare"):
        expect(page.locator(hidden)).to_be_hidden()


def test_a_swap_translates_back_or_says_why_not(playground, page):
    page.click("#swap")
    expect(page.locator("#error")).to_contain_text("from Chinese to English")
    page.select_option("#target", "de")
    playground.translate("one two")
    german = page.text_content("#output")
    with page.expect_request("**/v1/translate/stream") as asked:
        page.click("#swap")
    playground.wait_for_translation()
    assert [page.input_value(f"#{x}") for x in ("source", "target", "text")] == ["de", "en", german]
    sent = asked.value.post_data_json
    assert (sent["text"], sent["model"]) == (german, "tiny-de-en")
    expect(page.locator("#error")).to_be_hidden()


def test_a_typed_glossary_is_used_and_its_faulty_line_is_named(playground, page):
    page.click("#terms summary")
    page.fill("#glossary", "books = 杂志\n\nTom")
    expect(page.locator("#error")).to_contain_text("Glossary, line 3")
    page.fill("#glossary", "books = 杂志\nTom\t玛丽")
    playground.translate(TEXT)
    for shown in (page.text_content("#output"), "".join(playground.texts("#heatmap text"))):
        assert "杂志" in shown and "玛丽" in shown
    expect(page.locator("#terms summary")).to_have_text("Glossary (2 terms)")


def test_a_link_restores_the_state_and_holds_no_key(playground, page, visit):
    text = f"{TEXT}\n\n50% & #1 + {MARKUP} 🎉"
    for panel in ("#terms", "#settings"):
        page.click(f"{panel} summary")
    typed = {"#glossary": "books = 杂志", "#beam_size": "2", "#text": text}
    for field, value in (typed | {"#key": KEY}).items():
        page.fill(field, value)
    page.select_option("#model", "en-zh-luong")
    page.select_option("#format", "markdown")
    playground.wait_for_translation()
    page.fill("#forced", "我改的。")
    page.press("#forced", "Enter")
    expect(page.locator("#output")).to_contain_text("我改的。")
    address = playground.copied_by("#share")
    home, _, fragment = address.partition("#")
    assert KEY not in address and home == page.url

    other = visit(f"/#{fragment}&key=planted")
    other.wait_for_translation()
    restored = typed | {"#model": "en-zh-luong", "#format": "markdown", "#key": ""}
    assert {field: other.page.input_value(field) for field in restored} == restored
    assert other.page.text_content("#output") == page.text_content("#output")
    expect(other.page.locator("#status")).to_contain_text("1 sentence edited")

    other.page.goto(f"{home}#text=Hello.&target=tlh")
    expect(other.page.locator("#error")).to_contain_text("not on offer here: target “tlh”")
    expect(other.page.locator("#text")).to_have_value("Hello.")


def test_a_summary_lights_its_sources(visit, server):
    models = server.client.get("/v1/models").json()
    models["models"][0]["summarizes"] = True
    sources = [[{"span": [11, 24], "weight": 0.7}, {"span": [0, 10], "weight": 0.2}]]
    sources += [[{"span": [25, 30], "weight": 0.9}]]
    sentences = [
        {"target_span": span, "sources": own}
        for span, own in zip([[0, 6], [7, 18]], sources, strict=True)
    ]
    summary = {"text": f"Hides. {MARKUP}", "model": "m", "warnings": [], "sentences": sentences}
    routes = {
        "**/v1/models": lambda route: route.fulfill(json=models),
        "**/v1/summarize": lambda route: route.fulfill(json={"summaries": [summary]}),
    }
    playground = visit("/#text=Tom+hunts.+Jerry+🎉+ran.+Fine.", routes=routes)
    page = playground.page
    page.get_by_role("radio", name="Summary").check()
    expect(page.locator("#summary")).to_have_text(summary["text"])
    assert playground.texts("#mirror .lit") == ["Tom hunts.", "Jerry 🎉 ran."]
    expect(page.locator("#sources")).to_contain_text("“Jerry 🎉 ran.” (70%)")
    page.focus("#text")
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert playground.texts(".lit") == ["Fine.", MARKUP]
    assert playground.copied_by("#copy") == summary["text"]
    assert playground.serious_violations() == []
    page.fill("#text", "Another text.")
    assert playground.texts("#mirror .lit") == []
    expect(page.locator("#status")).to_contain_text("press Summarise")


@pytest.mark.parametrize("has_store", [True, False])
def test_a_dropped_file_is_translated_with_its_warnings(playground, page, server, has_store):
    if not has_store:
        page.route("**/v1/documents", refusal(503, "store_unavailable", "no database"))
    page.click("#terms summary")
    page.fill("#glossary", "books = 杂志")
    page.evaluate(_DROP, ["Tür.srt", SUBTITLES])
    fields = {"source": "en", "target": "zh", "glossary": '{"books": "杂志"}'}
    served = server.client.post(
        "/v1/translate/file", data=fields, files={"file": ("a.srt", SUBTITLES)}
    )
    assert downloaded(page) == ("Tür.zh.srt", served.content)
    assert "杂志" in served.text
    expect(page.locator("#jobs .warnings li").first).to_contain_text("Line ")
    expect(page.locator("#file-types")).to_contain_text(".docx")
    if not has_store:
        playground.expect_refusal(503)


def test_a_job_shows_its_progress_outlasts_an_outage_and_can_be_cancelled(visit):
    job = {"id": "j1", "name": "a.zh.txt", "status": "translating", "progress": 0.4}
    playground = visit("/#mode=file&target=zh", width=375)
    page = playground.page
    playground.wait_for_translation()
    page.route(
        "**/v1/documents", lambda route: route.fulfill(status=202, json=job | {"progress": 0})
    )
    page.route("**/v1/documents/j1", lambda route: route.fulfill(json=job))
    page.route("**/v1/documents/j1", refusal(503, "store_unavailable", "down"), times=1)
    file = {"name": f"{MARKUP}{'long' * 20}.txt", "mimeType": "text/plain", "buffer": b"Hello."}
    page.set_input_files("#file", file)
    expect(page.locator("#jobs progress")).to_have_attribute("value", "0.4")
    playground.expect_refusal(503)
    assert playground.serious_violations() == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    with page.expect_request(lambda each: each.method == "DELETE" and each.url.endswith("/j1")):
        page.get_by_role("button", name="Cancel").press("Enter")
    expect(page.locator("#jobs li")).to_have_count(0)

    job |= {"status": "error", "error": {"code": "unreadable_file", "message": MARKUP}}
    page.set_input_files("#file", file)
    expect(page.locator("#jobs .error")).to_contain_text(MARKUP)
    page.route("**/v1/documents", refusal(413, "over_limit", "it is too big"))
    page.click("#run")
    expect(page.locator("#jobs .error").first).to_contain_text("it is too big")
    playground.expect_refusal(413)
    assert page.locator("main img").count() == 0
