import pytest

from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze_base.bundle import open_bundle

TEXTS = ["one two three", "  Tom  chases Jerry. ", "one 📦 two", "ŁŁ ж中", "<unk> </s>", ""]


@pytest.fixture(params=["t5", "marian", "marian-separate", "transformer"])
def vocabulary(request, zoo):
    bundle = open_bundle(zoo.bundle(request.param))
    return Vocabulary(bundle.files, bundle.manifest.model.source_vocabulary)


@pytest.mark.parametrize("text", TEXTS)
def test_the_quick_ids_are_those_of_encode(vocabulary, text):
    assert vocabulary.ids(text) == vocabulary.encode(text).ids


@pytest.mark.parametrize(("before", "after"), [(0, 0), (2, 0), (0, 2)])
def test_decoded_spans_hold_their_pieces_letters(vocabulary, before, after):
    ids = [each for each in vocabulary.ids("one two three") if each != vocabulary.unknown_id]
    space = [vocabulary.id_of("▁")]
    decoded = vocabulary.decode(space * before + ids + space * after)
    assert decoded.text == vocabulary.decode(ids).text != ""
    letters = [vocabulary.piece(each).lstrip("▁") for each in decoded.ids]
    assert [decoded.text[start:end] for start, end in decoded.spans] == letters
    assert all(0 <= start <= end <= len(decoded.text) for start, end in decoded.spans)
