"""Put a new sentence's tags where a translator put those of the same sentence."""

from bisect import bisect_left

from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Mapped
from crossgaze.tm.sentence_pairs import SentencePair
from crossgaze.tm.word_diff import Words


def tag_places(
    example: SentencePair, target: Mapped, segment: Segment, prompt: Prompt
) -> list[tuple[int, InlineCode]]:
    """The codes with their positions in `target`, in order. Alignment must place any others."""
    places = []
    keys = [
        [each for each in own.codes if each.kind == "key"] for own in (example.translated, segment)
    ]
    if len(keys[0]) == len(keys[1]) == 1:
        at = target.position(keys[0][0].span[0])
        if target.origin(at, min(at + 1, len(target.text)))[0] == keys[0][0].span[1]:
            places.append((at, keys[1][0]))
    old, translated, new = map(_tags, (example.segment, example.translated, segment))
    is_alike = _shape(old, example.prompt) == _shape(new, prompt)
    if new and is_alike and (order := _order(example, old, translated)):
        tags = [
            (target.position(code.span[0]), new[at])
            for code, at in zip(translated, order, strict=True)
        ]
        places = tags + places
    return places


def _tags(segment: Segment) -> list[InlineCode]:
    return [each for each in segment.codes if each.kind != "key"]


def _shape(tags: list[InlineCode], prompt: Prompt) -> list[tuple[str, int]] | None:
    """Each tag's kind, and the number of words before it. None if one is inside a placeholder."""
    pieces = [each.origin for each in prompt.stand_ins]
    if any(start <= tag.span[0] < end for tag in tags for start, end in pieces):
        return None
    starts = [start for start, _ in Words.of(prompt).spans] if tags else []
    return [(tag.kind, bisect_left(starts, prompt.shown.position(tag.span[0]))) for tag in tags]


def _order(
    example: SentencePair, old: list[InlineCode], translated: list[InlineCode]
) -> list[int] | None:
    """For each tag of the stored translation, the index of the same tag in its source."""
    source, target = example.texts
    partners, own_partners = partners_of(old), partners_of(translated)
    is_paired = all(each.kind == "void" or at in partners for at, each in enumerate(old))
    if len(old) != len(translated) or not is_paired or _shape(old, example.prompt) is None:
        return None
    order: list[int] = []
    for at, code in enumerate(translated):
        if code.kind == "close":
            if at not in own_partners:
                return None
            order.append(partners[order[own_partners[at]]])
            continue
        spelt = target[slice(*code.span)]
        free = [at for at, each in enumerate(old) if each.kind == code.kind and at not in order]
        fitting = [at for at in free if source[slice(*old[at].span)] == spelt]
        # An attribute such as a title may have been translated.
        fitting += [at for at in free if old[at].name == code.name]
        if not fitting:
            return None
        order.append(fitting[0])
    return order
