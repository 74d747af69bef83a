"""The worst shapes of the keyed formats, of tables and of glossaries.

Most hold an emoji, which makes Python take four bytes for each character of a text. Most repeat
their strings, which are then translated once, so that a run can reach its end.
"""

import itertools
from collections.abc import Callable

Builder = Callable[[int], bytes]

_LONG = 99_000  # characters; a string may have 100,000
_SENTENCE = "Open the file {name} in folder ¤."
_SELECT = "{ $n ->\n [one] a file\n *[other] { $n } files\n}"
_ANDROID = '<resources><string name="a">Go 📦</string>', "</resources>"
_XLIFF = '<xliff><file source-language="en" original="📦"><body>', "</body></file></xliff>"
_CATALOG = '{\n  "sourceLanguage" : "en",\n  "strings" : {\n    ', '"📦" : {}}}'
_LANGUAGES = ",".join(
    f'"{a}{b}":{{"stringUnit":{{"state":"translated","value":"Go"}}}}'
    for a, b in itertools.product("efghi", "abcdefgh")
)
_RESX = '<root><data name="a"><value>Go 📦</value></data>', "</root>"
_QT = "<TS><context><name>📦</name>", "</context></TS>"
_PLIST = "<plist><dict><key>a</key><string>Go 📦</string>", "</dict></plist>"
_VARIABLE = (
    "<key>¤</key><dict><key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>"
    "<key>one</key><string>A cat</string><key>other</key><string>%d cats</string></dict>"
)
_LOCKS = ",".join(f'"a{each}"' for each in range(10_000))
_PO = 'msgid "Go 📦"\nmsgstr ""\n'
_CONCEPT = '<langSet xml:lang="en"><tig><term>cat ¤</term></tig></langSet>'
_CONCEPT += _CONCEPT.replace('"en"', '"de"')


