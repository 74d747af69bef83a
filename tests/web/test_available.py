"""The playground before models that are not fetched yet, and before many languages."""

from playwright.sync_api import expect

from tests.support.server import serving


def values(page, select):
    return page.locator(f"#{select} option").evaluate_all("all => all.map((each) => each.value)")


def test_it_lists_what_is_available_and_shows_a_model_loading(hub, registry, visit):
    hub.faults["Helsinki-NLP/opus-mt-en-af"] = "stalled"
    with serving("--languages", "all", "--threads", 1) as server:
        opened = visit(at=server)
        page = opened.page
        opened.wait_for_translation()
        first = page.input_value("#target")
        assert len(values(page, "source")) > 40 and len(values(page, "target")) > 40
        assert len(registry.asked) == 3 and first != "af"  # the list, a vocabulary and a model
        page.select_option("#target", "af")
        expect(page.locator("#status")).to_contain_text("Loading opus-mt-en-af")
        hub.resumed.set()
        opened.wait_for_translation()
        expect(page.locator("#status")).to_contain_text("by opus-mt-en-af")
        expect(page.locator("#heads button")).to_have_count(2 * 4)
        assert len(hub.downloads) == 1


def test_a_many_to_many_model_offers_any_two_of_its_languages_and_a_search(zoo, visit):
    with serving("--model", zoo.bundle("nllb"), "--threads", 1) as server:
        opened = visit(at=server)
        page = opened.page
        opened.wait_for_translation()
        page.select_option("#source", "de")
        page.select_option("#target", "ja")
        opened.wait_for_translation()
        assert len(values(page, "target")) > 190 and "de" not in values(page, "target")
        assert values(page, "model") == ["nllb"]
        expect(page.locator("#status")).to_contain_text("From German, by nllb")
        expect(page.locator("#heatmap")).to_contain_text("deu_Latn")

        for query, code in [("ukr", "uk"), ("francais", "fr"), ("it", "it")]:
            page.get_by_role("button", name="Search the languages to translate to").press("Enter")
            page.keyboard.type(query)
            page.keyboard.press("Enter")
            expect(page.locator("#target")).to_have_value(code)
            expect(page.locator("#target")).to_be_focused()
        opened.wait_for_translation()
        expect(page.locator("#output")).to_have_attribute("lang", "it")
        page.click("#find-source")
        page.keyboard.type("swe")
        assert opened.serious_violations() == []
        page.keyboard.type("zzz")
        expect(page.locator("#language-count")).to_contain_text("No language")
        page.keyboard.press("Escape")
        expect(page.locator("#source")).to_have_value("de")
