import pytest

from crossgaze.chunks import TranslatedChunk, spooled
from crossgaze.results import TranslationWarning


@pytest.mark.parametrize("count", [0, 3, 4, 5, 20])
def test_spooled_chunks_come_back_whole_and_only_once_all_are_there(monkeypatch, count):
    monkeypatch.setattr("crossgaze.chunks._KEPT_UNPACKED", 4)
    warnings = [TranslationWarning("omission", "a part is missing", (0, 1))]
    given = [
        TranslatedChunk(object(), str(at), warnings, is_last=at % 2 == 1) for at in range(count)
    ]
    source = iter(given)
    back = spooled(source)
    first = [next(back)] if count else []
    assert next(source, None) is None
    assert [*first, *back] == given
