"""`sync` with the files of .NET, of Qt and of Apple's plurals."""

import pytest

from tests.service.formats.resources.test_qt import EMPTY, draft, finished, message, numerus, ts
from tests.service.formats.resources.test_resx import DESIGNER, data, resx
from tests.service.formats.resources.test_stringsdict import FILES, entry, plist, plural
from tests.service.sync.test_formats import ARCHIVE, check, synced

SIZE = '<data name="go.Size" type="System.Drawing.Size"><value>{}, 23</value></data>'
TYPESCRIPT = "export const go = 'Go on';\n"


def template(*messages):
    return ts(*messages, language="")


def in_place(project, content, *flags, status=0):
    project.write("app_de.ts", content)
    project.sync("app_de.ts", "app_de.ts", *flags, status=status)
    return project.read("app_de.ts")


def test_a_satellite_has_only_strings_and_what_a_person_adds(project):
    locked = data("name", "my app", "{Locked}")
    source = resx(SIZE.format(75), data("go.Text", "go"), DESIGNER, locked, data("b", "stay"))
    assert synced(project, ".resx", source) == resx(
        data("go.Text", "GO"), locked, data("b", "STAY")
    )
    held = resx(data("go.Text", "Los"), SIZE.format(99), locked, data("b", "STAY"))
    source = source.replace(data("b", "stay"), data("c", "run"))
    assert synced(project, ".resx", source, held) == held.replace(
        data("b", "STAY"), data("c", "RUN")
    )
    check(project, ".resx")


def test_an_empty_satellite_is_filled(project):
    assert synced(project, ".resx", resx(data("a", "go")), resx()) == resx(data("a", "GO"))


@pytest.mark.parametrize(("text", "status"), [("{1} zahlt {0:N0}", 0), ("{{0}} zahlt {1}", 1)])
def test_a_composite_format_is_checked(project, text, status):
    synced(project, ".resw", resx(data("a", "pay {0:N2} by {1}")), resx(data("a", text)))
    check(project, ".resw", status=status)


def test_a_resx_file_has_its_language_in_its_name(project):
    for name in ("Main.resx", "Main.ja.resx", "Views/Home.en-US.resx", "Views/Home.ja.resx"):
        project.write(f"src/{name}", resx(data("a", "go")))
    project.write("src/appsettings.json", '{"mode": "fast"}')
    outcome = project.sync("src", "src/{path}", to="de,pt_BR")
    assert ".json (1)" in outcome.err
    made = {name for name, content in project.files().items() if b">GO<" in content}
    stems = "src/Main", "src/Views/Home"
    assert made == {f"{stem}.{code}.resx" for stem in stems for code in ("de", "pt-BR")}
    project.sync("src", "src/{path}", "--check", to="de,pt_BR")


def test_a_qt_file_has_its_language_in_its_name_and_typescript_is_passed_over(project):
    project.write("src/app_en.ts", ts(message("go"), language="en"))
    project.write("src/app_fr.ts", ts(message("go", finished("va")), language="fr"))
    project.write("src/main.ts", TYPESCRIPT)
    assert ".ts (1)" in project.sync("src", "src/{path}", to="de,pt-BR").err
    assert project.names("src") == [
        "app_de.ts",
        "app_en.ts",
        "app_fr.ts",
        "app_pt_BR.ts",
        "main.ts",
    ]
    assert project.read("src/app_pt_BR.ts") == ts(message("go", draft("GO")), language="pt_BR")


def test_qt_files_without_a_template_are_filled_in_place(project):
    for code in ("de_DE", "fr", "ja"):
        project.write(f"src/{code}.ts", ts(message("go"), language=code))
    project.sync("src", "src/{path}", to="de,fr")
    filled = {each: "GO" in project.read(f"src/{each}") for each in project.names("src")}
    assert filled == {"de_DE.ts": True, "fr.ts": True, "ja.ts": False}


def test_typescript_is_refused_alone_and_passed_over_among_others(project):
    project.write("main.ts", TYPESCRIPT)
    project.write("app.ts", template(message("go")))
    assert "seems to be TypeScript" in project.sync("main.ts", "{lang}/{path}", status=1).err
    project.run("app.ts", "main.ts", "--to", "de", "--output", "{lang}/{path}")
    assert project.names("de") == ["app.ts"]


def test_a_comment_tells_two_messages_apart(project):
    def both(first, second):
        return message("open", first, "<comment>verb</comment>"), message("open", second)

    held = ts(*both(finished("öffnen"), finished("offen")))
    assert synced(project, ".ts", template(*both(EMPTY, EMPTY)[::-1]), held) == held
    left = synced(project, ".ts", template(message("open")))
    assert left == ts(message("open", finished("offen")))
    assert "öffnen" in ARCHIVE.read_text()


