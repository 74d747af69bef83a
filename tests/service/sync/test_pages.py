"""Pages go by paragraph."""

from pathlib import Path

import pytest

from tests.support.word_by_word import swapping

DOCS = ("docs", "docs/{lang}/{path}", "--from", "en")
ARCHIVE = Path("crossgaze.archive")
GUIDE = """---
title: Guide
order: 1
---

# Installing the program

Download the file
and open it.

1. First step
2. Second step

!!! note "Mind this"

    Keep a copy.

| Name | Use |
| --- | --- |
| one | the first |

```sh
run it

again
```

[home]: index.md
"""


def synced(project, source, name="a.md"):
    project.write(f"docs/{name}", source)
    project.sync(*DOCS)
    return project.read(f"docs/de/{name}")


@pytest.mark.parametrize(
    ("name", "before", "new"),
    [
        ("a.md", "# One\n\nMend me.\n\nLast.\n", "# One\n\nMend me.\n\n## Two\n\nNew.\n\nLast.\n"),
        (
            "a.mdx",
            "<A>\n\nMend me.\n\n</A>\n",
            "import B from 'b'\n\n<A>\n\nMend me.\n\nNew.\n\n</A>\n",
        ),
        ("a.txt", "Mend me.\nLast.\n", "Mend me.\nNew.\nLast.\n"),
        ("a.txt", "Mend me.\r\n\r\nLast.", "Mend me.\r\n\r\nLast.\r\n\r\nNew."),
        (
            "a.html",
            '<html lang="en"><body>\n<p>Mend me.</p>\n</body></html>',
            '<html lang="en"><body>\n<p>Mend me.</p>\n<ul>\n <li>New.</li>\n</ul>\n</body></html>',
        ),
    ],
)
def test_a_section_arrives_and_a_mended_line_stays(project, name, before, new):
    synced(project, before, name)
    project.edit(f"docs/de/{name}", "MEND ME.", "Von Hand.")
    wanted = project.model.text(new, name).replace("MEND ME.", "Von Hand.")
    assert synced(project, new, name) == wanted
    assert set(project.model.shown) <= {"Two", "New."}
    project.sync(*DOCS, "--check")


@pytest.mark.parametrize(
    "change",
    [
        ("order: 1\n", "order: 2\ntags:\n  - a\n"),
        ("# Installing", "## Installing"),
        ("the file\nand", "the\nfile and"),
        ("1. First step\n2. ", "1. Before all\n2. First step\n3. "),
        ("2. Second step\n", "2. Second step\n   - A part\n"),
        ("    Keep a copy.\n", "    Keep a copy.\n\n    Or two.\n"),
        ('!!! note "Mind this"\n\n    Keep', "> Keep"),
        ("| one | the first |\n", "| none | no use |\n| one | the first |\n"),
        ("again\n", "twice\n"),
        ("index.md", "start.md"),
    ],
)
def test_a_page_follows_each_change_and_keeps_its_corrections(project, change):
    corrections = {
        "SECOND STEP": "Zweiter Schritt",
        "KEEP A COPY.": "Sichern.",
        "THE FIRST": "der erste",
    }
    synced(project, GUIDE)
    for correction in corrections.items():
        project.edit("docs/de/a.md", *correction)
    project.sync(*DOCS)
    wanted = project.model.text(GUIDE.replace(*change), "a.md").replace(
        "THE\nFILE AND", "THE FILE\nAND"
    )
    for correction in corrections.items():
        wanted = wanted.replace(*correction)
    assert synced(project, GUIDE.replace(*change)) == wanted
    project.sync(*DOCS, "--check")


def test_a_persons_own_paragraphs_order_and_layout_stay(project):
    synced(project, "# One\n\nAlpha.\n\nBeta.\n\n- Gamma\n")
    project.write(
        "docs/de/a.md",
        "> Übersetzt.\r\n\r\n# ONE\r\n\r\n\r\nBETA.\r\n\r\nALPHA.\r\n\r\n* GAMMA\r\n",
    )
    before = project.read("docs/de/a.md")
    project.sync(*DOCS, "--check")
    project.sync(*DOCS)
    source = "---\na: 1\n---\n\n# One\n\nAlpha.\n\nBeta.\n\n- Gamma\n\nDelta.\n"
    assert synced(project, source) == f"---\r\na: 1\r\n---\r\n\r\n{before}\r\nDELTA.\r\n"


