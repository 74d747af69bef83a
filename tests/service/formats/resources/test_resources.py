"""Each resource format's own syntax, with a model whose words are known."""

import json
import re
import subprocess

import pytest
import yaml

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.word_by_word import WordByWord, mirrored, same, swapping, upper
from tests.support.programs import find_program

OUR_NOTES = re.compile(r'\s*(<notes>)?<note \w+="crossgaze">[^<]*</note>(</notes>)?')
ELIDING = swapping({"open": "d'ouvrir", "of": "l'"})


def translated(content, name, change=upper, **fields):
    """Without our notes, which test_remarks.py is about."""
    return OUR_NOTES.sub("", WordByWord(change).text(content, name, **fields))


def value(text, change=upper, **fields):
    return json.loads(translated(json.dumps({"a": text}), "a.json", change, **fields))["a"]


def shown(content, name, **fields):
    model = WordByWord()
    model.file(content, name, **fields)
    return model.shown


def test_only_the_strings_of_json_change():
    content = '// hi\r\n{ "b" :"go",\t"a":[ "caf\\u00e9",1.50 ,null,{},],/* x */"": "" }'
    wanted = '// hi\r\n{ "b" :"GO",\t"a":[ "CAF\\u00c9",1.50 ,null,{},],/* x */"": "" }'
    assert translated(content, "a.json") == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("read <0>the book</0> now", "now <0>book the</0> read"),
        ("read <link>this</link> now", "now <link>this</link> read"),
        ("see $t(a.b, {'c': 1}) now", "now $t(a.b, {'c': 1}) see"),
        ("see @:menu.open now", "now @:menu.open see"),
        ("greet $USER$ now", "now $USER$ greet"),
        ("run <code>ls -l a</code> now", "now <code>ls -l a</code> run"),
        ("no cars | one car", "cars no | car one"),
        ("{0} no cars|]1,Inf] many cars", "{0} cars no|]1,Inf] cars many"),
        ("Go home.<br>Stay here.", "home Go.<br>here Stay."),
        ("<p>go home</p><p>stay here</p>", "<p>home go</p><p>here stay</p>"),
        ("cats &amp; dogs", "dogs &amp; cats"),
        ("cats & <b>dogs</b>", "<b>dogs</b> & cats"),
        ("type &#8203; here", "here &#8203; type"),
        ("read [the book](a.md) now", "now [book the](a.md) read"),
        ("  go home\n", "  home go\n"),
    ],
)
def test_what_libraries_put_in_strings_stays_whole(text, wanted):
    assert value(text, mirrored) == wanted


def test_an_apostrophe_never_quotes_an_icu_argument():
    def elide(words):
        return [("l'", 0), (words[1].strip(), 1)]

    assert value("the {name}", elide) == "l’{name}"
    assert value("can''t open {name}", ELIDING) == "can''t d''ouvrir {name}"
    assert value("open it", ELIDING) == "d'ouvrir it"


def test_unnamed_arguments_are_numbered_only_where_the_platform_can():
    assert translated('"a" = "move %@ to %lld";', "a.strings", mirrored) == (
        '"a" = "%2$lld to %1$@ move";'
    )
    done = WordByWord(mirrored).file('{"a": {"b": "move %s to %d"}}', "a.json")
    assert json.loads(done.content) == {"a": {"b": "%s to %d move"}}
    [(line, code, message)] = done.warnings
    assert (line, code) == (1, "argument_order")
    assert message.startswith("key 'a.b': ")


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("%s sent %d files %n", "%n files %2$d sent %1$s"),
        ("%s on %tF", "%2$tF on %1$s"),
        ("%s at %p", "%s at %p"),
        ("50% of %s are %d", "%s are %d of % 50"),
    ],
)
def test_rare_arguments_are_numbered_or_else_keep_their_order(source, wanted):
    assert translated(f"a={source}", "a.properties", mirrored) == f"a={wanted}"


def test_a_label_that_comes_back_as_gibberish_keeps_its_source():
    done = WordByWord(swapping({"Go": "\ufffd"})).file('["Go"]', "a.json")
    assert done.content == b'["Go"]'
    assert [each.code for each in done.warnings] == ["unknown_characters", "untranslated"]


def test_a_repeated_string_is_translated_once():
    assert shown('{"a": "go", "b": {"c": "go"}, "d": "stay"}', "a.json") == ["go", "stay"]


