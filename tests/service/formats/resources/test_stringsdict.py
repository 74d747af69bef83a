"""Apple's .stringsdict files."""

import plistlib

import pytest

from crossgaze.formats.resources.limits import PART
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.resources.translating import shown, translated
from tests.support.word_by_word import WordByWord, mirrored, same, upper

FORMAT = "NSStringLocalizedFormatKey"


def plist(**entries):
    return plistlib.dumps(entries, sort_keys=False).decode()


def plural(**forms):
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType"}
    return rule | {"NSStringFormatValueTypeKey": "ld", **forms}


def entry(text="%#@n@", **variables):
    return {FORMAT: text, **variables}


def result(source, change=upper, **fields):
    done = translated(plist(a=source), "a.stringsdict", change, **fields)
    return plistlib.loads(done.encode())["a"]


FILES = entry(n=plural(zero="no files", one="one file", other="%ld files"))


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", {"one": "ONE FILE"}),
        ("ja", {}),
        ("ru", {"one": "%ld FILE", "few": "%ld FILES", "many": "%ld FILES"}),
    ],
)
def test_a_plural_gets_the_targets_forms_and_keeps_zero(target, forms):
    wanted = entry(n=plural(zero="NO FILES", **forms, other="%ld FILES"))
    assert translated(plist(a=FILES), "a.stringsdict", target=target) == plist(a=wanted)


def test_each_form_is_shown_with_a_number_that_takes_it():
    texts = shown(plist(a=FILES), "a.stringsdict", target="ru")
    assert texts == ["no files", "1 file", "23 files", "37 files", "2.5 files"]


def test_variables_that_change_places_are_numbered():
    cats, dogs = plural(one="a cat", other="%ld cats"), plural(one="a dog", other="%ld dogs")
    done = result(entry("%#@cats@ chase %#@dogs@", cats=cats, dogs=dogs), mirrored)
    assert done[FORMAT] == "%2$#@dogs@ chase %1$#@cats@"


def test_a_forms_own_arguments_keep_their_order():
    source = plist(a=entry(n=plural(one="%ld by %@", other="%ld from %@")))
    done = WordByWord(mirrored).file(source, "a.stringsdict")
    assert done.content.decode() == source
    assert {each.code for each in done.warnings} == {"argument_order"}


def test_each_form_keeps_its_own_nested_variable():
    def geese(case):
        return entry(
            n=plural(one=case("a goose on ") + "%#@its@", other="%ld" + case(" on ") + "%#@their@"),
            its=plural(one=case("its field"), other=case("its fields")),
            their=plural(one=case("their field"), other=case("their fields")),
        )

    assert result(geese(str)) == geese(str.upper)


def test_width_and_device_rules_keep_their_keys():
    def rules(case):
        widths = {"NSStringVariableWidthRuleType": {"20": case("hi"), "50": case("hello & bye")}}
        files = entry(n=plural(one=case("tap it"), other=case("tap them")))
        devices = {"mac": case("click"), "ipad": widths, "iphone": files}
        return {"NSStringDeviceSpecificRuleType": devices, "version": 2, "list": ["as it is"]}

    assert result(rules(str)) == rules(str.upper)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("count", [1, 4])
def test_a_file_comes_back_as_it_was_saved(encoding, count):
    """A long file is cut into parts, but never between a key and its value."""

    def saved(one):
        entries = {f"k{at}": entry(n=plural(one=one, other="")) for at in range(count)}
        text = plist(**entries).replace("\t<dict>", f"<!--{' ' * (PART // 5)}--><dict>")
        return text.replace("\n", "\r\n").strip().encode(encoding)

    assert WordByWord(same).file(saved("café"), "a.stringsdict").content == saved("café")
    assert WordByWord().file(saved("café"), "a.stringsdict").content == saved("CAFÉ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (plistlib.dumps({"a": FILES}, fmt=plistlib.FMT_BINARY), "binary property list.*plutil"),
        ("<plist><array/></plist>", "must hold one <dict>"),
        ("<plist/>", "must hold one <dict>"),
        ("<plist><dict>\n<key>a</key></dict></plist>", "line 2: a <key> has no value"),
        ("<plist><dict><string>a</string></dict></plist>", "a <string> has no <key>"),
        (f"<plist>{'<dict><key/>' * 30}<true/>{'</dict>' * 30}</plist>", "more than 20 levels"),
    ],
    ids=range(6),
)
def test_a_faulty_file_is_refused(content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        translated(content, "a.stringsdict")
