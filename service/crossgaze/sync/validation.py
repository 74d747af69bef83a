"""Find what would break a program or a page in a translation: placeholders, tags and plurals."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from crossgaze.formats.arguments import MESSAGE_FORMAT, QT_FORMAT, Message
from crossgaze.formats.quoting import unquoted_in_java
from crossgaze.formats.resources.fluent.dialect import FluentDialect
from crossgaze.formats.resources.fluent.patterns import all_variables, read_bare, shown_variables
from crossgaze.formats.resources.strings import SourceString
from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.language.icu_choices import CHOICE, Choice, choices
from crossgaze.text.language.plurals import CATEGORIES, counts_by_category
from crossgaze.text.markup.typed_tags import TAG
from crossgaze.text.preprocess.protected import protected_spans

_MAY_HAVE_SYNTAX = re.compile(r"[{}%$<]|:\w")
_NAMED = re.compile(
    r"""\{\{ [-\s]*+ (?P<double>[^{},|\s]++) [^{}]*+ \}\} | [%$]\{ (?P<signed>[^{}]++) \}
    | %< (?P<formatted>(?!PRI)\w++) > | %(?P<python>\(\w++\)[-+\#\d.]*+[A-Za-z]?)
    | \$t\( (?P<nested>[^(),]++)
    | \$ (?P<dollars>[A-Za-z_]\w*+) \$ | \{ \s*+ (?P<single>[\w.$]*+) \s*+ (?:[,:!][^{}]*+)? \}""",
    re.VERBOSE,
)
_PRINTF = re.compile(r"%(?:(\d++)\$)?[^A-Za-z@<(]*+(?:hh?|ll?|[qztLj](?=\w))?([A-Za-z@]|<PRI\w++>)")
_VARIABLE = re.compile(r"%(?:(\d++)\$)?(#@\w++@)")  # of Apple's plurals
_SURE_PRINTF = re.compile(r"(?<![\d%])%(?:\d\$)?[sd@](?![^\W\d])")
_OTHER_ARGUMENT = re.compile(r"%\d|\$\d|:[a-z]\w*+")  # Qt's, a shell's and Laravel's
_DATE_PATTERN = re.compile(r"(?<![%\d])%-?[BYHMbyI](?![A-Za-z])")
_COUNT = re.compile(r"(?i)count|num|\bn$|^%\d++\$[du]")
_OPTIONAL_TAGS = frozenset({"br", "wbr"})
# A translator may add these tags, and in a page may also drop them.
_EMPHASIS = frozenset({"b", "i", "u", "em", "strong", "sup", "sub", "small", "abbr", "dfn", "span"})
_WRAPPERS = re.compile(r"\w++:g|mrk")  # XLIFF tags that only instruct the translator
_CODE_SPAN = re.compile(r"(`++).*?(?<!`)\1(?!`)", re.DOTALL)
# A variable, a shortcode or a statement, but not a sentence in braces.
_TEMPLATE = re.compile(r"\{\{[-\s]*+([\w.$]++)\s*+[-|(\[}]|\{(?:\{[<%]|%)[-\s]*+(/?\w++)")


def string_fault(
    source_string: SourceString, forms: Sequence[str], text: str, language: str
) -> str | None:
    """What is broken in a string's translation. For a plural, `forms` are the source's forms."""
    source, flags_of = source_string.text, source_string.dialect.flags
    if not _MAY_HAVE_SYNTAX.search(source + text) or text == source:
        return None
    if isinstance(source_string.dialect, FluentDialect):
        return _fluent_fault(source, text)
    flags = next(filter(None, map(flags_of, [source, *forms])), ())
    if MESSAGE_FORMAT in flags:
        source, text = unquoted_in_java(source), unquoted_in_java(text)
    if _DATE_PATTERN.search(source):
        return None
    if _NAMED.findall(source) == _NAMED.findall(text):  # a quick way out for most strings
        rest = _NAMED.sub("", f"{source} {text}")
        if not _MAY_HAVE_SYNTAX.search(rest):
            return None
    if fault := _plural_fault(source, text, language) or _tag_fault(source, text, in_page=False):
        return fault
    shown, given = _arguments(source, flags)
    given = given.union(*(_arguments(each, flags)[1] for each in forms))
    found, used = _arguments(text, flags)
    if not flags and not any(map(_SURE_PRINTF.search, [source, *forms])):
        used |= set(_SURE_PRINTF.findall(text))
    if unknown := sorted(each for each in used - given if not (forms and _COUNT.search(each))):
        if sorted(map(_unnumbered, used)) == sorted(map(_unnumbered, given)):
            return "its placeholders are in another order, and have no numbers that say so"
        return f"it has the placeholder {_shown(unknown[0], text)}, which the source has not"
    lost = sorted(shown - found)
    others = () if QT_FORMAT in flags else _other_arguments(source)
    lost += [each for each in others if each.casefold() not in text.casefold()]
    if forms and _may_omit_count(source_string, language):
        counts = [each for each in lost if _COUNT.search(each) or len(shown) == 1]
        lost = [each for each in lost if each not in counts[:1]]
    if lost:
        return f"it lacks the placeholder {_shown(lost[0], source)}"
    has_printf = any(each[0] == "%" and "$" in each for each in given)
    if has_printf and _strays(text, flags) > _strays(source, flags):
        return "it has a per cent sign that is no placeholder; write it as %%"
    if given and _is_balanced(source) and not _is_balanced(text):
        return "its braces do not pair up"
    return None


def own_plural_fault(
    source_string: SourceString, forms: Mapping[str, str], language: str
) -> str | None:
    """What is broken in plural `forms` that a person wrote for a source that is no plural."""
    given = _arguments(source_string.text, source_string.dialect.flags(source_string.text))[1]
    # An app gives a plural its count, even where the source does not show it.
    shows_count = any(map(_COUNT.search, given))
    for category, text in forms.items():
        may_omit = category in ("zero", "one", "two") or not shows_count
        if fault := string_fault(source_string, (source_string.text,) * may_omit, text, language):
            return fault
    return _missing_form(forms.keys(), language, ordinal=False)


def paragraph_fault(source: str, text: str) -> str | None:
    if "<" not in source + text and "{" not in source + text:
        return None
    source, text = _CODE_SPAN.sub("", source), _CODE_SPAN.sub("", text)
    given, used = ({a or b for a, b in _TEMPLATE.findall(each)} for each in (source, text))
    if used - given:
        return f"it has the placeholder {min(used - given)}, which the source has not"
    if given - used:
        return f"it lacks the placeholder {min(given - used)}"
    return _tag_fault(source, text, in_page=True)


def _fluent_fault(source: str, text: str) -> str | None:
    """Variants are a translator's own choice, since the default serves for any that is missing."""
    ours, theirs = read_bare(source), read_bare(text)
    given, used = all_variables(ours), all_variables(theirs)
    if unknown := shown_variables(theirs) - given:
        return f"it has the placeholder ${min(unknown)}, which the source has not"
    if lost := shown_variables(ours) - used:
        return f"it lacks the placeholder ${min(lost)}"
    return _tag_fault(source, text, in_page=False)


def _arguments(text: str, flags: Sequence[str]) -> tuple[set[str], set[str]]:
    """The arguments that a text prints, and all that it takes. Unnamed ones are numbered."""
    shown: set[str] = set()
    taken: set[str] = set()
    parts, done = [], 0
    for choice in choices(text):
        parts.append(text[done : choice.span[0]])
        taken.add(choice.name)
        for start, end in choice.branches.values():
            own = _arguments(text[start:end], ())
            if choice.kind != "select" and "#" in text[start:end]:  # it prints the number
                shown.add(choice.name)
            shown |= own[0]
            taken |= own[1]
        done = choice.span[1]
    rest = " ".join([*parts, text[done:]])
    if "python-brace-format" in flags:
        rest = rest.replace("{{", "").replace("}}", "")
    unnamed = 0
    for match in _NAMED.finditer(rest):
        unnamed += not (name := _name(match))
        shown.add(name or str(unnamed - 1))
    turn = 0
    for argument in Message(rest, flags).arguments:
        if QT_FORMAT in flags:  # with an L, a number is written in the language's own way
            shown.add(argument.replace("L", ""))
        elif variable := _VARIABLE.fullmatch(argument):
            turn += not variable[1]
            shown.add(f"%{variable[1] or turn}${variable[2]}")
        elif (printf := _PRINTF.fullmatch(argument)) and printf[2] not in "nm":
            turn += not printf[1]
            shown.add(f"%{printf[1] or turn}${printf[2].replace('i', 'd')}")
    return shown, shown | taken


def _name(placeholder: re.Match[str]) -> str:
    """The placeholder's name, marked with its syntax, since a program knows only one syntax."""
    name = placeholder[placeholder.lastgroup or 0]
    if placeholder["single"] is not None:
        return name
    if placeholder["python"]:  # a translator may change its width
        return re.sub(r"\)[^A-Za-z]*+", ")", f"%{name}")
    # Browser extensions match $NAME$ in any case.
    return f"{placeholder[0][0]} {name.casefold() if placeholder['dollars'] else name}"


def _other_arguments(source: str) -> Iterator[str]:
    spans = protected_spans(source) if _OTHER_ARGUMENT.search(source) else ()
    pieces = (source[start:end] for start, end, _ in spans)
    return filter(_OTHER_ARGUMENT.fullmatch, pieces)


def _shown(argument: str, text: str) -> str:
    """The argument as the text spells it, for a message."""
    for match in _NAMED.finditer(text):
        if _name(match) == argument:
            return match[0]
    return argument if argument in text else _unnumbered(argument)


def _unnumbered(argument: str) -> str:
    return re.sub(r"\d++\$", "", argument)


def _strays(text: str, flags: Sequence[str]) -> bool:
    arguments = "".join(Message(text, flags).arguments)
    return text.replace("%%", "").count("%") > arguments.count("%")


def _may_omit_count(source_string: SourceString, language: str) -> bool:
    """A form for 0, 1 or 2 may spell its number out, unless it also serves 21 or 101."""
    if source_string.number is None:
        return True
    number, rule = source_string.number[1], plural_rule(language, ordinal=False)
    return number in (0, 1, 2) and rule(number) not in (rule(number + 20), rule(number + 100))


def _is_balanced(text: str) -> bool:
    return text.count("{") == text.count("}")


def _plural_fault(source: str, text: str, language: str) -> str | None:
    if "{" not in source:
        return None
    ours, theirs = {each.name: each for each in _all_choices(source)}, list(_all_choices(text))
    if ours and len(CHOICE.findall(text)) > len(theirs):
        return "a plural or a select in it is malformed, or has no `other`"
    for choice in theirs:
        if fault := _choice_fault(choice, ours.get(choice.name), language):
            return fault
    return None


def _choice_fault(choice: Choice, source: Choice | None, language: str) -> str | None:
    keys, known = choice.branches.keys(), (source or choice).branches.keys()
    if choice.kind == "select":
        is_renamed = known - keys and keys - known
        return f"its select lacks the case `{min(known - keys)}`" if is_renamed else None
    if odd := [each for each in keys if each not in CATEGORIES and each[0] != "="]:
        return f"`{odd[0]}` is no plural form"
    return _missing_form(keys, language, ordinal=choice.kind != "plural")


def _missing_form(keys: Collection[str], language: str, *, ordinal: bool) -> str | None:
    # A translator may choose to write one form for all numbers.
    if set(keys) & set(CATEGORIES) == {"other"}:
        return None
    for form, numbers in counts_by_category(language, ordinal=ordinal).items():
        is_exact = f"={min(numbers, key=lambda each: each or 9)}" in keys
        if form not in keys and (numbers[0] < 1000 or form == "other") and not is_exact:
            return f"its plural lacks the form `{form}`"
    return None


def _all_choices(text: str) -> Iterator[Choice]:
    for choice in choices(text):
        yield choice
        for start, end in choice.branches.values():
            yield from _all_choices(text[start:end])


def _tag_fault(source: str, text: str, *, in_page: bool) -> str | None:
    if "<" not in source + text:
        return None
    (given, was_open), (used, left_open) = _tags(source), _tags(text)
    optional = _EMPHASIS | {"code"} if in_page else frozenset()
    # A lone word in angle brackets, such as <file>, is text to translate and not a tag.
    paired = {name for name in given if name not in was_open}
    if lost := sorted(paired - used - optional):
        return f"it lacks the tag <{lost[0]}>"
    unpaired = [name for name in left_open - was_open if name in given or not was_open]
    if unpaired and (given or unpaired[0][0] == "/" or unpaired[0] in _EMPHASIS):
        return f"its tag <{unpaired[0]}> is not paired, or is wrongly nested"
    added = sorted(used - given - set(left_open) - _EMPHASIS)
    if added and not in_page:
        return f"it has the tag <{added[0]}>, which the source has not"
    return None


def _tags(text: str) -> tuple[set[str], Counter[str]]:
    """The names of the text's tags, and of those without a partner (an end tag's as "/b")."""
    names: set[str] = set()
    opened: list[str] = []
    stray: list[str] = []
    for tag in TAG.finditer(text):
        name = (tag["name"] or "br").lower()
        if name in _OPTIONAL_TAGS or _WRAPPERS.fullmatch(name):
            continue
        names.add(name)
        if tag["end"] and opened[-1:] == [name]:
            opened.pop()
        elif tag["end"]:
            stray.append(f"/{name}")
        elif not (tag["empty"] or name in ("img", "hr", "input")):
            opened.append(name)
    return names, Counter(opened + stray)