def _repeated(start: str, part: str, end: str = "") -> Builder:
    """A ¤ in the part is its number."""

    def build(size: int) -> bytes:
        content, room, own = bytearray(start.encode()), size - len(end.encode()), part.encode()
        if "¤" not in part:
            return bytes(content) + own * ((room - len(content)) // len(own)) + end.encode()
        for number in itertools.count():
            if len(content) + len(numbered := own.replace("¤".encode(), b"%d" % number)) > room:
                break
            content += numbered
        return bytes(content) + end.encode()

    return build


def _glossary(start: str, part: str, end: str = "") -> Builder:
    """At 2 MiB it is just within the limit of the fields beside a file."""
    return lambda size: _repeated(start, part, end)(size - 100)


def _within(ends: tuple[str, str], part: str, start: str = "", end: str = "") -> Builder:
    return _repeated(ends[0] + start, part, end + ends[1])


def _unit(source: str) -> str:
    return f'<trans-unit id="¤"><source>{source}</source></trans-unit>'


SHAPES: dict[str, Builder] = {
    "ordinary.json": _repeated("{\n", f'  "key¤": "{_SENTENCE}",\n', '"z": "📦"}'),
    "numbers.json": _repeated('{"a": "Go 📦", "b": [', "0,", "0]}"),
    "records.json": _repeated('["Go 📦",', '{"id":"a¤","x":1},', "0]"),
    "tiny.json": _repeated('["📦",', '"a",', "0]"),
    "deep.json": _repeated('["Go 📦",', "[" * 99 + '"a"' + "]" * 99 + ",", "0]"),
    "one-value.json": _repeated('{"a": "📦', r"\n", '"}'),
    "comments.json": _repeated('{"a": "Go 📦",', "//\n", '"b": "Go"}'),
    "long-keys.json": _repeated(f'{{"{"📦" * 5000}":' * 50 + "[", '"Go",', "0]" + "}" * 50),
    "plurals.json": _repeated('{"a":"📦",', '"¤_one":"A cat","¤_other":"%d cats",', '"z":0}'),
    "placeholders.json": _repeated('["📦",', f'"Go {"%s " * (_LONG // 3)}",', "0]"),
    "arguments.json": _repeated("[", f'"📦¤{" %s" * 1000}",', "0]"),
    "braces.json": _repeated("[", f'"📦¤{"{a}" * (_LONG // 3)}",', "0]"),
    "tags.json": _repeated("[", f'"📦¤{"<!---->" * (_LONG // 7)}",', "0]"),
    "wordless.json": _repeated("[", f'"📦¤{" 1" * (_LONG // 2)}",', "0]"),
    "one-comment.json": _repeated('{"a": "Go 📦" /*', "*", "/}"),
    "choices.json": _repeated(
        '["📦",', '"' + "{n, plural, one {A} other {B " * 3000 + "}}" * 3000 + '",', "0]"
    ),
    "warnings.json": _repeated(f'{{"{"📦" * 200}":[', '"{n, plural, one {Go}",', "0]}"),
    "ordinary.yml": _repeated("en:\n  z: 📦\n", f"  key¤: {_SENTENCE}\n"),
    "flow.yml": _repeated("[📦,", "a,", "]"),
    "aliases.yml": _repeated("a: &a {b: Go 📦}\n", "k¤: &k¤ {<<: *a}\n"),
    "one-value.yml": _repeated("a: 📦", " a"),
    "comments.yml": _repeated("a: Go 📦\n", "#/*\n", "b: Go\n"),
    "long-key.yml": _repeated(f"? {'📦' * _LONG}\n:\n", "  - a\n"),
    "ordinary.csv": _repeated("id,text\n📦,Go\n", f"¤,{_SENTENCE}\n"),
    "wide-empty.csv": _repeated(f"id,text{',c' * 38}\n📦,Go\n", f"¤,Go{',' * 38}\n"),
    "quoted.csv": _repeated("id,text\n📦,Go\n", '"",' * 9999 + '""\n'),
    "one-row.csv": _repeated("id,text\n📦,Go", ","),
    "one-cell.csv": _repeated('id,text\n📦,"', '""', '"'),
    "tiny.tsv": _repeated("text\n📦\n", "a\n"),
    "ordinary.properties": _repeated("z=📦\n", f"key¤={_SENTENCE}\n"),
    "tiny.properties": _repeated("z=📦\n", "a=b\n"),
    "blank.properties": _repeated("z=Go 📦\n", "\r", "a=Go"),
    "escapes.properties": _repeated("z=📦\n", "a=" + "\\u00e9" * _LONG + "\n"),
    "ordinary.ftl": _repeated("z = 📦\n", "key¤ = Open the file { $name }.\n    .key = o\n"),
    "tiny.ftl": _repeated("z=📦\n", "a=b\n"),
    "blank.ftl": _repeated("z=Go 📦\n", "\n", "a=Go"),
    "plurals.ftl": _repeated("z=📦\n", f"key¤ = {_SELECT} and {_SELECT.replace('$n', '$m')}\n"),
    "selects.ftl": _repeated("z=📦\n", f"a={_SELECT * 1500}\n"),
    "placeables.ftl": _repeated("z=📦\n", "a=Go" + "{1}" * 30_000 + "\n"),
    "attributes.ftl": _repeated("z=📦\na=", "\n .b¤=c"),
    "tiny.strings": _repeated('z="📦";', "a;"),
    "comments.strings": _repeated('z="Go 📦";', "/**/", "a=Go;"),
    "ordinary.xcstrings": _within(_CATALOG, f'"{_SENTENCE}" : {{\n\n    }},\n    '),
    "languages.xcstrings": _within(_CATALOG, f'"Go ¤":{{"localizations":{{{_LANGUAGES}}}}},'),
    "tiny.xcstrings": _within(_CATALOG, '"¤":{},'),
    "one-entry.xcstrings": _within(_CATALOG, '"l¤":{},', '"a":{"localizations":{', '"z":{}}},'),
    "ordinary-android.xml": _within(_ANDROID, f'<string name="key¤">{_SENTENCE}</string>\n'),
    "empty-android.xml": _within(_ANDROID, "<a/>"),
    "array-android.xml": _within(_ANDROID, "<item>a</item>", "<array>", "</array>"),
    "tags-android.xml": _within(_ANDROID, "<b/>", "<string>", "</string>"),
    "attributes-android.xml": _within(_ANDROID, ' a¤=""', "<string", "/>"),
    "ordinary.xlf": _within(_XLIFF, _unit(_SENTENCE) + "\n"),
    "tiny.xlf": _within(_XLIFF, _unit("Go")),
    "deep.xlf": _within(_XLIFF, _unit("Go"), "<group>" * 95, "</group>" * 95),
    "codes.xlf": _within(_XLIFF, _unit("Go <x/>" * 9000)),
    "indented.xlf": _within(_XLIFF, _unit("Go").replace("<source", " " * 900_000 + "<source")),
    "segments.xlf": _within(
        _XLIFF, f"<unit>{' ' * 800_000}{'<segment><source>Go</source></segment>' * 4999}</unit>"
    ),
    "ordinary.resx": _within(_RESX, f'<data name="key¤"><value>{_SENTENCE}</value></data>\n'),
    "tiny.resx": _within(_RESX, '<data name="¤">Go</data>'),
    "picture.resx": _within(
        _RESX, "AAAA", '<data name="b" mimetype="a"><value>', "</value></data>"
    ),
    "locks.resx": _within(
        _RESX, f'<data name="¤"><value>Go a¤</value><comment>{{Locked={_LOCKS}}}</comment></data>'
    ),
    "ordinary.ts": _within(_QT, f"<message><source>{_SENTENCE}</source></message>\n"),
    "numerus.ts": _within(_QT, '<message numerus="yes"><source>%n cat(s)</source></message>'),
    "contexts.ts": _within(_QT, "</context><context><name>¤</name>"),
    "bytes.ts": _within(
        _QT, "<message><source>Go" + '<byte value="7"/>' * 9000 + "</source></message>"
    ),
    "ordinary.stringsdict": _within(_PLIST, f"<key>key¤</key><dict>{_VARIABLE}</dict>\n"),
    "one-entry.stringsdict": _within(_PLIST, _VARIABLE, "<key>b</key><dict>", "</dict>"),
    "keys.stringsdict": _within(_PLIST, "<key/>"),
    "tiny.po": _repeated(_PO, 'msgid"a"\nmsgstr""\n'),
    "blank.po": _repeated(_PO, "\r"),
    "comments.po": _repeated(_PO, "# crossgaze: a\n", _PO),
    "one-line.po": _repeated(_PO + "# ", "a", "\n" + _PO),
    "many-lines.po": _repeated(_PO, 'msgid "a"\nmsgstr ""\n' + '"📦"\n' * 140_000),
    "placeholders.po": _repeated(
        _PO,
        f'#, c-format\nmsgid "{"%d " * (_LONG // 3)}a"\nmsgid_plural "{"%d " * (_LONG // 3)}b"\n'
        'msgstr[0] ""\n',
    ),
    "glossary-tiny.csv": _glossary("📦,a\n", "¤,a\n"),
    "glossary-blank.csv": _glossary("📦,a\n", "a\n"),
    "glossary-wide.csv": _glossary("📦,a", ",en"),
    "glossary-concepts.tbx": _glossary("<tbx>📦", f"<termEntry>{_CONCEPT}</termEntry>", "</tbx>"),
    "glossary-nested.tbx": _glossary(
        "<tbx>" + "<termEntry>" * 80 + '<langSet xml:lang="en">' * 80 + "<tig>" * 80,
        "<term>a</term>",
        "</tig>" * 80 + "</langSet>" * 80 + "</termEntry>" * 80 + "</tbx>",
    ),
    "glossary-namespace.tbx": _glossary(f'<tbx xmlns="{"a" * 900_000}">', "<a¤/>", "</tbx>"),
}