def test_a_finished_translation_moves_with_its_comment_and_its_state(project):
    own = message("go", finished("Los"), "<translatorcomment>kurz</translatorcomment>")
    synced(project, ".ts", template(message("go")), ts(own))
    assert synced(project, ".ts", ts(message("go"), context="New")) == ts(own, context="New")


def test_a_reworded_message_is_unfinished_until_it_is_accepted(project):
    def own(source, translation=EMPTY):
        return message(source, translation, attributes=' id="go"')

    synced(project, ".ts", template(own("go")), ts(own("go", finished("Los"))))
    assert synced(project, ".ts", template(own("go on"))) == ts(own("go on", draft("Los")))
    assert "outdated" in check(project, ".ts", status=1)


def test_a_vanished_message_stays_and_can_come_back(project):
    old = message("stay", draft("Bleib", "vanished"))
    source = template(message("go"), message("run", draft("", "vanished")))
    assert synced(project, ".ts", source, ts(old)) == ts(message("go", draft("GO")), old)
    check(project, ".ts")
    assert synced(project, ".ts", template(message("stay"))) == ts(message("stay", draft("Bleib")))
    check(project, ".ts")


def test_what_lupdate_carries_to_a_new_source_is_translated_again_if_it_is_ours(project):
    in_place(project, ts(message("open the file"), message("shut the door", finished("Tür zu"))))
    old = "<oldsource>open the file</oldsource>"
    theirs = message("shut the doors", draft("Tür zu"), "<oldsource>shut the door</oldsource>")
    updated = in_place(project, ts(message("open the files", draft("OPEN THE FILE"), old), theirs))
    assert updated == ts(message("open the files", draft("OPEN THE FILES"), old), theirs)
    in_place(project, updated, "--check", status=1)
    accepted = in_place(project, updated, "--accept")
    assert finished("Tür zu") in accepted
    in_place(project, accepted, "--check")


def test_the_source_languages_own_qt_file_is_not_overwritten(project):
    content = ts(message("go", finished("Go on")), language="en")
    assert in_place(project, content, status=1) == content


def test_a_finished_message_may_be_empty(project):
    kept = message("go", finished(""))
    done = synced(project, ".ts", template(message("go"), message("stay")), ts(kept))
    assert done == ts(kept, message("stay", draft("STAY")))
    check(project, ".ts")


def test_a_missing_numerus_form_is_filled(project):
    source = "%n cat(s)"
    done = synced(
        project, ".ts", template(numerus(source, "")), ts(numerus(source, "%n Katze", ""))
    )
    assert done == ts(numerus(source, "%n Katze", "%n CATS"))


@pytest.mark.parametrize(
    ("forms", "fault"),
    [
        (["eine in %L1", "%Ln in %1"], ""),
        (["%n in %1", "viele in %1"], "lacks the placeholder %n"),
        (["%n in %1", "%n in %2"], "has the placeholder %2"),
        (["%n in %1"], "has 1 plural forms, and should have 2"),
    ],
)
def test_numerus_forms_are_checked(project, forms, fault):
    source = "%n cat(s) in %1"
    synced(project, ".ts", template(numerus(source, "")), ts(numerus(source, *forms)))
    assert fault in check(project, ".ts", status=int(bool(fault)))


def test_a_stringsdict_follows_its_source_and_keeps_corrections(project):
    def done():
        project.sync("en.lproj", "{lang}.lproj/{path}")
        return project.read("de.lproj/a.stringsdict")

    def files(one, other, value_type="ld"):
        forms = plural(zero="NO FILES", one=one, other=other)
        return entry(n=forms | {"NSStringFormatValueTypeKey": value_type})

    project.write("en.lproj/a.stringsdict", plist(a=FILES, b=entry("go %#@n@", n=FILES["n"])))
    assert "GO %#@n@" in done()
    project.write("de.lproj/a.stringsdict", done().replace("ONE FILE", "eine Datei", 1))
    project.write("en.lproj/a.stringsdict", plist(c=FILES).replace("ld", "d"))
    assert done() == plist(c=files("eine Datei", "%d FILES", "d"))


@pytest.mark.parametrize(
    ("text", "fault"),
    [("%2$@ hat %1$#@n@", ""), ("%@ hat %#@n@", "another order"), ("%2$@ hat", "lacks")],
)
def test_a_format_keys_variables_are_checked(project, text, fault):
    source, held = (plist(a=entry(each, n=FILES["n"])) for each in ("%#@n@ by %@", text))
    synced(project, ".stringsdict", source, held)
    assert fault in check(project, ".stringsdict", status=int(bool(fault)))
