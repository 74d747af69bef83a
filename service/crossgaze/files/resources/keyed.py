"""The filter for an app's strings. One that is repeated is translated once."""

from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType
from typing import ClassVar

from crossgaze.files.appraisals import Appraisal
from crossgaze.files.filter import Filter, Report, SourceFile
from crossgaze.files.resources.resource import Entry, Key, Resource, label
from crossgaze.files.resources.wordings import Rendering, Wording, renderings
from crossgaze.review.shortlist import Where
from crossgaze.stretches import Stretch
from crossgaze.text.document import Document, Unit
from crossgaze.work import pause


class Strings(Filter[Wording]):
    """Some of a resource's wordings, as units."""

    refuses = MappingProxyType(
        dict.fromkeys(("raw", "prefix", "ignore_tags"), "does not apply to an app's strings")
    )

    def _take(self, resource: Resource, wordings: Iterable[Wording]) -> None:
        self._resource, self.language = resource, resource.language
        self.encoding = resource.source.encoding
        self._places = {each: at for at, each in enumerate(dict.fromkeys(wordings))}
        self.is_markup = any(each.dialect.has_markup(each.text) for each in self._places)

    def units(self) -> Iterator[Unit[Wording]]:
        return self._units(self._places)

    def sample(self) -> Iterator[Document]:
        """All of them, since a few new strings tell little."""
        entries = self._resource.entries.values()
        return (unit.document for entry in entries for unit in self._units(entry.wordings[:1]))

    def share_before(self, place: Wording, position: int) -> float:
        return self._places[place] / len(self._places)

    def _units(self, wordings: Iterable[Wording]) -> Iterator[Unit[Wording]]:
        file = self._resource.file
        for wording in wordings:
            pause()
            yield wording.unit(file.text_format, file.target)


class Keyed(Strings):
    """A whole resource file."""

    resource: ClassVar[type[Resource]]

    def __init__(self, file: SourceFile) -> None:
        resource = self.resource(file)
        resource.check_target()
        self._open = {
            key: entry
            for key, entry in resource.entries.items()
            if entry.wordings and entry.translation is None
        }
        self._take(resource, (each for entry in self._open.values() for each in entry.wordings))

    @staticmethod
    def of(kind: type[Resource]) -> type["Keyed"]:
        return type(f"Keyed{kind.__name__}", (Keyed,), {"resource": kind, "takes": kind.takes})

    def write(self, stretches: Iterable[Stretch[Wording]], report: Report) -> bytes:
        done, values, remarks = dict(renderings(stretches, self._resource.file.target)), {}, {}
        for key, entry in self._open.items():
            forms = [done[each] for each in entry.wordings]
            values[key] = tuple(each.text for each in forms)
            remarks[key] = report_entry(report, key, entry, forms)
        return self._resource.translated(values, remarks)


def report_entry(report: Report, key: Key, entry: Entry, forms: Sequence[Rendering]) -> list[str]:
    """Gives the remarks that go into the file."""
    pause()
    distinct = (form for at, form in enumerate(forms) if form not in forms[:at])
    appraisal = Appraisal.joined(form.appraisal for form in distinct)
    where = Where(f"key {label(key)}", entry.line)
    report.take_entry(where, appraisal, is_named=key != entry.source[:1])
    return appraisal.remarks
