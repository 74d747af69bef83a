"""The same keys and values in each resource format."""

import json
from xml.sax.saxutils import escape

VALUES = {
    "date": "MMM d, yyyy",
    "label": "bold",
    "font_style": "bold",
    "flag": "true",
    "quit": "<Control>q",
    "save": "Save",
}
LEFT = {"date": "date pattern", "font_style": "style name", "flag": "boolean"}
LEFT |= {"quit": "keyboard shortcut"}


def _lines(line, before="", after="", spell=str):
    return before + "".join(line.format(a, spell(b)) + "\n" for a, b in VALUES.items()) + after


_CATALOG = {
    key: {"localizations": {"en": {"stringUnit": {"state": "new", "value": value}}}}
    for key, value in VALUES.items()
}
FILES = {
    "json": json.dumps(VALUES, indent=1),
    "arb": json.dumps(VALUES, indent=1),
    "yml": _lines('{}: "{}"'),
    "properties": _lines("{}={}"),
    "strings": _lines('"{}" = "{}";'),
    "xcstrings": json.dumps({"sourceLanguage": "en", "strings": _CATALOG}, indent=1),
    "xml": _lines('<string name="{}">{}</string>', "<resources>\n", "</resources>\n", escape),
    "csv": _lines('{},"{}"', "id,color\n"),
    "resx": _lines('<data name="{}"><value>{}</value></data>', "<root>\n", "</root>\n", escape),
    "ftl": _lines("{} = {}"),
    "xlf": _lines(
        '<trans-unit id="{}"><source>{}</source></trans-unit>',
        '<xliff version="1.2"><file source-language="en"><body>\n',
        "</body></file></xliff>\n",
        escape,
    ),
}