I18NEXT = '{\n  "n_one": "one file",\n  "n_other": "{{count}} files",\n  "sex_other": "else"\n}'


def test_i18next_plurals_take_the_target_s_forms():
    assert translated(I18NEXT, "a.json", target="ru") == (
        '{\n  "n_one": "{{count}} FILE",\n  "n_few": "{{count}} FILES",\n'
        '  "n_many": "{{count}} FILES",\n  "n_other": "{{count}} FILES",\n  "sex_other": "ELSE"\n}'
    )
    assert shown(I18NEXT, "a.json", target="ru")[:4] == [
        "1 file",
        "23 files",
        "37 files",
        "2.5 files",
    ]
    assert translated(I18NEXT, "a.json", target="ja") == (
        '{\n  "n_other": "{{count}} FILES",\n  "sex_other": "ELSE"\n}'
    )


def test_keys_that_only_look_like_plural_forms_stay():
    content = '{"step_one": "a", "step_two": "b", "step_other": "c", "one": "d", "other": "e"}'
    assert list(json.loads(translated(content, "a.json", target="ja"))) == list(json.loads(content))


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            {"a": {"defaultMessage": "go", "description": "a verb"}},
            {"a": {"defaultMessage": "GO", "description": "a verb"}},
        ),
        ([{"id": "x", "defaultMessage": "go"}], [{"id": "x", "defaultMessage": "GO"}]),
        (
            {"a": {"message": "go", "placeholders": {"b": {"example": "tom"}}}},
            {"a": {"message": "GO", "placeholders": {"b": {"example": "tom"}}}},
        ),
        (
            {"a": {"message": "go", "description": "now"}, "b": "stay"},
            {"a": {"message": "GO", "description": "NOW"}, "b": "STAY"},
        ),
        (
            {"@@locale": "en", "a": "go", "@a": {"description": "a verb"}},
            {"@@locale": "pt_BR", "a": "GO", "@a": {"description": "a verb"}},
        ),
    ],
)
def test_notes_for_translators_are_not_translated(content, wanted):
    assert json.loads(translated(json.dumps(content), "a.arb", target="pt-BR")) == wanted


def test_an_unchanged_choice_keeps_its_bytes_unless_the_target_has_other_forms():
    text = "Got {n,plural,one{# file}other{# files}}"
    assert value(text, same) == text
    assert value(text, same, target="ja") == "{n, plural, other {Got # files}}"


RAILS = """\
# top
en:
  base: &base
    ok: fine   # why
    'no': "not %{name}"
  more:
    <<: *base
    list: [red, 'dark blue']
  on: true
  unit: :day
  date: {order: [year, day]}
  long: >
    first line
    goes on

    second
  verse: |-
    One.
    Two.
  n:
    one: one file
    other: "%{count} files"
"""


def test_yaml_keeps_its_styles_anchors_and_comments():
    assert translated(RAILS, "en.yml", target="no") == (
        RAILS.replace("en:", '"no":')
        .replace("fine", "FINE")
        .replace("not ", "NOT ")
        .replace("red, 'dark blue'", "RED, 'DARK BLUE'")
        .replace("first line\n    goes on", "FIRST LINE GOES ON")
        .replace("second", "SECOND")
        .replace("One.\n    Two.", "ONE.\n    TWO.")
        .replace("one file", "ONE FILE")
        .replace("files", "FILES")
    )
    forms = yaml.safe_load(translated(RAILS, "en.yml", target="ar"))["ar"]["n"]
    assert list(forms) == ["zero", "one", "two", "few", "many", "other"]


@pytest.mark.parametrize("word", ["No", "a: b", "a #b", "- a", "*a", "1.5", "null", "a, b", "'a"])
def test_a_translation_that_yaml_would_misread_is_quoted(word):
    done = translated("a: go\nb: [go]\n", "a.yml", swapping({"go": word}))
    assert yaml.safe_load(done) == {"a": word, "b": [word]}


def test_a_top_key_is_a_language_only_if_it_is_the_source_s():
    assert translated("it:\n  a: go\n", "a.yml") == "it:\n  a: GO\n"


def test_the_language_that_a_file_declares_is_taken():
    model = WordByWord(sources=("en", "fr"))
    assert model.file("fr:\n  a: The table\n", "a.yml", source="auto").source == "fr"


def android(body):
    space = "urn:oasis:names:tc:xliff:document:1.2"
    return f'<resources xmlns:xliff="{space}">\n  {body}\n</resources>\n'


