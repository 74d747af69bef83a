"""Rows and list items are known by what identifies them."""

import json
from pathlib import Path

import pytest

JSON = ("en.json", "{lang}.json")
CSV = ("en.csv", "{lang}.csv", "--columns", "text")


def items(*pairs):
    return [{"id": own, "title": title} for own, title in pairs]


def synced(project, source, translation=None):
    project.write("en.json", json.dumps(source))
    if translation is not None:
        project.write("de.json", json.dumps(translation))
    project.sync(*JSON)
    project.sync(*JSON, "--check")
    return project.json()


def test_a_row_is_known_by_all_its_other_cells(project):
    heading = "page,name,text\n"
    project.write("en.csv", f"{heading}home,save,Save\nhome,del,Delete\nhome,quit,Quit\n")
    project.write("de.csv", f"{heading}home,save,Sichern\nhome,del,Löschen\n")
    project.sync(*CSV, "--check", status=1)
    project.sync(*CSV)
    rows = "home,save,Sichern\nhome,del,Löschen\nhome,quit,QUIT\n"
    assert project.read("de.csv") == heading + rows
    project.write("en.csv", f"{heading}home,new,New\nhome,save,Save\nhome,quit,Leave\n")
    project.sync(*CSV)
    assert project.read("de.csv") == f"{heading}home,new,NEW\nhome,save,Sichern\nhome,quit,LEAVE\n"


def test_a_row_whose_remark_differs_is_the_same_row(project):
    project.write("en.csv", "id,text,note\na,Save,For the menu\nb,Quit,Short\n")
    project.write("de.csv", '"id","text","note"\n"b","Ende","Kurz"\n"z","Eigen",""\n')
    project.sync(*CSV)
    rows = 'a,SAVE,For the menu\n"b","Ende","Kurz"\n"z","Eigen",""\n'
    assert project.read("de.csv") == f'"id","text","note"\n{rows}'


@pytest.mark.parametrize("ids", [(1, 2, 3), ("intro", "usage", "faq")])
def test_an_item_is_known_by_its_id(project, ids):
    a, b, c = ids
    source = items((a, "one"), (b, "two"), (c, "three"))
    held = synced(project, source, items((a, "eins"), (c, "drei")))
    assert held == items((a, "eins"), (b, "TWO"), (c, "drei"))
    assert synced(project, source[::-1]) == held[::-1]
    assert synced(project, source[:2]) == held[:2]
    assert synced(project, source) == held


def test_a_list_with_ids_keeps_a_translators_order(project):
    held = items((2, "Ägypten"), (1, "Deutschland"))
    assert synced(project, items((1, "Germany"), (2, "Egypt")), held) == held
    source = items((1, "Germany"), (2, "Egypt"), (3, "Peru"))
    assert synced(project, source) == items((2, "Ägypten"), (3, "PERU"), (1, "Deutschland"))


@pytest.mark.parametrize("runs_between", [False, True])
def test_a_persons_own_item_stays_when_the_source_gains_a_first(project, runs_between):
    synced(project, {"l": ["one", "two"]})
    project.write("de.json", '{"l": ["eins", "TWO", "mein"]}')
    if runs_between:
        project.sync(*JSON)
    assert synced(project, {"l": ["none", "one", "two"]}) == {"l": ["NONE", "eins", "TWO", "mein"]}
    source = {"l": ["none", "one", "two", "three"]}
    assert sorted(synced(project, source)["l"]) == ["NONE", "THREE", "TWO", "eins", "mein"]


def test_objects_without_ids_move_whole(project):
    source = [{"q": "why", "a": ["so", "thus"]}, {"q": "how", "a": ["well"]}]
    held = [{"q": "warum", "a": ["so ist es", "darum"], "x": "mein"}, {"q": "wie", "a": ["gut"]}]
    synced(project, source, held)
    source[0]["a"].insert(0, "first")
    held[0]["a"].insert(0, "FIRST")
    assert synced(project, source[::-1]) == held[::-1]
    assert synced(project, source[1:]) == held[1:]
    assert all(each in Path("crossgaze.archive").read_text() for each in ("warum", "darum", "mein"))


def test_a_reworded_item_is_outdated_and_a_replaced_one_is_not(project):
    synced(project, ["Open the door", "apple"], ["Tür auf", "Apfel"])
    project.write("en.json", '["Open the doors", "cherry"]')
    assert "outdated: key '0'" in project.sync(*JSON).err
    assert project.json() == ["Tür auf", "CHERRY"]
