import codecs
import json
import random
import subprocess

import pytest

from crossgaze import CrossgazeError, Translator
from crossgaze.formats.translation_memory.reader import read_pairs
from crossgaze.tm.index import TmIndex
from tests.support.programs import find_program
from tests.support.server import serving
from tests.support.word_by_word import WordByWord

PAIRS = [("Empty", "Leeren"), ("Close <b>all</b> windows", "<b>Alle</b> Fenster schließen")]
TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><tuv xml:lang="de-DE"><seg>Leeren</seg></tuv><tuv xml:lang="en-US"><seg>Empty</seg></tuv>
<tuv xml:lang="fr"><seg>Vider</seg></tuv></tu>
<tu><tuv xml:lang="en-US">
<seg>Close <bpt i="1">&lt;b></bpt>all<ept i="1">&lt;/b></ept> windows</seg></tuv>
<tuv xml:lang="de-DE">
<seg><bpt i="1">&lt;b></bpt>Alle<ept i="1">&lt;/b></ept> Fenster schließen</seg>
</tuv></tu><tu><tuv xml:lang="en-US"><seg>Alone</seg></tuv></tu>
</body></tmx>
"""
XLIFF_1 = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="1"><source>Empty</source><target state="final">Leeren</target></trans-unit>
<trans-unit id="2"><source>Close &lt;b>all&lt;/b> windows</source>
<target>&lt;b>Alle&lt;/b> Fenster schließen</target></trans-unit>
<trans-unit id="3"><source>Draft</source><target state="needs-review-translation">Zug</target>
</trans-unit></body></file></xliff>
"""
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="de"><file id="f">
<unit id="1"><segment><source>Empty</source><target>Leeren</target></segment></unit>
<unit id="2"><originalData><data id="a">&lt;b></data><data id="b">&lt;/b></data></originalData>
<segment><source>Close <pc id="1" dataRefStart="a" dataRefEnd="b">all</pc> windows</source>
<target><pc id="1" dataRefStart="a" dataRefEnd="b">Alle</pc> Fenster schließen</target></segment>
<segment><source>Open</source></segment></unit></file></xliff>
"""
PO = """msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"

msgctxt "button"
msgid "Empty"
msgstr "Leeren"

msgid "Close <b>all</b> windows"
msgstr "<b>Alle</b> Fenster schließen"

#, fuzzy
msgid "Draft"
msgstr "Zug"

