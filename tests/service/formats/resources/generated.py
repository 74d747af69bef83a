"""For each resource format, a writer of its own and a reader that is not ours."""

import csv
import io
import json
import plistlib
import re
from html import escape
from xml.etree import ElementTree

import polib
import yaml

_WORDS = [
    "go",
    "stay",
    "red",
    "book",
    "café",
    "it's",
    "a,b",
    "a;b",
    "a:b",
    "x=y",
    "#1",
    "50%",
    '"so"',
    "<3",
    "&",
    "\\",
    "😀",
    "[a]",
    "*",
    "?",
    "!",
    "|",
    "-",
]


def random_text(random):
    words = ["file", *random.choices(_WORDS, k=random.randrange(5))]
    random.shuffle(words)
    return " ".join(words) + random.choice(["", ".", ".\nNext line."])


def random_strings(random):
    """Some keys are nested, where the format can."""
    names = random.sample(["a", "b", "c.d", "c.e", "f.g.h", "f.i", "no", "j"], random.randint(1, 8))
    return {name: random_text(random) for name in names}


def _nested(strings):
    root = {}
    for key, text in strings.items():
        *parents, last = key.split(".")
        node = root
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = text
    return root


def _flat(node, path=()):
    if not isinstance(node, dict):
        return {".".join(path): node}
    return {k: v for key, each in node.items() for k, v in _flat(each, (*path, key)).items()}


def _json(strings, random):
    style = {"indent": random.choice([None, 2, "\t"]), "ensure_ascii": random.random() < 0.5}
    return json.dumps(_nested(strings), **style)


def _yaml(strings, random):
    content = yaml.safe_dump(
        _nested(strings),
        default_style=random.choice([None, None, "'", '"', "|", ">"]),
        default_flow_style=random.choice([False, False, True, None]),
        indent=random.choice([2, 4]),
        width=random.choice([12, 80]),
        allow_unicode=random.random() < 0.5,
        sort_keys=False,
    )
    # PyYAML can double a backslash where it folds a line.
    return content if yaml.safe_load(content) == _nested(strings) else _yaml(strings, random)


def _backslashed(text):
    return re.sub(r"""[\\"']""", r"\\\g<0>", text).replace("\n", "\\n").replace("?", "\\?")


def _unbackslashed(text):
    def meaning(match):
        return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else match[1].replace("n", "\n")

    text = re.sub(r"\\(u\w{4}|.)", meaning, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def _lines(template, comment):
    def write(strings, random):
        return "".join(
            comment * (random.random() < 0.4) + template.format(key, _backslashed(text))
            for key, text in strings.items()
        )

    return write


def _read_lines(pattern, others):
    def read(content):
        assert not re.sub(f"(?m){pattern}|{others}", "", content).strip()
        return {key: _unbackslashed(text) for key, text in re.findall(f"(?m){pattern}", content)}

    return read


def _android(strings, random):
    space = random.choice(["", "\n  ", "\n  <!-- note -->\n  "])
    items = (
        f'{space}<string name="{k}">{escape(_backslashed(v))}</string>' for k, v in strings.items()
    )
    return f"<resources>{''.join(items)}\n</resources>"


def _read_android(content):
    root = ElementTree.fromstring(content)
    assert not any(re.search("['\"]", re.sub(r"\\.", "", each.text)) for each in root)
    return {each.get("name"): _unbackslashed(each.text) for each in root}


def _xliff(strings, random):
    space = random.choice(["", "\n  "])
    units = "".join(
        f'{space}<trans-unit id="{key}">{space}<source>{escape(text)}</source></trans-unit>'
        for key, text in strings.items()
    )
    return f'<xliff><file original="a" source-language="en"><body>{units}</body></file></xliff>'


def _read_xliff(content):
    units = ElementTree.fromstring(content).iter("trans-unit")
    return {each.get("id"): each.findtext("target") for each in units}


def _catalog(strings, random):
    entries = {
        key: {"localizations": {"en": {"stringUnit": {"state": "new", "value": text}}}}
        for key, text in strings.items()
    }
    return json.dumps({"sourceLanguage": "en", "strings": entries}, indent=random.choice([None, 2]))


def _read_catalog(content):
    entries = json.loads(content)["strings"].items()
    return {key: each["localizations"]["de"]["stringUnit"]["value"] for key, each in entries}


def _table(strings, random):
    file = io.StringIO()
    quoting = random.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    csv.writer(file, quoting=quoting).writerows([("id", "text"), *strings.items()])
    return file.getvalue()


def _template(strings, random):
    catalog = polib.POFile(wrapwidth=random.choice([20, 78]))
    catalog.extend(polib.POEntry(msgctxt=key, msgid=text) for key, text in strings.items())
    return str(catalog)


def _elements(template, around):
    def write(strings, random):
        space = random.choice(["", "\n  ", "\n  <!-- note -->\n  "])
        items = (space + template.format(key, escape(text)) for key, text in strings.items())
        return around.format("".join(items))

    return write


def _read_resx(content):
    return {each.get("name"): each.findtext("value") for each in ElementTree.fromstring(content)}


def _read_qt(content):
    return {
        each.findtext("comment"): each.findtext("translation") or each.findtext("source")
        for each in ElementTree.fromstring(content).iter("message")
    }


def _read_stringsdict(content):
    return {key: each[_FORMAT_KEY] for key, each in plistlib.loads(content.encode()).items()}


_FORMAT_KEY = "NSStringLocalizedFormatKey"
RESX = '<data name="{}"><value>{}</value></data>'
QT = '<message><comment>{}</comment><source>{}</source><translation type="unfinished"/></message>'
STRINGSDICT = f"<key>{{}}</key><dict><key>{_FORMAT_KEY}</key><string>{{}}</string></dict>"
FORMATS = {
    ".resx": (_elements(RESX, "<root>{}</root>"), _read_resx),
    ".ts": (_elements(QT, "<TS><context><name>A</name>{}</context></TS>"), _read_qt),
    ".stringsdict": (_elements(STRINGSDICT, "<plist><dict>{}</dict></plist>"), _read_stringsdict),
    ".json": (_json, lambda content: _flat(json.loads(content))),
    ".yml": (_yaml, lambda content: _flat(yaml.safe_load(content))),
    ".xml": (_android, _read_android),
    ".strings": (
        _lines('"{}" = "{}";\n', "\n/* note */\n"),
        _read_lines(r'^"([\w.]+)" = "((?:[^"\\]|\\.)*)";$', r"/\* note \*/"),
    ),
    ".properties": (_lines("{}={}\n", "# note\n"), _read_lines(r"^([\w.]+)=(.*)$", "# note")),
    ".xlf": (_xliff, _read_xliff),
    ".xcstrings": (_catalog, _read_catalog),
    ".csv": (_table, lambda content: dict(list(csv.reader(io.StringIO(content)))[1:])),
    ".po": (_template, lambda content: {e.msgctxt: e.msgstr for e in polib.pofile(content)}),
}
BILINGUAL = (".ts", ".xlf", ".xcstrings", ".po")