ANDROID = [
    (r"don\'t open", r"don\'t d\'ouvrir"),
    ('"don\'t open"', r'"don\'t d\'ouvrir"'),
    (r"open \"it\"\nNow", r"d\'ouvrir \"it\"\nNow"),
    (r"\@ open", r"\@ d\'ouvrir"),
    ("open\n    <b>it</b>  now", r"d\'ouvrir <b>it</b> now"),
    ("open &lt;b>it&lt;/b> &amp; go", r"d\'ouvrir &lt;b&gt;it&lt;/b&gt; &amp; go"),
    (r"<![CDATA[open <a href=\"x\">it</a>]]>", r"<![CDATA[d\'ouvrir <a href=\"x\">it</a>]]>"),
    ('open <xliff:g id="a">open</xliff:g>', r'd\'ouvrir <xliff:g id="a">open</xliff:g>'),
    (r"open\u0020", r"d\'ouvrir\u0020"),
    ("open 100%% of %1$s", r"d\'ouvrir 100%% l\' %1$s"),
    ("@string/open", "@string/open"),
]


@pytest.mark.parametrize(("source", "wanted"), ANDROID)
def test_android_s_escapes_are_undone_and_redone(source, wanted):
    content = android(f'<string name="a">{source}</string>')
    assert translated(content, "any.xml", ELIDING) == content.replace(source, wanted)
    assert translated(content, "any.xml", same) == content


def test_aapt2_compiles_a_translation(tmp_path):
    strings = (f'<string name="s{at}">{each}</string>' for at, (each, _) in enumerate(ANDROID))
    path = tmp_path / "values-fr" / "strings.xml"
    path.parent.mkdir()
    path.write_text(translated(android("".join(strings)), "a.xml", ELIDING, target="fr"))
    subprocess.run([find_program("aapt2"), "compile", path, "-o", tmp_path], check=True)
    assert list(tmp_path.glob("*.flat"))


def test_android_s_plurals_arrays_and_fixed_strings():
    count = '<xliff:g id="n">%d</xliff:g>'
    content = android(
        '<string name="a" translatable="false">blue</string><color name="c">red</color>\n'
        '  <string-array name="b"><item>small</item><item>@string/a</item></string-array>\n'
        f'  <plurals name="p">\n    <item quantity="one">{count} day</item>\n'
        f'    <item quantity="other">{count} days</item>\n  </plurals>'
    )
    many = f'<item quantity="many">{count} DAYS</item>\n    <item quantity="other">'
    wanted = content.replace("small", "SMALL").replace("days", "DAYS").replace("day", "DAY")
    assert translated(content, "a.xml", target="fr") == wanted.replace(
        '<item quantity="other">', many
    )
    assert shown(content, "a.xml") == ["small", "1 day", "37 days"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_apple_strings_keep_their_keys_and_their_encoding(encoding):
    content = '/* "a" = "b"; */\n"go" = "say \\"caf\\U00e9\\"\\nNow"; // c\nkey=stay;\n"wait";\n'
    wanted = (
        '/* "a" = "b"; */\n"go" = "SAY \\"CAFÉ\\"\\nNOW"; // c\nkey="STAY";\n"wait" = "WAIT";\n'
    )
    done = WordByWord().file(content.encode(encoding), "a.strings")
    assert done.content == wanted.encode(encoding)


def unit(text, state="needs_review"):
    return {"stringUnit": {"state": state, "value": text}}


def xcode(strings):
    catalog = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(catalog, indent=2, separators=(",", " : "), sort_keys=True)


def test_a_string_catalog_gains_the_language_where_it_is_missing():
    def plural(**forms):
        return {"variations": {"plural": {name: unit(each) for name, each in forms.items()}}}

    def files(top, **forms):
        return unit(top) | {"substitutions": {"n": {"argNum": 1, **plural(**forms)}}}

    english = files("got %#@n@", one="%arg file", other="%arg files")
    strings = {
        "Go": {},
        "Name": {"shouldTranslate": False},
        "done": {"localizations": {"fr": unit("fini", "translated")}},
        "files": {"comment": "x", "localizations": {"en": english, "ja": unit("x")}},
        "new": {"localizations": {"fr": unit("", "new")}},
    }
    strings["typed"] = {"localizations": {"fr": unit("saisi", "new")}}
    content = xcode(strings)
    strings["Go"] = {"localizations": {"fr": unit("GO")}}
    strings["new"] = {"localizations": {"fr": unit("NEW")}}
    strings["files"]["localizations"]["fr"] = files(
        "GOT %#@n@", one="%arg FILE", many="%arg FILES", other="%arg FILES"
    )
    assert translated(content, "a.xcstrings", target="fr") == xcode(strings)


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("# open\n! open\nopen\\ it : open\n", "# open\n! open\nopen\\ it : d'ouvrir\n"),
        ("a open \\\n    it\r\nb\r\n", "a d'ouvrir it\r\nb\r\n"),
        ("a=open {0}", "a=d''ouvrir {0}"),
        ("a=can''t open ''{0}''", "a=can''t d''ouvrir ''{0}''"),
        ("a=can't open {0}", "a=can’t d’ouvrir {0}".replace("’", "\\u2019")),
        ("a=open caf\\u00e9 \\ud83d\\ude00", "a=d'ouvrir caf\\u00e9 \\ud83d\\ude00"),
        ("a=open café", "a=d'ouvrir café"),
        (
            "a=open {0,choice,0#no files|1#one file|1<{0} files}",
            "a={0,choice,0#d\\u2019ouvrir no files|1#d\\u2019ouvrir one file"
            "|1<d\\u2019ouvrir {0} files}",
        ),
    ],
)
def test_properties(content, wanted):
    assert translated(content, "a.properties", ELIDING) == wanted
    assert translated(content, "a.properties", same) == content


