"""Give a translation the capitals and the curly quotation marks that its source has."""

import re

from crossgaze.text.language.casing import in_capitals
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.punctuation import curled, singles_curled
from crossgaze.text.spans import Edit, Mapped

_OWN_SHARE = 0.4  # of a target word's attention, from which it counts as a word's translation
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")


def capital_edits(output: ModelOutput, language: str) -> list[Edit]:
    """Put into capitals the translations of the words that the model was shown in lower case."""
    if not (stressed := output.prompt.stressed) or output.models_attention is None:
        return []
    alignment, shown = output.alignment, output.prompt.shown
    starts = {at for span in stressed for at in range(*span)}
    own = [shown.origin(*word)[0] in starts for word in alignment.source.words]
    if not (any(own) and alignment.target.words):
        return []
    shares = alignment.shares[:, own].sum(axis=1).tolist()
    worded = [at for at, word in enumerate(alignment.target.strings) if word[0].isalpha()]
    chosen = {at for at in worded if shares[at] > _OWN_SHARE}
    best = max(worded, key=shares.__getitem__, default=None)
    if best is not None and shares[best] > _OWN_SHARE / 2:
        chosen.add(best)
    # A small word that the translation adds within a phrase belongs to it.
    if sum(own) > 1:
        small = (at for at in worded if len(alignment.target.strings[at]) <= 3)
        chosen |= {at for at in small if {at - 1, at + 1} <= chosen}
    edits = []
    for at in sorted(chosen):
        word = Mapped.verbatim(alignment.target.strings[at])
        if word.text.endswith(("'", "’")) and at + 1 not in chosen:  # l'eau is one word to the eye
            continue
        edits.append(Edit(*alignment.target.words[at], in_capitals(word, 0, language).text))
    return edits


def quote_edits(output: ModelOutput, language: str) -> list[Edit]:
    """Curl the straight marks of a translation whose source has only curly ones."""
    text, prompt = output.text, output.prompt
    if '"' not in text and "'" not in text:
        return []
    hidden, shown = prompt.hidden_marks or {}, prompt.shown
    if not hidden and shown.text.isascii():
        return []
    written = {hidden.get(at, each) for at, each in zip(shown.starts, shown.text, strict=True)}
    edits = []
    if '"' not in written and not written.isdisjoint("“”„"):
        edits += curled(text, language)
    if "'" not in written and "’" in written:
        edits += (Edit(*each.span(), "’") for each in _APOSTROPHE.finditer(text))
        edits += singles_curled(text, language) if "‘" in written else ()
    return edits
