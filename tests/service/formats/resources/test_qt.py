"""Qt Linguist's .ts files."""

from html import escape
from xml.etree import ElementTree

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources.limits import PART
from crossgaze.formats.resources.qt.languages import numerus_forms
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.resources.translating import shown, translated
from tests.support.word_by_word import WordByWord, mirrored, same, swapping, upper

EMPTY = '<translation type="unfinished"></translation>'


def ts(*messages, language="de", context="Main"):
    own = f' language="{language}"' if language else ""
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE TS>\n<TS version="2.1"{own}>\n'
    return f"{head}<context>\n    <name>{context}</name>\n{''.join(messages)}</context>\n</TS>\n"


def message(source, translation=EMPTY, *others, attributes=""):
    lines = filter(None, [f"<source>{source}</source>", *others, translation])
    inner = "".join(f"        {each}\n" for each in lines)
    return f"    <message{attributes}>\n{inner}    </message>\n"


def draft(text, state="unfinished"):
    return f'<translation type="{state}">{text}</translation>'


def finished(text):
    return f"<translation>{text}</translation>"


def numerus(source, *forms, state=draft):
    inner = "".join(f"\n            <numerusform>{each}</numerusform>" for each in forms)
    return message(source, state(f"{inner}\n        "), attributes=' numerus="yes"')


def value(text, change=upper):
    done = translated(ts(message(escape(text))), "a.ts", change)
    return ElementTree.fromstring(done).findtext(".//translation")


def test_only_missing_translations_are_filled():
    others = [
        message("stay", finished("bleib")),
        message("run", finished("")),
        message("wait", draft("warte")),
        message("old", draft("", "vanished")),
        message("older", draft("alt", "obsolete")),
        message(""),
    ]
    notes = '<location filename="a.cpp" line="+3"/>', "<comment>a verb</comment>"
    content = ts(
        message("go", EMPTY, *notes),
        message("go", '<translation type="unfinished"/>'),
        *others,
        message("it&apos;s late", ""),
    )
    assert translated(content, "a.ts") == ts(
        message("go", draft("GO"), *notes),
        message("go", draft("GO")),
        *others,
        message("it&apos;s late", draft("IT&apos;S LATE")),
    )


@pytest.mark.parametrize(
    ("before", "target", "after"),
    [
        ("", "de", "de"),
        ("en_US", "pt-BR", "pt_BR"),
        ("pt_PT", "pt-BR", "pt_BR"),
        ("de_AT", "de", "de_AT"),
        ("zh_TW", "zh-Hans", "zh_CN"),
    ],
)
def test_the_file_names_its_language_as_qt_does(before, target, after):
    done = translated(ts(message("go"), language=before), "a.ts", target=target)
    assert done == ts(message("go", draft("GO")), language=after)


@pytest.mark.parametrize(
    ("language", "samples"),
    [
        *((each, [37]) for each in ("ja", "tr", "hu", "fa", "ceb")),
        *((each, [1, 37]) for each in ("fr", "es", "he", "pt-BR", "no", "tl", "de-AT")),
        ("lv", [1, 37, 0]),
        ("ru", [1, 23, 37]),
        ("cs", [1, 2, 37]),
        ("ro", [1, 13, 37]),
        ("ga", [1, 2, 37]),
        ("cy", [0, 1, 2, 6, 37]),
        ("ar", [0, 1, 2, 3, 37, 100]),
    ],
)
def test_the_forms_are_qts_own_in_number_and_order(language, samples):
    forms = numerus_forms(language)
    assert [forms.samples[at] for at in range(forms.count)] == samples


def test_each_form_is_translated_with_a_number_that_takes_it():
    source = "%1 has %Ln entry(s)"
    content = ts(numerus(source, "", ""), language="")
    assert shown(content, "a.ts", target="ru") == [
        "X1 has 1 entry",
        "X1 has 23 entries",
        "X1 has 37 entries",
    ]
    forms = "%1 HAS %Ln ENTRY", "%1 HAS %Ln ENTRIES", "%1 HAS %Ln ENTRIES"
    assert translated(content, "a.ts", target="ru") == ts(numerus(source, *forms), language="ru")
    assert translated(content, "a.ts", same, target="ja") == ts(
        numerus(source, source), language="ja"
    )


def test_translations_in_the_source_language_are_the_text_to_translate():
    def file(case, state, language):
        return ts(
            numerus("%n child", case("%n child"), case("%n children"), state=state),
            message("", state(case("open it")), attributes=' id="open"'),
            message("ok", state("OK")),
            language=language,
        ).replace("%N", "%n")

    assert translated(file(str, finished, "en"), "a.ts") == file(str.upper, draft, "de")


def test_a_template_has_no_finished_messages():
    done = translated(ts(message("go", "<translation/>"), language=""), "a.ts")
    assert done == ts(message("go", draft("GO")))