def test_latin_1_properties_stay_so_and_escape_the_rest():
    done = WordByWord(swapping({"go": "иди"})).file(
        "a=go to the café".encode("latin-1"), "a.properties"
    )
    assert done.content == "a=\\u0438\\u0434\\u0438 to the café".encode("latin-1")


def test_a_choice_format_that_cannot_be_spelt_out_is_warned_of():
    content = "a={0,choice,1#a file|1<files} in {1,choice,1#a box|1<boxes}"
    done = WordByWord().file(content, "a.properties")
    assert done.content.decode() == content.replace(" in ", " IN ")
    assert [each.code for each in done.warnings] == ["untranslated"]


def test_gettext_s_java_format_doubles_apostrophes():
    content = '#, java-format\nmsgid "can\'\'t open {0}"\nmsgstr ""\n'
    assert "msgstr \"can''t d''ouvrir {0}\"" in translated(content, "a.po", ELIDING)


def xliff(units, target=' target-language="de"'):
    return f'<xliff><file source-language="en"{target}><body>{units}</body></file></xliff>'


NEW = '<target state="needs-review-translation">{}</target>'


@pytest.mark.parametrize(
    ("inside", "wanted"),
    [
        (
            "\n <source>go on</source>\n <note>a b</note>",
            "\n <source>go on</source>\n {}\n <note>a b</note>",
        ),
        ('<source>go on</source><target state="new"/>', "<source>go on</source>{}"),
        ('<source>go on</source><target state="new">go on</target>', "<source>go on</source>{}"),
        ("<source><![CDATA[go on]]></source>", "<source><![CDATA[go on]]></source>{}"),
        ('<source>go on</source><target state="new">los</target>', None),
        ('<source>go on</source><target state="final">go on</target>', None),
    ],
)
def test_xliff_1_fills_only_unfinished_targets(inside, wanted):
    content = xliff(f'<trans-unit id="1">{inside}</trans-unit>')
    filled = (wanted or inside).replace("{}", NEW.format("on go"))
    assert translated(content, "a.xml", mirrored) == content.replace(inside, filled)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (
            'read <g id="1">the book</g> to <x id="2"/> now',
            'now <x id="2"/> to <g id="1">book the</g> read',
        ),
        ("read &lt;b&gt;the book&lt;/b&gt; &amp; go", "go &amp; &lt;b&gt;book the&lt;/b&gt; read"),
        (
            'see <x id="START_LINK"/>the book<x id="CLOSE_LINK"/> here now',
            'now here <x id="START_LINK"/>book the<x id="CLOSE_LINK"/> see',
        ),
        ("move %@ to %@", "%2$@ to %1$@ move"),
        ("{n, plural, other {# files}}", "{n, plural, one {files #} other {files #}}"),
    ],
)
def test_xliff_s_inline_codes_move_with_their_words(source, target):
    content = xliff(f'<trans-unit id="1"><source>{source}</source></trans-unit>', "")
    wanted = f'<trans-unit id="1"><source>{source}</source>{NEW.format(target)}</trans-unit>'
    assert translated(content, "a.xlf", mirrored) == xliff(wanted)


