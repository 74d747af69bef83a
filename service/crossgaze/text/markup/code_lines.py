"""Lines of program code or data that stand in a text with nothing to mark them as code."""

import re

import regex

from crossgaze.text.inline.block import Block

_STRING = r"""(?:["“”][^"“”]*+["“”]|['‘’][^'‘’]*+['‘’])"""
_SCALAR = rf"(?:{_STRING}|-?\d[\d.eE+-]*+|true|false|null|True|False|None)"
_NAME = r"[A-Za-z_$][\w$]*+"
_PATH = rf"{_NAME}(?:(?:\.|->|::){_NAME}|\[[^\[\]]*+\])*+"
_CALL = rf"{_PATH}\((?![A-Za-z ]++\)$).*\)"  # but not "file(s)" or "size(in bytes)"
_PROGRAMS = (
    "apt|brew|cargo|cat|cd|cp|curl|docker|echo|export|git|go|java|kubectl|ls|make|mkdir|mv|node|npm"
    "|npx|pip3?|python3?|rm|ssh|sudo|tar|wget|yarn"
)
_LINE = regex.compile(
    rf"""
      # JSON, and objects in JavaScript or Python
      (?=.*:) [\s\[\]{{}},]*+
      (?: {_STRING}\s?:\s*+ (?:{_SCALAR}|(?=[\[{{])) (?:[\s\[\]{{}},]++|{_SCALAR}(?!\s?:))*+ )++ ;?
    | \[\s*+ {_SCALAR} (?:,\s*+{_SCALAR})++ \s*+\][,;]?
    | [a-z]\w*+:\ {_SCALAR}, | "[^"]*+",
      # Statements
    | (?=[a-z_$]|.*;$) (?:(?:const|let|var|final|int|float|double|bool|String|auto)\ )?
        {_PATH}\ ?[-+*/:]?=\ ?
        (?:(?:new\ |await\ )?{_CALL};? | {_SCALAR};? | [\[{{(].*+(?<=[\[{{(\]}});,])
          | {_PATH}(?:\ ?[-+*/]\ ?[\w.]++)*+; )
    | (?:const|let|var)\ {_NAME}\ =\ .++
    | (?:(?:return|await|new|throw)\ )?(?=[a-z_$]|\w++\.|.*;$){_CALL}(?:;|\ ?\{{)?
    | (?:return|break|continue)(?:\ [^\s;]++(?:\ [-+*/<>=!&|]++\ [^\s;]++)*+)?;
    | (?:\}}\ ?)?(?:if|else\ if|for|while|switch|catch)\ ?\(.*\)\ ?\{{
    | (?:\}}\ ?)?(?:else|try)\ ?\{{
    | (?:(?:public|private|protected|static|export|async|pub)\ )*+
        (?: (?:def|function|fn|func|void|int)\ {_NAME}\ ?\(.*[:{{]
          | class\ {_NAME}(?:\(.*\):|:|.*\{{) )
    | from\ [\w.]++\ import\ [\w*]++(?:,\ \w++)*+ | import\ (?:[\w.*]++;|.*\ from\ {_STRING};?)
    | \#include\ ?[<"].++ | \#!/.++ | <\?(?:xml|php)\b.*+
    | (?:SELECT\ .+\ FROM|INSERT\ INTO|UPDATE\ \S++\ SET|DELETE\ FROM|CREATE\ TABLE)[ ]
        (?=.*[;*_=(]|(?<=\*\ FROM\ )).++
      # CSS
    | [a-z]++(?:-[a-z]++)++:\ ?[^\s;]++(?:\ [^\s;]++){{0,3}}+;
    | (?:color|background|margin|padding|border|display|width|height):
        \ ?[^\s;]++(?:\ [^\s;]++){{0,3}}+;
    | [.\#]?[a-z][\w.\#:-]*+\ ?\{{(?:\ ?[a-z-]++:[^;{{}}]++;?\ ?)*+\}}?(?<![^{{]\{{\}})
      # Commands
    | \$\ (?:\./|(?:{_PROGRAMS})\b|[a-z][\w.-]*+\ (?:\S++\ )?--?[a-z]).*+
    | (?:sudo\ )?(?:pip3?|npm|yarn|apt|apt-get|brew|cargo)
        \ (?:install|add|run|update|upgrade)
        (?:\ (?!(?:is|will|the|and|to|failed)\b)[\w@./=:-]++){{0,4}}+(?<!\.)
    """,
    regex.VERBOSE,
)
_MAY_BE_CODE = re.compile(r"""[=;{\[]|\w\(|["”'’]\s?:|: ["'\d]|^(?:["#$<a-z]|[A-Z]{6} )""")
_LAST_ITEM = re.compile(r'\s*+"[^"]*+"\s*+')
_END_OF_ARRAY = re.compile(r"[\s\x1a]{1,200}+\]")  # \x1a stands for a code of a zipped document
_LONGEST = 500  # characters


def is_code_block(block: Block, source: str) -> bool:
    text = block.content.text
    if block.unfinished or len(text) > _LONGEST:
        return False
    is_last_item = _LAST_ITEM.fullmatch(text) and _END_OF_ARRAY.match(
        source, block.content.ends[-1]
    )
    return bool(is_last_item) or is_code(text)


def is_code(line: str) -> bool:
    """Whether a whole line is code, by a shape that no sentence has."""
    ends_as_prose = line.endswith((".", "?", "!")) and line[-2:-1].isalnum()
    if ends_as_prose or len(line) > _LONGEST or not _MAY_BE_CODE.search(line := line.strip()):
        return False
    return _LINE.fullmatch(line) is not None
