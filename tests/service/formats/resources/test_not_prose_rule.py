"""Which values are no prose, by their shape and by their key."""

import time

import pytest

from crossgaze.formats.file_types import KINDS
from crossgaze.formats.resources.not_prose.rule import why_not_prose
from crossgaze.translator import source_file

BY_SHAPE = {
    "boolean": 'true ¦ false ¦ null ¦ "true"',
    "date pattern": """MMM d, yyyy ¦ dd/MM/yyyy HH:mm ¦ h:mm a ¦ EEEE, MMMM d
        ¦ yyyy-MM-dd'T'HH:mm:ssZ
        ¦ yyyyMMdd_HHmmss ¦ MMMM Do YYYY, h:mm:ss a ¦ MMM d 'at' h:mm a ¦ D MMMM [at] HH:mm ¦ M/d/yy
        ¦ dd.MM.y ¦ yMMMd ¦ EEE ¦ mm:ss ¦ yyyy年M月d日 ¦ %b %d, %Y ¦ %H:%M ¦ %Y-%m-%dT%H:%M:%S
        ¦ F j, Y ¦ Y-m-d H:i:s ¦ g:i a ¦ MM/DD/YYYY ¦ d MMM ¦ h a ¦ hh:mm tt ¦ H:mm ¦ MM/dd ¦ yyyy
        ¦ dd/mm/yyyy ¦ EEE, d MMM yyyy HH:mm:ss Z ¦ h:mma ¦ Mon Jan 2 15:04:05 2006
        ¦ %B %d, %Y at %I:%M %p ¦ %1$tY-%1$tm-%1$td ¦ [Today at] LT ¦ yyyy-MM-ddTHH:mm:ss.fffZ""",
    "number pattern": """#,##0.00 ¦ ¤#,##0.00;(¤#,##0.00) ¦ 0.###E0 ¦ #.##% ¦ 0.00 ¦ #,##0.00 €
        ¦ 0.0a ¦ #,##0 K ¦ #,##0.00;[Red]-#,##0.00""",
    "colour": "#fff ¦ #FF336699 ¦ rgba(0, 0, 0, 0.5) ¦ hsl(120deg 50% 50%)",
    "keyboard shortcut": """Ctrl+S ¦ Ctrl + Shift + Z ¦ CmdOrCtrl+Enter ¦ ⌘⇧K ¦ <Control>q ¦ F5
        ¦ control shift X ¦ Alt-F4 ¦ Ctrl+K, Ctrl+C ¦ Ctrl++ ¦ &lt;Primary&gt;s ¦ Shift+Delete""",
    "media type": "image/png ¦ text/plain ¦ application/vnd.api+json ¦ text/html; charset=utf-8",
    "address": "https://example.com/a?b=c ¦ help@example.com ¦ content://media/external",
    "path": r"""/usr/local/bin ¦ ./build ¦ ~/.config/app ¦ C:\Program Files\App ¦ images/logo.png
        ¦ *.txt ¦ .png ¦ *.jpg;*.png ¦ /api/users/{id} ¦ /settings ¦ @drawable/logo ¦ assets/fonts/
        ¦ src/main/java ¦ bin\Debug\app.exe ¦ ${user.home}/app ¦ My Documents/report.docx""",
    "SVG path": "M12 2L2 7l10 5 10-5z ¦ M 8,5 v14 l11,-7 Z ¦ m0 0h24v24H0z",
    "SQL": """SELECT name FROM users WHERE id = ? ¦ select * from notes ¦ DELETE FROM notes
        ¦ INSERT INTO t (a) VALUES (1) ¦ update notes set done = 1 ¦ CREATE TABLE notes (id INT)
        ¦ select id, name from users where id = 1""",
    "code": """{"name": "value"} ¦ console.log("Hello world") ¦ getName() ¦ color: red; margin: 0
        ¦ .box { display: none } ¦ 1px solid #ccc ¦ npm install left-pad ¦ git commit -m fix
        ¦ function () { return 1; } ¦ --dry-run ¦ page=1&size=20 ¦ const a = 1; ¦ a == 1 && b
        ¦ javascript:void(0) ¦ return true; ¦ .btn-primary ¦ x = y + 1; ¦ %d %-5p %c - %m%n
        ¦ for i in range(10): ¦ from os import path ¦ ./configure --prefix=/usr ¦ echo $HOME ¦ i++
        ¦ new Date() ¦ int main(void) ¦ =SUM(A1:A10) ¦ $(document).ready() ¦ title = "Home"
        ¦ width=device-width, initial-scale=1 ¦ ["one", "two"] ¦ a:hover ¦ all 0.3s ease-in-out
        ¦ translate(10, 20) ¦ bold|italic ¦ List<String>""",
    "regular expression": r"^[a-z]+$ ¦ \d{3}-\d{4} ¦ [A-Za-z0-9 ]+ ¦ (?i)yes|no ¦ .*\.txt ¦ \s+",
    "font name": """sans-serif-medium ¦ monospace ¦ Roboto-Bold ¦ Times New Roman ¦ Segoe UI, 9pt
        ¦ Inter-Bold ¦ "Brand Text", Arial, sans-serif ¦ Open Sans ¦ Helvetica Neue Light
        ¦ Noto Sans CJK JP ¦ IBM Plex Mono ¦ bold 12px Arial ¦ Monospace 11 ¦ Dialog-PLAIN-12""",
    "identifier": """x-ray-maxLength ¦ screen-16color ¦ salsa20-poly ¦ 802.11ac ¦ P-384
        ¦ user_name ¦ MAX_SIZE ¦ onClick ¦ MainActivity ¦ com.example.app.Main ¦ en-US
        ¦ Theme.AppCompat.Light ¦ btn-primary ¦ user-profile-card ¦ v1.2.3 ¦ H.264 ¦ report.pdf
        ¦ 123e4567-e89b-12d3-a456-426614174000 ¦ Europe/Berlin ¦ 0xFF00FF ¦ 1080p ¦ pt_BR
        ¦ App\\Models\\User ¦ std::vector ¦ btn btn-primary ¦ text-sm font-bold
        ¦ __init__ ¦ $HOME ¦ %APPDATA% ¦ item[0].name ¦ DNS-over-TLS ¦ :smile:
        ¦ $artist - $title""",
    "acronym": """PDF ¦ URL ¦ UTF-8 ¦ TLS/SSL ¦ OPML ¦ UNIX (LF) ¦ rtl ¦ IPv6 ¦ CSV (*.csv)
        ¦ PNG… ¦ OS ¦ <b>IP</b> {0} ¦ CC-BY 4.0 ¦ JEP-118 ¦ S/MIME ¦ TIM ¦ AOL IM ¦ ctr ¦ rng
        ¦ DOS/Windows (CR-LF) ¦ GFX (32 bpp)""",
    "language name": "Deutsch ¦ Português (Brasil) ¦ 日本語",
    "name": "hexchat ¦ kramdown ¦ libtorrent: ¦ youtube-dl ¦ Android 14 ¦ Linux",
    "letter": "X ¦ A–Z ¦ Y: ¦ i., ii., iii. ¦ {0} v{1} ¦ f/%.1f ¦ {0} * n + {1}",
    "unit": "16dp ¦ %d MB ¦ KiB/s ¦ {0} ms ¦ %ld s ¦ ↓ %1$s/s ¦ %{value} h ¦ +5s ¦ 4k ¦ Mb/s",
}
PROSE = """Save ¦ on ¦ and/or ¦ sign-in ¦ e-mail ¦ SAVE ¦ OK
    ¦ UNDO ¦ RETRY ¦ SYNC ¦ SKIP ¦ FAQ ¦ Add
    ¦ Hmm ¦ May ¦ a ¦ I ¦ add ¦ Dad ¦ yes/no ¦ Yes/No/Maybe ¦ day/month/year ¦ audio/video ¦ N/A
    ¦ /month ¦ /user/month ¦ up-to-date ¦ drag-and-drop ¦ Read-only ¦ x-ray ¦ 24-hour ¦ 2nd ¦ Step1
    ¦ e.g. ¦ a.m. ¦ Loading... ¦ Co_py ¦ _Save ¦ &File ¦ file(s) ¦ File(s) ¦ eBook ¦ SignIn ¦ URLs
    ¦ DNS ser_vers ¦ VLAN _id ¦ SSH _keys ¦ TCP po_rt ¦ non-iPhone ¦ top-10
    ¦ Bold ¦ red ¦ Georgia ¦ Select a file from the list ¦ SELECT A FILE FROM THE LIST
    ¦ Delete from list ¦ DELETE FROM LIST ¦ select one from here ¦ update the set ¦ Ctrl+Click
    ¦ Press Ctrl+S to save ¦ Shift ¦ shift work ¦ git is not installed ¦ git push failed
    ¦ Export as PDF ¦ PDF export ¦ %d files ¦ %s of %s ¦ color: the one you like ¦ Use dd/MM/yyyy
    ¦ {count, plural, one {# file} other {# files}} ¦ <b>Save</b> ¦ [optional] ¦ (none) ¦ 保存
    ¦ Sans serif fonts ¦ Arial is missing ¦ Europe/Asia ¦ 100% ¦ %s: %s ¦ in/out ¦ AM ¦ TOP 10
    ¦ return home ¦ import from file ¦ well-known ¦ Don't ¦ *required ¦ ...more ¦ #1 ¦ 5min
    ¦ read/write/execute ¦ his/her/their ¦ name=value pairs ¦ LOGOUT ¦ UNMUTE ¦ SEARCH ¦ NEXT
    ¦ %1$sSettings%2$s ¦ Done. ¦ REST ¦ NO ¦ English ¦ {a|b} Save ¦ %s's ¦ %dnd
    ¦ WIDTH ¦ font/size ¦ video/camera ¦ --none-- ¦ INSERT INTO the slot ¦ 5PM ¦ text-only ¦ x
    ¦ C_PUs: ¦ a_llocation ¦ NEU ¦ PREV ¦ UNPIN ¦ SIGN-IN ¦ PDF-Export ¦ &OK
    ¦ Mon ¦ SEP ¦ sep ¦ min ¦ %d min ¦ %d hrs ¦ %d d ¦ %dy ¦ avg ¦ etc. ¦ vol. ¦ ago ¦ BUY ¦ pop-up
    ¦ to-do ¦ opt-in ¦ w/o ¦ %s/mo ¦ $5/hr ¦ Windows ¦ Google account ¦ Hachure ¦ Glaziery
    ¦ unfavorite ¦ obfuscator ¦ reblogs ¦ bitdepth ¦ scrollback ¦ downlaod ¦ pasword ¦ setings
    ¦ glossiest ¦ dyscalculia
    ¦ nib ¦ zip code ¦ import contacts ¦ make changes ¦ new file(s) ¦ cat food ¦ Source Code
    ¦ Mono Audio ¦ 12px wide ¦ print (optional)"""