def test_a_deleted_paragraph_is_translated_anew_unless_a_comment_stands_for_it(project):
    synced(project, source := "Alpha.\n\nBeta.\n\nGamma.\n")
    project.write("docs/de/a.md", "<!-- no -->\n\nBETA.\n")
    assert synced(project, source) == "<!-- no -->\n\nBETA.\n\nGAMMA.\n"


def test_two_paragraphs_that_a_person_has_joined_stay_so(project):
    source = "The first of two thoughts is this one.\n\nThe second of them is that one.\n\nEnd.\n"
    synced(project, source)
    joined = "Der erste von zwei Gedanken ist dieser. Der zweite von ihnen ist jener.\n\nEND.\n"
    project.write("docs/de/a.md", joined)
    assert synced(project, source) == joined
    assert synced(project, source + "\nMore.\n") == joined + "\nMORE.\n"
    project.sync(*DOCS, "--check")


@pytest.fixture
def corrected(project):
    synced(project, "Start.\n\nRead the [manual](a.md) befor you begin.\n")
    project.write("docs/de/a.md", "START.\n\nLies erst das [Handbuch](a.md).\n")
    project.sync(*DOCS)
    return project


def test_a_changed_paragraph_is_translated_and_the_old_one_can_return(corrected):
    source = corrected.read("docs/a.md")
    assert "NEVER" in synced(corrected, source.replace("Read", "Never read"))
    assert "Lies erst" in ARCHIVE.read_text()
    corrected.sync(*DOCS, "--check")
    assert synced(corrected, source) == "START.\n\nLies erst das [Handbuch](a.md).\n"
    assert not ARCHIVE.exists()


def test_a_paragraph_stays_through_a_change_of_spelling_or_address(corrected):
    corrected.edit("docs/a.md", "a.md", "b.md#top")
    assert "warning" not in corrected.sync(*DOCS).err
    corrected.edit("docs/a.md", "befor", "before")
    assert "line 3: outdated" in corrected.sync(*DOCS).err
    assert corrected.read("docs/de/a.md") == "START.\n\nLies erst das [Handbuch](b.md#top).\n"
    corrected.sync(*DOCS, "--check", status=1)
    corrected.sync(*DOCS, "--accept")
    corrected.sync(*DOCS, "--check")


def test_a_paragraph_moves_to_another_page(corrected):
    corrected.write("docs/a.md", "Start.\n")
    moved = synced(corrected, "# Other\n\n- Read the [manual](a.md)\n  befor you begin.\n", "b.md")
    assert moved == "# OTHER\n\n- Lies erst das [Handbuch](a.md).\n"
    assert corrected.read("docs/de/a.md") == "START.\n"


@pytest.mark.parametrize("with_translation", [False, True])
def test_a_page_is_renamed_and_changed(corrected, with_translation):
    for folder in ("docs", "docs/de")[: 1 + with_translation]:
        Path(folder, "a.md").rename(Path(folder, "b.md"))
    corrected.edit("docs/b.md", "Start.", "Go on.")
    corrected.sync(*DOCS, "--check", status=1)
    corrected.sync(*DOCS)
    assert corrected.read("docs/de/b.md") == "GO ON.\n\nLies erst das [Handbuch](a.md).\n"
    assert corrected.names("docs/de") == ["b.md"]


def test_a_page_that_is_translated_in_part_is_adopted(project):
    source = [
        "# Backups",
        "A backup runs every night, and takes about 20 minutes on a small server.",
        "You can change that.",
        "Set `backup.hour` in the settings, and then start the service again.",
        "## Restoring",
        "This part has been left in English.",
        "Old backups are deleted after 30 days.",
    ]
    held = [
        "# Sicherungen",
        "Jede Nacht läuft eine Sicherung, die auf einem kleinen Server etwa 20 Minuten dauert.",
        "Setze `backup.hour` in den Einstellungen, und starte den Dienst dann neu.",
        *source[4:6],
    ]
    project.write("docs/de/a.md", "\n\n".join(held) + "\n")
    wanted = [*held[:2], source[2].upper(), held[2], *map(str.upper, source[4:])]
    assert synced(project, "\n\n".join(source) + "\n") == "\n\n".join(wanted) + "\n"
    project.sync(*DOCS, "--check")