#~ msgid "Old"
#~ msgstr "Alt"
"""
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
CSV = "Key,German,English\n" + "".join(f"k,{target},{source}\n" for source, target in PAIRS)
FILES = {"a.tmx": TMX, "a.xlf": XLIFF_1, "a.xliff": XLIFF_2, "a.po": PO, "a.tsv": TSV, "a.csv": CSV}
SAVED = {
    "plain": str.encode,
    "marked": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
}


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def pairs_in(path, *languages):
    return [each[:2] for each in read_pairs(path, *languages)]


OLD, NEW = '="20190101T000000Z"', '="20250101T000000Z"'


def dated(*entries):
    units = "".join(
        f'<tu {of_unit}><tuv xml:lang="en"><seg>Sign in</seg></tuv>'
        f'<tuv xml:lang="de" {of_text}><seg>{text}</seg></tuv></tu>'
        for text, of_unit, of_text in entries
    )
    return f'<tmx version="1.4"><header srclang="en"/><body>{units}</body></tmx>'


def signing_in(*files):
    translator = WordByWord().translator(memory=files)
    return translator.translate("Sign in", source="en", target="de").text


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ((f"changedate{OLD}", ""), (f"changedate{NEW}", "")),
        ((f"creationdate{OLD}", ""), (f"creationdate{NEW}", "")),
        (('creationdate="20200101T000000Z"', ""), (f"creationdate{OLD} changedate{NEW}", "")),
        (('changedate="20260101T000000Z"', f"changedate{OLD}"), ("", f"changedate{NEW}")),
        ((f"changedate{OLD}", ""), (f"changedate{OLD}", f"creationdate{NEW}")),
        ((f"changedate{NEW}", ""), ('changedate="2025-01-01T09:30:00Z"', "")),
        (('changedate="unknown"', ""), (f"changedate{OLD}", "")),
    ],
)
def test_the_newer_entry_wins(tmp_path, older, newer, step):
    entries = [("Einloggen", *older), ("Anmelden", *newer)][::step]
    assert signing_in(written(tmp_path, "a.tmx", dated(*entries))) == "Anmelden"


def test_the_earlier_file_wins_whatever_its_dates(tmp_path):
    first = written(tmp_path, "a.tmx", dated(("Einloggen", f"changedate{OLD}", "")))
    second = written(tmp_path, "b.tmx", dated(("Anmelden", f"changedate{NEW}", "")))
    assert signing_in(first, second) == "Einloggen"


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_its_finished_pairs(tmp_path, name, saved):
    assert pairs_in(written(tmp_path, name, SAVED[saved](FILES[name])), "en", "de") == PAIRS


@pytest.mark.parametrize("order", ["little", "big"])
def test_a_compiled_catalog_gives_the_same(tmp_path, order):
    extra = '\n#, c-format\nmsgid "%<PRIu64> byte"\nmsgid_plural "%<PRIu64> bytes"\n'
    extra += 'msgstr[0] "%<PRIu64> Byte"\nmsgstr[1] "%<PRIu64> Bytes"\n'
    po, mo = written(tmp_path, "a.po", PO + extra), tmp_path / "a.mo"
    subprocess.run([find_program("msgfmt"), f"--endianness={order}", "-o", mo, po], check=True)
    assert sorted(pairs_in(mo)) == sorted(pairs_in(po))
    assert ("%<PRIu64> bytes", "%<PRIu64> Bytes") in pairs_in(mo)


def test_any_two_languages_of_a_tmx_file_make_pairs(tmp_path):
    assert pairs_in(written(tmp_path, "a.tmx", TMX), "fr", "de") == [("Vider", "Leeren")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tmx", TMX.replace("Vider</seg>", "Vider"), r"<seg> is not closed \(line 5,"),
        ("a.tmx", TMX[:-20], r"ends too early \(line 10,"),
        ("a.tmx", TMX.replace("Vider", "&nbsp;"), r"unknown entity &nbsp; \(line 5,"),
        ("a.tmx", '<!DOCTYPE tmx [<!ENTITY a "b">]><tmx/>', r"entity definitions.*\(line 1,"),
        ("a.tmx", XLIFF_1, r"a.tmx: is not TMX: .*\(line 1,"),
        ("a.tmx", "\n\n" + TMX.replace("Vider", "a & b"), r"not allowed here \(line 7,"),
        ("a.tmx", TMX.replace("Vider", "<hi>" * 300), r"more than 256 levels deep \(line 5,"),
        ("a.tmx", TMX.replace("Vider", "a" * 4_000_000), r"over 3000000 bytes \(line \d,"),
        ("a.tmx", TMX.replace("de-DE", "es").replace('"fr"', '"it"'), "no model here translates"),
        ("a.xlf", XLIFF_1.replace("<source>Draft</source>", ""), "line 5: .*no <source>"),
        ("a.po", PO.replace('"Leeren"', '"Leeren'), "line 6"),
        ("a.tsv", TSV + "no tab here\n", "line 3: needs a text and its translation"),
        ("a.tsv", TSV + "a\0\tb\n", "line 3: holds a NUL"),
        ("a.csv", "Key,English\nmenu.open,Open\n", "in one language only"),
        ("a.tsv", "", "no usable translation"),
        ("a.mo", "not a catalog at all, only text", "a.mo"),
        ("a.doc", TSV, "only from .tmx"),
    ],
    ids=lambda each: each[:30],
)
def test_a_bad_file_is_refused_with_its_line(zoo, tmp_path, name, content, cause):
    with pytest.raises(CrossgazeError, match=cause):
        Translator(zoo.bundle("t5"), memory=written(tmp_path, name, content))


def test_the_index_finds_a_like_sentence_among_many():
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefgh", k=4)) for _ in range(300)]
    sentences = [draw.choices(words, k=draw.randint(5, 15)) for _ in range(3000)]
    memory = TmIndex.of((" ".join(each), "x") for each in sentences)
    for entry in range(0, 3000, 30):
        changed = sentences[entry].copy()
        changed[draw.randrange(len(changed))] = "other"
        assert memory.similar_to(" ".join(changed), 0.5)[0][1] == entry


def test_a_file_serves_only_its_own_languages(zoo, tmp_path):
    unnamed = "Open the window\tOuvrez la fenêtre, s'il vous plaît\n"
    files = [written(tmp_path, "a.po", PO), written(tmp_path, "b.tsv", unnamed)]
    with Translator(zoo.bundle("t5"), memory=files, threads=1) as translator:
        for target, expected in {"de": [True, False], "fr": [False, True]}.items():
            results = translator.translate(["Empty", "Open the window"], source="en", target=target)
            assert [bool(each.sentences[0].match) for each in results] == expected


def test_a_file_serves_the_way_back(zoo, tmp_path):
    with Translator(zoo.bundle("m2m100"), memory=written(tmp_path, "a.tmx", TMX)) as translator:
        assert translator.translate("Leeren", source="de", target="en").text == "Empty"


def test_the_command_takes_several_and_the_earlier_wins(zoo, cli, tmp_path):
    files = written(tmp_path, "a.tsv", "Empty\tAusleeren\n"), written(tmp_path, "b.tmx", TMX)
    flags = ["--to", "de", "--model", zoo.bundle("t5"), "--memory", files[0], "--memory", files[1]]
    outcome = cli("translate", "Empty\n\nClose all windows", *flags)
    assert outcome.out == "Ausleeren\n\nAlle Fenster schließen\n"


def test_a_service_uses_a_requests_memory_before_its_own(zoo, tmp_path):
    own = [{"source": "Empty", "target": "Ausleeren"}]
    with serving(
        "--model", zoo.bundle("t5"), "--memory", written(tmp_path, "a.tmx", TMX)
    ) as server:
        post, route = server.client.post, {"source": "en", "target": "de"}
        for memory, expected in ((None, "Leeren"), (own, "Ausleeren")):
            reply = post("/v1/translate", json={"text": "Empty", "memory": memory, **route}).json()
            [sentence] = reply["translations"][0]["sentences"]
            assert sentence["match"] == {"source": "Empty", "target": expected, "similarity": 1}
            form = {"memory": json.dumps(memory), **route}
            upload = {"file": ("a.txt", b"Empty")}
            assert post("/v1/translate/file", data=form, files=upload).text == expected
        refused = post("/v1/translate/file", data={"memory": "a.tmx", **route}, files=upload)
        assert (refused.status_code, "memory: must be JSON" in refused.text) == (422, True)
        assert post("/translate", json={"q": "Empty", **route}).json()["translatedText"] == "Leeren"