BY_KEY = [
    ("font_style", "bold", "style name"),
    ("title.textAlign", "center", "style name"),
    ("className", "card large", "style name"),
    ("fontFamily", "Cabin Sketch", "font name"),
    ("font", "Georgia", "font name"),
    ("menu.icon", "home", "identifier"),
    ("type", "button", "identifier"),
    ("pref_theme_key", "theme", "identifier"),
    ("array/sort_order_values.0", "newest", "identifier"),
    ("help.route", "help/start", "path"),
    ("array/country_codes.3", "IT", "identifier"),
    ("textColor", "red", "colour"),
    ("isVisible", "True", "boolean"),
    ("day_date_format", "d", "date pattern"),
    ("save.mnemonic", "S", "keyboard shortcut"),
    ("typeV1.mnemonic", "v", "keyboard shortcut"),
    ("row_selector", "ul > li", "code"),
    ("textTransform", "uppercase", "style name"),
    ("fontSize", "large", "style name"),
    ("styleName", "Heading1", "style name"),
    ("time_format", "short", "date pattern"),
    ("time_format_short", "short", ""),
    ("number_format", "0 a", "number pattern"),
    ("http_method", "POST", "identifier"),
    ("array/language_names.3", "Кыргызча", "language name"),
    ("array/language_names.4", "Kyrgyz", ""),
    ("position", "first", ""),
    ("font_style", "Font style", ""),
    ("font_style_bold", "bold", ""),
    ("font_family", "Typeface", ""),
    ("choose_font", "Choose", ""),
    ("date_format", "Date format", ""),
    ("date_format", "day", ""),
    ("icon", "Icon", ""),
    ("icon", "icon", ""),
    ("key", "stay", ""),
    ("enter_key", "enter", ""),
    ("color_red", "red", ""),
    ("answer_a", "True", ""),
    ("wifi_enabled", "on", ""),
    ("sort_by_type", "kind", ""),
    ("invalid_id", "invalid", ""),
    ("Choose an icon", "choose", ""),
]