@pytest.mark.parametrize(
    "link", ["guide.md#installing-the-program", "../guide/#installing-the-program"]
)
def test_a_heading_that_another_page_links_to_keeps_its_id(project, link):
    synced(project, "# Installing the program\n\n# Using it\n", "guide.md")
    project.edit("docs/de/guide.md", "INSTALLING THE PROGRAM", "Einrichten")
    project.write("docs/index.md", f"See [this]({link}).\n")
    assert "docs/de/guide.md: 1 to link" in project.sync(*DOCS, "--check", status=1).out
    project.sync(*DOCS)
    pinned = '# Einrichten<a id="installing-the-program"></a>\n\n# USING IT\n'
    assert project.read("docs/de/guide.md") == pinned
    project.sync(*DOCS, "--check")


def test_a_heading_with_new_words_keeps_the_id_that_a_translator_has_linked_to(project):
    project.write("docs/de/a.md", "# Einrichten\n\nSiehe [oben](#einrichten).\n")
    synced(project, "# Installing\n\nSee above.\n")
    assert synced(project, "# Set up\n\nSee above.\n").startswith('# SET UP<a id="einrichten"></a>')


def test_links_to_what_is_not_translated_get_a_new_way(project):
    for name in ("docs/img/a b.png", "docs/b.md", "LICENSE"):
        project.write(name, "x")
    source = "![](img/a%20b.png) [](b.md#x) [](../LICENSE) [](none.md) `](img)`\n\n[c]: img/\n"
    wanted = (
        "![](../img/a%20b.png) [](b.md#x) [](../../LICENSE) [](none.md) `](img)`\n\n[c]: ../img/\n"
    )
    assert synced(project, source) == wanted
    project.sync(*DOCS, "--keep-links", to="fr")
    assert project.read("docs/fr/a.md") == source


def test_other_languages_folders_are_no_sources(project):
    english = (
        "Ask the help desk for a new laptop when you start to work here, and return the old.\n"
    )
    french = (
        "Demandez un nouvel ordinateur quand vous commencez à travailler ici, et rendez le vieux.\n"
    )
    pages = {"index": english, "it/index": english, "api/index": english, "fr/index": "Bonjour\n"}
    for name, text in (pages | {"fr-CA/seul": french, "de/nur": "Hallo\n"}).items():
        project.write(f"docs/{name}.md", text)
    assert "the files for fr, fr-CA are taken for translations" in project.sync(*DOCS).err
    made = sorted(each.as_posix() for each in Path("docs/de").rglob("*.md"))
    assert made == [f"docs/de/{each}.md" for each in ("api/index", "index", "it/index", "nur")]


@pytest.mark.parametrize(
    ("source", "held", "wanted"),
    [
        (
            '=== "New"\n\n    Use `a` from 2020 on.\n\n    * `b`\n',
            "Nimm `a` ab 2020.\n\n## Von mir\n",
            '=== "NEW"\n\n    Nimm `a` ab 2020.\n\n    ## Von mir\n\n    * `b`\n',
        ),
        ("* `a`\n* Use `b` from 2020 on.\n", "Nimm `b` ab 2020.\n", "* `a`\n\nNimm `b` ab 2020.\n"),
    ],
)
def test_an_old_translation_takes_the_nesting_that_its_source_has_now(
    project, source, held, wanted
):
    project.write("docs/de/a.md", held)
    assert synced(project, source) == wanted
    project.sync(*DOCS, "--check")


def test_loose_text_between_blocks_is_translated(project):
    source = "<h1>Title</h1>\n  Stands alone.\n<ul><li>\n Choose\n <ul><li>One</li></ul></li></ul>"
    assert synced(project, source, "a.html") == project.model.text(source, "a.html")


@pytest.mark.parametrize("new", ["Start.\n\nEnd.\n", "Start.\n\nThe house is very big.\n\nEnd.\n"])
def test_both_halves_of_a_split_paragraph_go_with_its_source(project, new):
    source = "Start.\n\nThe door is red. The roof is green.\n\nEnd.\n"
    synced(project, source)
    held = "START.\n\nDie Tür ist rot.\n\nDas Dach ist grün.\n\nEND.\n"
    project.write("docs/de/a.md", held)
    assert synced(project, source) == held
    assert synced(project, new) == new.upper()
    assert synced(project, source) == held


