"""Weblate's own engines, unchanged. check_clients.py runs this in Weblate's environment.

Weblate gets no database: its units are real models that are never saved, and a project's glossary
is put in the cache where Weblate keeps it.
"""

import sys
import unittest
from importlib.metadata import version
from pathlib import Path

import django
from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.cache import cache
from django.test import override_settings
from weblate import settings_example

URL, KEY = sys.argv[1:]
OWN_SETTINGS = {
    "DATABASES": {},
    "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
    "CELERY_BROKER_URL": "memory://",
    "CELERY_RESULT_BACKEND": None,
    "DATA_DIR": str(Path.cwd() / "weblate"),
    "CACHE_DIR": str(Path.cwd() / "weblate" / "cache"),
    "LOGGING": {},
    "SECRET_KEY": "signs nothing",
    "SITE_DOMAIN": "localhost",
}
defaults = {name: value for name, value in vars(settings_example).items() if name.isupper()}
settings.configure(**defaults | OWN_SETTINGS)
django.setup()

# These can be imported only once Django is set up.
from weblate.lang.models import Language, Plural  # noqa: E402
from weblate.machinery.deepl import DeepLTranslation  # noqa: E402
from weblate.machinery.libretranslate import LibreTranslateTranslation  # noqa: E402
from weblate.trans.models import Component, Project, Translation, Unit  # noqa: E402
from weblate.utils.state import STATE_TRANSLATED  # noqa: E402

ENGLISH, GERMAN = Language(code="en"), Language(code="de")
PROJECT = Project(id=1, slug="shop")
CAR = "The car is blue."
# A source, its flag in Weblate, and where its placeholders belong in German.
PLACEHOLDERS = [
    ("Hello, %s!", "c-format", r"^Hallo,? %s!$"),
    ("You have %d new messages.", "c-format", r"^Sie haben %d neue Nachrichten\.$"),
    ("The file %(name)s was deleted.", "python-format", r"^Die Datei %\(name\)s wurde \w+\.$"),
    ("{user} sent you {count} files.", "python-brace-format", r"^{user} .* {count} Dateien"),
    ("Page %1$d of %2$d", "c-format", r"^Seite %1\$d von %2\$d$"),
    ("The <b>house</b> is red.", "xml-text", r"^Das <b>Haus</b> ist rot\.$"),
    ('Click <a href="/next">here</a> to continue.', "xml-text", r'<a href="/next">hier</a>'),
]


def unit_of(source, flags="", **fields):
    component = Component(project=PROJECT, slug="app", source_language=ENGLISH, file_format="po")
    translation = Translation(component=component, language=GERMAN, plural=Plural(language=GERMAN))
    return Unit(translation=translation, source=source, flags=flags, **fields)


def set_glossary(tsv):
    cache.set(PROJECT.get_glossary_tsv_cache_key(ENGLISH, GERMAN), tsv)


class EngineChecks:
    """What both engines must do."""

    def setUp(self):
        cache.clear()
        set_glossary("")
        form = self.form()
        self.assertTrue(form.is_valid(), form.errors.as_text())
        self.engine = self.engine_class(form.serialize_form())

    def form(self, key=KEY, **options):
        """The administrator's form, which lists languages and translates a word to validate."""
        fields = {"url": f"{URL}/", "key": key, "source_language": "auto", "formality": "default"}
        return self.engine_class.settings_form(self.engine_class, fields, **options)

    def translated(self, unit):
        [[suggestion]] = self.engine.translate(unit)
        return suggestion["text"]

    def test_a_wrong_key_fails_validation(self):
        self.assertIn("403", self.form(key="wrong").errors.as_text())

    def test_a_project_may_use_a_private_address_once_it_is_allowed(self):
        self.assertIn("non-public", self.form(allow_private_targets=False).errors.as_text())
        with override_settings(ALLOWED_MACHINERY_DOMAINS=["127.0.0.1"]):
            self.assertEqual(self.form(allow_private_targets=False).errors, {})

    def test_languages(self):
        def is_offered(code):
            return self.engine.is_supported(*map(self.engine.map_language_code, ("en", code)))

        self.assertEqual(list(filter(is_offered, ["de", "fr", "ja", "ro"])), ["de", "fr", "ro"])

    def test_placeholders(self):
        for source, flags, expected in PLACEHOLDERS:
            with self.subTest(source):
                unit = unit_of(source, flags)
                _, hidden = self.engine.cleanup_text(source, unit)
                self.assertTrue(hidden, "Weblate saw no placeholder")
                text = self.translated(unit)
                self.assertRegex(text, expected)
                for each in map(self.engine.unescape_text, hidden.values()):
                    self.assertEqual(text.count(each), 1, text)

    def test_characters_that_xml_escapes(self):
        text = self.translated(unit_of("Tom & Anna don't have %d cars.", "c-format"))
        self.assertRegex(text, r"^Tom (&|und) Anna haben [^&;]*%d Autos[^&;]*$")

    def test_a_suggestion_in_the_editor(self):
        unit = unit_of(CAR, target="Der Wagen ist blau.", state=STATE_TRANSLATED)
        [[suggestion]] = async_to_sync(self.engine.atranslate)(unit)
        self.assertEqual(suggestion["text"], "Das Auto ist blau.")

    def test_automatic_translation_of_a_batch(self):
        units = [unit_of("The house is red."), unit_of(CAR)]
        self.engine.batch_translate(units)
        self.assertEqual(
            [each.machinery["translation"] for each in units],
            [["Das Haus ist rot."], ["Das Auto ist blau."]],
        )


class LibreTranslate(EngineChecks, unittest.TestCase):
    engine_class = LibreTranslateTranslation


class DeepL(EngineChecks, unittest.TestCase):
    engine_class = DeepLTranslation

    def test_nothing_is_offered_for_rephrasing(self):
        self.assertEqual(self.engine.get_write_languages(), set())

    def test_a_glossary_and_a_change_to_it(self):
        unit = unit_of("The car has %d doors.", "c-format")
        self.assertRegex(self.translated(unit), r"Auto .*%d Türen")
        set_glossary("car\tFahrzeug")
        self.assertRegex(self.translated(unit), r"Fahrzeug .*%d Türen")
        [(name, identifier)] = self.engine.list_glossaries().items()

        set_glossary("car\tAutomobil\nhouse\tGebäude")
        self.assertRegex(self.translated(unit), r"Automobil .*%d Türen")
        [(new_name, new_identifier)] = self.engine.list_glossaries().items()
        self.assertNotEqual(new_name, name)
        self.assertEqual(new_identifier, identifier, "Weblate could not update it in place")

        self.engine.delete_oldest_glossary()
        self.assertEqual(self.engine.list_glossaries(), {})


if __name__ == "__main__":
    print(f"Weblate {version('weblate')}", flush=True)
    unittest.main(argv=sys.argv[:1], verbosity=2)