def why(text, key="a", source="en"):
    file = source_file(KINDS[".json"], "a.json", b"", {"source": source, "target": "fr"})
    return why_not_prose(text, key.split("."), file)


def listed(values):
    return [each.strip() for each in values.split("¦")]


@pytest.mark.parametrize("reason", BY_SHAPE)
def test_a_value_is_known_by_its_shape(reason):
    found = {each: why(each) for each in listed(BY_SHAPE[reason])}
    assert {each: own for each, own in found.items() if own != reason} == {}


def test_words_are_prose_however_they_are_joined():
    assert {each: why(each) for each in listed(PROSE) if why(each)} == {}


def test_a_key_decides_only_for_a_value_that_is_spelt_as_a_setting():
    assert [(key, text, why(text, key)) for key, text, _ in BY_KEY] == BY_KEY


def test_the_words_of_another_language_are_no_names():
    assert why("Schriftart", "font", source="de") == why("PFAD", source="de") == ""
    assert why("Schriftart", "font", source="auto") == why("GitHub em %s", source="auto") == ""
    assert why("Node.js-Version", source="de") == why("arc-en-ciel", source="fr") == ""


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("de", "dateiübertragungsfehler ¦ herunterzuladende ¦ und ¦ EIN"),
        ("fi", "asetuksistasi ¦ tallennetaan ¦ tai ¦ LUO"),
        ("tr", "indirilenlerden ¦ kaydedilemedi ¦ ile ¦ KAPAT ¦ YENI"),
        ("cs", "%s s %s ¦ %s v %s ¦ ANO"),
    ],
)
def test_inflected_and_short_words_are_prose_whether_or_not_the_language_is_named(source, values):
    found = [(x, each) for x in listed(values) for each in (source, "auto") if why(x, source=each)]
    assert found == []


@pytest.mark.slow
def test_the_time_is_linear():
    pieces = [
        "a",
        "a/",
        "a.",
        "%d",
        "% ",
        "M1 ",
        "d ",
        "'",
        "[",
        "(",
        "a=",
        "0",
        "-",
        "⌘",
        " ",
        "{",
    ]
    starts = ["", "yyyy ", "%Y", "^[", "SELECT ", "a(", "/", "color:", "git -a ", "a {color:", "#"]
    for text in (start + each * 20_000 + "\0é !" for start in starts for each in pieces):
        began = time.process_time()
        why(text)
        assert time.process_time() - began < 0.5, text[:20]