@pytest.mark.parametrize(
    "second", ["", "Another thought follows.\n\n", "New.\n\nThe second is here.\n\n"]
)
def test_a_joined_paragraph_is_due_when_either_of_its_sources_changes(project, second):
    source = "The first paragraph is here.\n\n{}End.\n"
    synced(project, source.format("The second is here.\n\n"))
    project.write("docs/de/a.md", "Der erste Absatz ist hier. Der zweite ist hier.\n\nEND.\n")
    project.sync(*DOCS)
    # The sentences that stay come back as the person wrote them, by way of the memory.
    other = second.upper().replace("THE SECOND IS HERE.", "Der zweite ist hier.")
    assert synced(project, source.format(second)) == f"Der erste Absatz ist hier.\n\n{other}END.\n"
    assert "Der zweite" in ARCHIVE.read_text()


def test_links_hold_when_a_page_moves_or_its_picture_arrives(project):
    source = "![](<a b.png>) one\n\n![](it's.png) two\n"
    project.write("docs/a b.png", "x")
    synced(project, source)
    project.edit("docs/de/a.md", "ONE", "eins")
    project.write("docs/it's.png", "x")
    assert synced(project, source) == "![](<../a%20b.png>) eins\n\n![](../it%27s.png) TWO\n"
    Path("docs/sub").mkdir()
    for name in ("a.md", "a b.png", "it's.png"):
        Path("docs", name).rename(Path("docs/sub", name))
    moved = synced(project, source, "sub/a.md")
    assert moved == "![](<../../sub/a%20b.png>) eins\n\n![](../../sub/it%27s.png) TWO\n"


@pytest.mark.parametrize(
    ("name", "source", "held", "change"),
    [
        (
            "a.html",
            '<p class="x"><img src="a.png" alt="A cat"> is nice.</p>',
            '<p class="x"><img src="a.png" alt="Eine Katze"> ist lieb.</p>',
            ('"x"><img src="a', '"y"><img src="b'),
        ),
        ("a.md", "See [one](a), [two](a).", "Siehe [eins](a), [zwei](a).", ("(a).", "(b).")),
    ],
)
def test_only_the_address_that_changed_is_carried_over(project, name, source, held, change):
    project.write(f"docs/de/{name}", held)
    synced(project, source, name)
    assert synced(project, source.replace(*change), name) == held.replace(*change)
    project.sync(*DOCS, "--check")


def test_an_id_without_its_accents_is_kept(project):
    assert '<a id="cafe-menu">' in synced(project, "## Café menu\n\n[Up](#cafe-menu)\n")


def test_words_in_brackets_become_a_link(project):
    synced(project, source := "Read the [guide] first.\n")
    source += "\n[guide]: http://localhost/\n"
    project.model.change = swapping({"guide": "Anleitung"})
    assert "[Anleitung][guide]" in synced(project, source)


def test_a_persons_front_matter_joins_the_sources(project):
    project.write("docs/de/a.md", "---\ntranslated: true\n---\n\nLos\n")
    synced(project, "Go\n")
    both = synced(project, "---\norder: 1\n---\n\nGo\n")
    assert both == "---\ntranslated: true\norder: 1\n---\n\nLos\n"


def test_a_wrapped_paragraph_becomes_a_heading(project):
    project.write("docs/de/a.md", "Etwas\nText hier.\n")
    synced(project, "Some text here.\n")
    assert synced(project, "## Some text here.\n") == "## Etwas Text hier.\n"


def test_names_stay_in_an_adopted_page_and_an_untranslated_list_does_not(project):
    names, points = (
        "## Docker Compose\n\n- `make`\n",
        "## Asked questions\n\n- Fast start\n- Small size\n",
    )
    project.write("docs/de/a.md", f"{names}\nNimm das.\n\n{points}")
    assert (
        synced(project, f"{names}\nUse that.\n\n{points}")
        == f"{names}\nNimm das.\n\n{points.upper()}"
    )


def test_a_page_s_metadata_and_its_links_titles_are_translated_as_in_a_file(project):
    page = 'Title: The house\nSlug: the-house\n\nSee [it][a].\n\n[a]: /b "The door"\n'
    wanted = 'Title: THE HOUSE\nSlug: the-house\n\nSEE [IT][a].\n\n[a]: /b "THE DOOR"\n'
    assert synced(project, page) == wanted
    project.sync(*DOCS, "--check")
    assert synced(project, page.replace("/b", "/c")) == wanted.replace("/b", "/c")