def test_a_file_in_a_third_language_is_refused():
    with pytest.raises(InvalidRequestError, match="line 6: is translated into fr, not de"):
        translated(ts(message("go", finished("va")), language="fr"), "a.ts")


PAGE = """<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.0//EN" "strict.dtd">
<html><head><style type="text/css">
p, li {{ white-space: pre-wrap; }}
</style></head><body style=" font-family:'Sans';">
<p>{} <span style=" font-weight:600;">%1</span></p><p>{}</p></body></html>"""


@pytest.mark.parametrize(
    ("text", "change", "wanted"),
    [
        ("%1 follows %L2", mirrored, "%L2 follows %1"),
        ("%10 is %2% done", upper, "%10 IS %2% DONE"),
        ("wait %1s for %name%", upper, "WAIT %1S FOR %name%"),
        ("open %1", swapping({"open": "100 %"}), "100 % %1"),
        ("saved %s files", upper, "SAVED %s FILES"),
        ("&Open %1", swapping({"Open": "Los"}), "L&os %1"),
        ("<b>&Name</b> here", upper, "<b>&NAME</b> HERE"),
        ("Find && &replace", upper, "FIND && &REPLACE"),
        ('see <a href="%1">this</a> now', upper, 'SEE <a href="%1">THIS</a> NOW'),
        (PAGE.format("open", "go &amp; see"), upper, PAGE.format("OPEN", "GO &amp; SEE")),
        ("Images (*.png *.xpm);;All files (*)", upper, "IMAGES (*.png *.xpm);;ALL FILES (*)"),
    ],
)
def test_the_syntax_within_a_string_is_kept(text, change, wanted):
    assert value(text, change) == wanted


@pytest.mark.parametrize(
    "text",
    ["Tab&le(s)", "&Table(s) as a file", "copy the &1st line", f"the pass&word{' of it' * 20}"],
)
def test_any_accelerator_is_kept_from_the_model_and_put_back(text):
    assert "&" not in "".join(shown(ts(message(escape(text))), "a.ts"))
    done = value(text)
    assert done.replace("&", "").lower() == text.replace("&", "").lower()
    assert done.partition("&")[2][0] == text.partition("&")[2][0].upper()


def test_a_byte_stays_a_byte():
    source = 'ring <byte value="7"/> now'
    wanted = message(source, draft('RING <byte value="x7"/> NOW'))
    assert translated(ts(message(source)), "a.ts") == ts(wanted)


def test_each_length_variant_is_translated_alone():
    def variants(*texts):
        inner = "".join(f"\n            <lengthvariant>{each}</lengthvariant>" for each in texts)
        return f'<translation type="unfinished" variants="yes">{inner}\n        </translation>'

    source, kept = "open the file&#x9c;open", message("close", variants("schließen", "zu"))
    content = ts(message(source), message("go", variants("", "")), kept)
    assert shown(content, "a.ts") == ["open the file", "open", "go"]
    assert translated(content, "a.ts") == ts(
        message(source, variants("OPEN THE FILE", "OPEN")), message("go", draft("GO")), kept
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_long_file_keeps_its_encoding_and_its_line_ends(encoding):
    def saved(translation, language):
        own = message("a café\nis open", translation)
        content = ts(own, f"{' ' * PART}\n", own, language=language)
        return content.replace("\n", "\r\n").strip().encode(encoding)

    done = WordByWord().file(saved(EMPTY, ""), "a.ts")
    assert done.content == saved(draft("A CAFÉ\nIS OPEN"), "de")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"export const open = (all: Array<TS>) => 'Open it';", "TypeScript"),
        ('/// <reference path="a.ts"/>'.encode("utf-16"), "TypeScript"),
        (b"G@\x11\x10".ljust(188, b"\xff") * 3, "an MPEG video"),
        (b"<tileset/>", "some other XML"),
    ],
)
def test_another_ts_file_is_not_taken_for_qts(content, cause):
    with pytest.raises(InvalidRequestError, match=f"a.ts: seems to be {cause}; .* Qt Linguist's"):
        translated(content, "a.ts")


def test_typescript_can_be_read_as_text_on_request():
    assert translated("go on", "a.ts", format="text") == "GO ON"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (message("go <b>on</b>"), "line 7: a <source> holds a <b>, which Qt cannot read"),
        ("<message/>", "line 6: a <message> has no <source>"),
    ],
)
def test_a_faulty_file_is_refused(content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        translated(ts(content), "a.ts")


@pytest.mark.parametrize("source", ["QT_LAYOUT_DIRECTION", "LTR"])
def test_the_layout_direction_follows_the_language(source):
    file = f"<TS><context><name>A</name><message><source>{source}</source></message></context></TS>"
    assert ">RTL</translation>" in WordByWord().text(file, "a.ts", target="ar")
    assert f">{source}</translation>" in WordByWord().text(file, "a.ts", target="de")
