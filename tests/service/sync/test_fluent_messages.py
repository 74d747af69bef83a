"""What translators and programmers do to Fluent's messages between two runs."""

from pathlib import Path

import pytest

from tests.service.sync.test_formats import check, synced

FILES = "a =\n    { $n ->\n        [one] { $n } file\n       *[other] { $n } files\n    }\n"


def test_each_attribute_is_kept_or_replaced_alone(project):
    source = "a = go\n    .title = go on\n    .accesskey = g\n"
    assert synced(project, ".ftl", source) == "a = GO\n    .title = GO ON\n    .accesskey = g\n"
    held = "# Mine\na = Los\n    .title = GO ON\n    .accesskey = L\n"
    assert synced(project, ".ftl", source, held) == held
    source = "a = go\n    .alt = new\n    .title = stay\n    .accesskey = g\n"
    project.write("en.ftl", source)
    check(project, ".ftl", status=1)
    expected = "# Mine\na = Los\n    .alt = NEW\n    .title = STAY\n    .accesskey = L\n"
    assert synced(project, ".ftl", source) == expected
    check(project, ".ftl")


@pytest.mark.parametrize(
    "sources",
    [
        ["a = go\n", "a =\n  .b = stay\n", "a = run\n  .b = stay\n", "a = run\n"],
        ["a =\n  .b = go\n", "a =\n  .c = run\n  .b = go\n", "a =\n  .c = run\n"],
    ],
)
def test_a_message_may_gain_and_lose_its_value_and_attributes(project, sources):
    for source in sources:
        expected = source.replace("go", "GO").replace("stay", "STAY").replace("run", "RUN")
        assert synced(project, ".ftl", source) == expected
        check(project, ".ftl")


def test_a_persons_value_follows_its_text_into_an_attribute(project):
    synced(project, ".ftl", "a = go there\nz = stay\n", "a = Geh hin\nz = Bleib\n")
    source = "a =\n  .label = go there\nz = stay\n"
    assert synced(project, ".ftl", source) == "a =\n  .label = Geh hin\nz = Bleib\n"


def test_a_persons_comment_follows_a_renamed_message(project):
    synced(project, ".ftl", "z = stay\na = go\n", "z = Bleib\n# Mine\na = Los\n")
    assert synced(project, ".ftl", "z = stay\nb = go\n") == "z = Bleib\n# Mine\nb = Los\n"


def test_a_translators_attribute_stays_and_goes_with_its_term(project):
    held = "-tab = Reiter\n    .gender = masculine\nz = Bleib\n"
    assert synced(project, ".ftl", "-tab = tab\nz = stay\n", held) == held
    assert synced(project, ".ftl", "z = stay\n") == "z = Bleib\n"
    assert ".gender = masculine" in Path("crossgaze.archive").read_text()


def test_a_persons_own_variants_stay(project):
    held = "a = { $n ->\r\n  [0] Nichts\r\n  [one] Eine Datei\r\n *[other] {$n} Dateien\r\n}\r\n"
    assert synced(project, ".ftl", FILES, held) == held
    added = synced(project, ".ftl", FILES + FILES.replace("a =", "b =").replace("file", "tab"))
    expected = FILES.replace("a =", "b =").replace("files", "TABS").replace("file", "TAB")
    assert added == held + expected.replace("\n", "\r\n")
    check(project, ".ftl")


def test_a_formatter_is_no_person(project):
    synced(project, ".ftl", "a = go to {$place}\n")
    held = "a =\n    GO TO { $place }\n"
    assert synced(project, ".ftl", "a = run to {$place}\n", held) == "a =\n    RUN TO {$place}\n"


def test_an_emptied_message_is_translated_again(project):
    synced(project, ".ftl", "a = go\nb = stay\n")
    assert (
        synced(project, ".ftl", "a = go\nb = stay\n", "a =\nb = Bleib\n") == "a = GO\nb = Bleib\n"
    )


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Hallo <b>du</b>", "lacks the placeholder $user-name"),
        ("{ $name } <b>{ $user-name }</b>", "has the placeholder $name"),
        ("Hallo { $user-name }", "lacks the tag <b>"),
    ],
)
def test_check_finds_what_would_break(project, text, fault):
    project.write("en.ftl", "a = Hello <b>there</b> { $user-name }\n")
    project.write("de.ftl", f"a = {text}\n")
    assert fault in check(project, ".ftl", status=1)


def test_a_freemarker_template_in_the_folder_is_passed_over(project):
    project.write("en/app.ftl", "a = go\n")
    project.write("en/mail.ftl", "<#if user??>Hello ${user}</#if>")
    assert ".ftl (1)" in project.sync("en", "{lang}/{path}").err
    assert project.names("de") == ["app.ftl"]
