"""XLIFF's own rules, as a source file and its translation change."""

from tests.service.formats.resources.test_xliff_rules import (
    END,
    NO,
    marks,
    segments,
    version_1,
    version_2,
)
from tests.service.sync.test_formats import check, synced


def test_markers_and_the_codes_between_segments(project):
    between = f"<ignorable><source>{END}</source></ignorable>"
    source = version_2(segments(f"go {NO}red", "cloud") + between + segments("cloud"))
    written = synced(project, ".xlf", source)
    for target in (f"GO {NO}red", "cloud", END, "CLOUD"):
        assert f"<target>{target}</target>" in written
    check(project, ".xlf")
    assert synced(project, ".xlf", source) == written


def test_a_unit_follows_its_flag_in_the_source(project):
    kept, translated = (version_2(segments("go on"), x) for x in (' translate="no"', ""))
    assert "<target" not in synced(project, ".xlf", kept)
    written = synced(project, ".xlf", translated)
    assert "<target>GO ON</target>" in written
    assert 'translate="no"' not in written
    check(project, ".xlf")
    written = synced(project, ".xlf", kept)
    assert "<target" not in written
    assert 'translate="no"' in written
    check(project, ".xlf")


def test_a_person_may_lock_a_translation(project):
    written = synced(project, ".xlf", version_2(segments("go on")))
    locked = written.replace('id="u"', 'id="u" translate="no"').replace("GO ON", "Los")
    assert synced(project, ".xlf", version_2(segments("go on")), locked) == locked


def test_empty_segments_are_filled_and_a_persons_stay(project):
    sources = f"<source>go in</source><seg-source>{marks('go', 'in')}</seg-source>"
    held = version_1(f"{sources}<target>{marks('Los', '')}</target>")
    assert marks("Los", "IN") in synced(project, ".xlf", version_1(sources), held)
    changed = version_1(sources.replace("go", "run"))
    assert marks("Los", "IN") in synced(project, ".xlf", changed)


def test_a_sub_state_goes_when_the_source_changes(project):
    written = synced(project, ".xlf", version_2(segments("go on")))
    held = written.replace('"translated"', '"final" subState="my:paid"').replace("GO ON", "Los")
    written = synced(project, ".xlf", version_2(segments("go on now")), held)
    assert '<segment state="initial"><source>go on now</source><target>Los<' in written


def test_preserved_space_is_part_of_the_source(project):
    synced(project, ".xlf", version_2(segments("go on"), ' xml:space="preserve"'))
    written = synced(project, ".xlf", version_2(segments(" go on "), ' xml:space="preserve"'))
    assert "<source> go on </source><target> GO ON </target>" in written
    check(project, ".xlf")