def test_xliff_2():
    fixed = (
        '<group translate="no"><unit id="2"><segment><source>a b</source></segment></unit></group>'
    )
    source = '<source>go <pc id="1">home</pc></source>'
    content = '<xliff srcLang="en"{}><file><unit><segment{}>{}</segment></unit>{}</file></xliff>'
    target = '<target><pc id="1">home</pc> go</target>'
    assert translated(content.format("", "", source, fixed), "a.xlf", mirrored) == content.format(
        ' trgLang="de"', ' state="translated"', source + target, fixed
    )


def test_xliff_in_another_language_is_refused_unless_its_targets_are_the_source():
    units = '<trans-unit id="1"><source>a.b</source><target>go on</target></trans-unit>'
    with pytest.raises(InvalidRequestError, match="line 1: is translated into fr, not de"):
        translated(xliff(units, ' target-language="fr"'), "a.xlf")
    wanted = xliff(units.replace("<target>go on</target>", NEW.format("GO ON")))
    assert translated(xliff(units, ' target-language="en"'), "a.xlf") == wanted


@pytest.mark.parametrize("delimiter", ",;\t")
def test_only_the_chosen_columns_of_a_table_change(delimiter):
    content = 'My list\r\nid,Text,note\r\n\r\n"a",go,go\r\nb,"say ""hi""\nNow",x\r\nc,=A1\r\nd\r\n'
    wanted = content.replace("go,go", "GO,go").replace('say ""hi""\nNow', 'SAY ""HI""\nNOW')
    content, wanted = (each.replace(",", delimiter) for each in (content, wanted))
    assert translated(content, "a.csv", columns=["text"]) == wanted


def test_a_table_without_headings_and_a_cell_that_a_spreadsheet_would_run():
    change = swapping({"go": "=1+1", "stay": "a,b"})
    assert translated("go,x\nstay,y\n", "a.csv", change, columns=["1"]) == '\'=1+1,x\n"a,b",y\n'


@pytest.mark.parametrize(
    ("name", "content", "fields", "message"),
    [
        ("a.csv", "id,text\n1,go", {}, "needs the columns to translate; name some of 'id', 'text'"),
        ("a.csv", "id,text\n1,go", {"columns": ["en"]}, "has no column 'en'"),
        ("a.csv", 'id,text\n1,"go', {"columns": ["text"]}, "line 2: a quoted cell is not closed"),
        ("a.json", '{"a": "b"}', {"columns": ["a"]}, "columns: is for tables"),
        ("a.json", '{\n"a": "b"\n"c": 1}', {}, "line 3: malformed JSON: expected a comma or }"),
        ("a.json", '{"a": "\\ud83d"}', {}, "line 1: an escape stands for half of a character"),
        ("a.json", "[" * 5000, {}, "nested more than 100 levels"),
        ("a.json", " \n", {}, "is empty"),
        ("a.yml", "a: b\n c: d: e", {}, "line 2: malformed YAML"),
        ("a.yml", "a: *b", {}, "an alias has no anchor"),
        ("a.yml", "[" * 5000, {}, "nested more than 100 levels"),
        ("a.strings", '"a" = "b";\n"c" = "d"\n', {}, "line 2: expected a comment, or"),
        ("a.properties", "a=b\nc=C:\\users", {}, r"line 2: \\u needs four"),
        ("a.xml", "<resources><string>a</resources>", {}, "<string> is not closed"),
        ("a.xlf", "<a/>", {}, "root element is <a>, not <xliff>"),
        ("a.xcstrings", '{"strings": {"a": 1}}', {}, "not as Xcode writes it"),
        ("a.pdf", "x", {}, "translate the document that it was made from"),
        ("a.txt", "%PDF-1.7", {}, "cannot translate a PDF"),
        ("a.doc", "x", {}, "save it as .docx$"),
        ("a.toml", "x", {}, r"\.epub$"),
        ("a.rst", "x", {}, "or give the format"),
    ],
)
def test_a_refusal_names_the_cause(name, content, fields, message):
    with pytest.raises((InvalidRequestError, UnreadableFileError), match=message):
        translated(content, name, **fields)


def test_a_format_still_overrides_the_suffix_but_is_warned_of():
    done = WordByWord().file("go home\n", "a.csv", format="text")
    assert done.content == b"GO HOME\n"
    assert [each.code for each in done.warnings] == ["structure_mismatch"]
