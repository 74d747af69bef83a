"""The reviewer's report, opened from its file in Chromium."""

import pytest

# The backticks keep it inside its sentence, which a block's tag would end.
HOSTILE = "`</dd><script>alert(1)</script><img src=x onerror=alert(1)>`"


@pytest.mark.parametrize("as_file", [True, False])
def test_the_doubtful_come_first_and_text_stays_text(
    browser, t5_small_bundle, cli, tmp_path, as_file
):
    text = f"Empty {HOSTILE}\n\nUnstash the dangling blobs {HOSTILE}\n"
    source, memory, report = (tmp_path / each for each in ("<img>.txt", "m.tsv", "report.html"))
    source.write_text(text)
    memory.write_text(f"Empty {HOSTILE}\tLeeren {HOSTILE}\n")
    flags = ["--from", "en", "--to", "de", "--model", t5_small_bundle, "--memory", memory]
    given = ["--input", source] if as_file else [text]
    assert cli("translate", *given, *flags, "--report", report).status == 0
    with browser.new_page() as page:
        page.goto(report.as_uri())
        assert page.locator("script, img, link").count() == 0
        doubtful, reused = page.locator("article").all()
        assert (
            doubtful.locator("dd").first.text_content() == f"Unstash the dangling blobs {HOSTILE}"
        )
        assert doubtful.locator("mark").count()
        assert (
            reused.locator("dd").all_text_contents()
            == [f"Empty {HOSTILE}", f"Leeren {HOSTILE}"] * 2
        )
        page.click("label[for=matched]")
        assert (doubtful.is_visible(), reused.is_visible()) == (False, True)
