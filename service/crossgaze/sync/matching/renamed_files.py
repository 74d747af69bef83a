"""Recognise a renamed file by its content, as git does."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from crossgaze.sync.file_plan import FilePlan
from crossgaze.sync.stored.lock import Target
from crossgaze.sync.stored.records import History

_LEAST_SHARED = 0.5


def predecessors(
    new: Mapping[Target, FilePlan], lost: Mapping[Target, History]
) -> dict[Target, Target]:
    """Map each file that the lock does not know to the lost file that it was, if there is one."""
    holders: dict[tuple[int, str], list[Target]] = defaultdict(list)
    sizes: Counter[tuple[int, Target]] = Counter()
    for target, history in lost.items():
        # Leave out what is copied, such as code, tags and ids, which many files have in common.
        records = [each for own in history.values() for each in own if each[0] != each[1]]
        for side in (0, 1):  # the source's digest, and the translation's
            for digest in {str(each[side]) for each in records}:
                holders[side, digest].append(target)
                sizes[side, target] += 1
    scored = []
    for target, plan in new.items():
        for side, digests in enumerate((plan.source_digests, plan.translation_digests)):
            shared = Counter(old for each in digests for old in holders.get((side, each), ()))
            for old, count in shared.items():
                is_whole = list(lost[old]) == [""]
                share = 1 if is_whole else count / sizes[side, old]
                if share >= _LEAST_SHARED and _suffix(old) == _suffix(target):
                    scored.append((-share, -count, _name(old) != _name(target), target, old))
    found: dict[Target, Target] = {}
    taken = set()
    for *_, target, old in sorted(scored):
        if target not in found and old not in taken:
            found[target] = old
            taken.add(old)
    return found


def _name(target: Target) -> str:
    return target.name.rpartition("/")[2]


def _suffix(target: Target) -> str:
    suffix = target.name.rpartition(".")[2].lower()
    return {"yaml": "yml", "htm": "html", "mdx": "md", "markdown": "md"}.get(suffix, suffix)
