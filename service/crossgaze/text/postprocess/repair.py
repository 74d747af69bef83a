"""Make a translation follow its source's numbers, paired marks, first capital and final sign."""

import re
from dataclasses import replace

import regex

from crossgaze.text.language.by_language import BORROWED, rules_for
from crossgaze.text.language.cldr import short_months
from crossgaze.text.language.scripts import script_of
from crossgaze.text.postprocess.amount_signs import sign_edits
from crossgaze.text.postprocess.clock_times import hour_edits
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.labels import invented_end, padding_edits
from crossgaze.text.postprocess.numbers import number_edits
from crossgaze.text.postprocess.punctuation import added_asides, has_paired_marks, pair_edits
from crossgaze.text.postprocess.spelling import Respeller
from crossgaze.text.postprocess.spelt_numbers import spelt_number_edits
from crossgaze.text.postprocess.typography import capital_edits, quote_edits
from crossgaze.text.spans import OBJECT, Edit, Mapped, object_places

_LONGEST_LABEL = 100
_END = regex.compile(r"(?r) ?(?:(?P<ellipsis>\.{3}|…++)|(?P<colon>[:：])|(?P<stop>[.。।։۔።။]))?")
_LONE_HYPHENS = regex.compile(r"(?<![\p{L}-])--?(?!-)|(?<!-)--?(?![\p{L}-])")  # in no word
_STOPS = {"Hans": "。", "Hant": "。", "Jpan": "。", "Deva": "।", "Beng": "।", "Armn": "։"}
_WITHOUT_STOPS = ("Thai", "Laoo")
_WITHOUT_FIRST_CAPITAL = ("Geor", "Hans", "Hant", "Jpan", "Kore")
_OPENING_MARKS = "\"„“«¿¡' "
_ELIDED_ARTICLE = re.compile(r"'[knst][ -]")  # Dutch 's and Afrikaans 'n take no capital
_ORDINAL = re.compile(rf"[\d{OBJECT}][a-z]{{2}}\b")
_END_OF_NAME = re.compile(r"[-'’.,:;!?]")  # as in ssh-Schlüssel, or in npm'i


def repaired(
    output: ModelOutput, languages: tuple[str, str], start: int, respeller: Respeller | None = None
) -> ModelOutput:
    """Apply all the repairs. The text before `start` is the caller's prefix, and stays."""
    if not output.text:
        return output
    source = output.alignment.source.text
    if any(map(str.isdigit, source)):
        output = edited(output, number_edits(source, output.text, languages), start)
        output = edited(output, sign_edits(source, output.text, languages[1]), start)
        output = edited(output, hour_edits(source, output.text), start)
    if edits := spelt_number_edits(source, output.text, languages):
        output = edited(output, _outside_terms(edits, output), start)
    if output.prompt.hidden_marks:
        output = edited(output, _outside_terms(_dashes(output), output), start)
    if "(" in output.text:
        output = edited(output, _outside_terms(added_asides(output.alignment), output), start)
    if not start:
        if edits := padding_edits(output.alignment, languages[1]):
            output = edited(output, _outside_terms(edits, output), start)
        if edits := _outside_terms(invented_end(output.alignment, languages[0]), output):
            output = replace(edited(output, edits, start), was_cut_back=True)
    if respeller and (edits := respeller.edits(output.alignment)):
        output = edited(output, _outside_terms(edits, output), start)
    if has_paired_marks(source, output.text):
        output = edited(output, pair_edits(output.alignment, languages[1]), start)
    edits = _capital(output, languages[1])
    if ellipsis := output.prompt.ellipsis:
        edits.append(Edit(len(output.text.rstrip(" .…。,:!?！？")), len(output.text), ellipsis))
    else:
        edits += _end(source, output.text, languages)
    return with_typography(edited(output, edits, start) if edits else output, languages[1], start)


def with_typography(output: ModelOutput, language: str, start: int) -> ModelOutput:
    """Restore the source's capitals and curly marks, which the model may not have been shown."""
    for find in (capital_edits, quote_edits):
        if edits := find(output, language):
            output = edited(output, _outside_terms(edits, output), start)
    return output


