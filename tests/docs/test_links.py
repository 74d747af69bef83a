from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import PAGES, anchors, links


def broken_links(page):
    for link in links(page):
        url = urlsplit(link)
        if url.scheme or url.netloc:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        has_anchor = url.fragment and target.suffix == ".md"
        if not target.exists() or (has_anchor and unquote(url.fragment) not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert list(broken_links(page)) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# GET `/v1/x`\n\n[a](#get-v1x) [b](page.md#get-v1x) [c](page.md#gone) ![d](gone.png)\n\n"
        '<img src="lost.png">\n',
        encoding="utf-8",
    )
    assert list(broken_links(page)) == ["page.md#gone", "gone.png", "lost.png"]
