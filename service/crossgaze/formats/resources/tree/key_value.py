"""A resource that is one list of keys with their values."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial

from crossgaze.formats.resources import limits
from crossgaze.formats.resources.resource import Part, PartReader, TextFile
from crossgaze.formats.resources.tree.members import Member
from crossgaze.formats.resources.tree.resource import TreeResource


class KeyValueResource(TreeResource):
    @abstractmethod
    def _pairs(self, file: TextFile, start: int) -> Iterator[Member]:
        """The pairs from `start` on, which is the start of the file or of a pair."""

    def _parse(self, file: TextFile) -> Member:
        members = list(self._pairs(file, 0))
        return Member("", 0, len(file.text)).adopt(members, file, 0, file.line_end)

    def _in_parts(self) -> Iterator[PartReader]:
        start = count = 0
        for member in self._pairs(self.source, 0):
            if count and member.end - start > limits.PART:
                yield partial(self._part_from, start, count)
                count = 0
            if count or any(each.value and each.value.text for each in (member, *member.children)):
                start, count = start if count else member.start, count + 1
        if count:
            yield partial(self._part_from, start, count)

    def _part_from(self, start: int, count: int) -> Part:
        pairs = self._pairs(self.source, start)
        return self._part_of([next(pairs) for _ in range(count)])