def _capital(output: ModelOutput, language: str) -> list[Edit]:
    """Capitalise a word in lower case that has come to open the sentence."""
    source, text = output.alignment.source, output.text
    at = len(text) - len(text.lstrip(_OPENING_MARKS))
    if not text[at : at + 1].islower() or script_of(language) in _WITHOUT_FIRST_CAPITAL:
        return []
    word = text[at:].split()[0]
    if at and _ELIDED_ARTICLE.match(text, at - 1):
        return []
    if any(text.startswith(term, at) for _, term in output.prompt.terms):
        is_due = not next(filter(str.isalpha, output.prompt.shown.text), "").islower()
    else:  # a word that the source has too, such as a command's name, keeps its case
        is_due = source.text.lstrip(_OPENING_MARKS)[:1].isupper()
        is_due &= _END_OF_NAME.split(word)[0] not in source.strings
        is_due &= word.rstrip(".,:;!?") not in source.text.split()
    if not is_due or not word.partition("-")[0].islower():
        return []
    return [Edit(at, at + 1, rules_for(language).capital(text[at]))]


def _dashes(output: ModelOutput) -> list[Edit]:
    """Restore each dash that the model was shown as a hyphen."""
    alignment, prompt, edits = output.alignment, output.prompt, []
    for found in _LONE_HYPHENS.finditer(output.text):
        hyphens = range(*found.span())
        rows = [at for at, (start, _) in enumerate(alignment.target.words) if start in hyphens]
        if rows and prompt.hidden_marks:
            word = alignment.source.words[int(alignment.shares[rows].sum(axis=0).argmax())]
            dash = prompt.hidden_marks.get(prompt.shown.origin(*word)[0])
            if dash and prompt.shown.text[word[0]] == "-":
                edits.append(Edit(*found.span(), dash))
    return edits


def _outside_terms(edits: list[Edit], output: ModelOutput) -> list[Edit]:
    """Drop the edits that touch a glossary's term, which is spelt as its author chose."""
    terms = [
        found.span()
        for _, term in (output.prompt.terms if edits else ())
        for found in re.finditer(re.escape(term), output.text)
    ]
    return [each for each in edits if not any(a < each.end and each.start < b for a, b in terms)]


def _end(source: str, text: str, languages: tuple[str, str]) -> list[Edit]:
    if source[-1:] == text[-1:] == "." and "." not in source[-2:-1] + text[-2:-1]:
        return []
    given, own = _END.match(source), _END.match(text)
    assert given and own  # they may be empty
    scripts = [script_of(each) for each in languages]
    before = text[: own.start()]
    is_respelt = given["ellipsis"] and given["ellipsis"] not in own[0]
    if (given.lastgroup == own.lastgroup and not is_respelt) or not _ends_in_word(before):
        return []
    if given.lastgroup in ("ellipsis", "colon"):
        sign = given[0].strip()
        if given["colon"]:
            sign = "：" if _STOPS.get(scripts[1]) == "。" else " " * (languages[1] == "fr") + ":"
        keeps_period = bool(own["stop"] and _is_short_form(text, languages[1]))
        return [Edit(own.start() + keeps_period, own.end(), sign)]
    if any(each in _WITHOUT_STOPS for each in scripts):
        return []
    if given["stop"]:
        is_own = len(source) <= _LONGEST_LABEL and not _is_short_form(source, languages[0])
        return [Edit(*own.span(), _STOPS.get(scripts[1], "."))] if is_own else []
    is_ordinal = before[-1] in f"0123456789{OBJECT}" and _ORDINAL.search(source)
    if not _ends_in_word(source) or (
        own["stop"] and (is_ordinal or _is_short_form(text, languages[1]))
    ):
        return []
    return [Edit(*own.span(), "")]


def _ends_in_word(text: str) -> bool:
    return regex.match(rf"(?r)[\w{OBJECT})%]", text) is not None


def _is_short_form(text: str, language: str) -> bool:
    """Whether its last period is an abbreviation's."""
    word = text.rpartition(" ")[2].removesuffix(".")
    known = [
        pattern
        for stops in (BORROWED, rules_for(language).stops)
        for pattern in (stops.never_last, stops.titles, stops.seldom_last, stops.often_last)
    ]
    pattern = "|".join([r"(?:\p{L}{1,2}\.)+\p{L}", "nr", *filter(None, known)])
    return word in short_months(language) or bool(regex.fullmatch(pattern, word, regex.IGNORECASE))


def edited(output: ModelOutput, edits: list[Edit], start: int) -> ModelOutput:
    """Apply the edits, but for those before `start` and those that overlap an earlier one."""
    apart: list[Edit] = []
    for edit in sorted(edits, key=lambda each: each[:2]):
        if edit.start >= (apart[-1].end if apart else start):
            apart.append(edit)
    if not apart:
        return output
    text = Mapped.verbatim(output.text).edited(apart)
    return replace(
        output,
        text=text.text,
        token_spans=text.locate_all(output.token_spans),
        objects=dict(zip(object_places(text.text), output.objects.values(), strict=True)),
    )
