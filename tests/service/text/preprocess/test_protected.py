import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.spans import OBJECT

NAMES = r"""
%s %(name)s %1$s %@ %% %1 %-10s %Y {} {0} {user.name} {name!r} {{guest}} {{{raw}}} %{user} #{user}
$HOME ${HOME} ${A:-${B}} $(date) $1 %APPDATA% https://example.org/a-b/c?day=monday&x=1#top
www.example.org https://example.org/wiki/Bank_(river) example.org/help example.de/help
red.house+x@example.co.uk o'neil@example.org @anna_b #GreenHouse #день </s> <unk> <extra_id_0>
>>deu<< <b> <br/> <|endoftext|> &amp; \n \r\n \u00e9 \033[0m /usr/local/bin ~/.config/app.toml
../a/b ./run.sh docs/red-house.md src/main.rs notes.txt C:\Users\anna\a.txt \\host\share
max_length __init__ MAX_SIZE
""".split()  # noqa: SIM905
NAMES += [
    "{% if user %}",
    "{{ user | upper }}",
    "{first name}",
    "{n, plural, one {# file} other {# files}}",
    "$(ls -l $(pwd))",
    "`make clean`",
    '<a href="/x y">',
    "\x1b[1;31m",
    r"C:\Program Files\App",
    OBJECT,
]
NUMBERS = ["12345", "AB1234567x", "ORD-2024-77000", "12345.67", "%d", "%1$d", "%.2f", "%lld"]
NUMBERS += ["%(count)d", "{count}", "{{ count }}", "{fileCount}", "{n, number}", "{0:N2}", "{:.1f}"]
EMOJI = ["📦", "👩🏽‍🔧", "🇩🇪🇫🇷", "1️⃣", "#️⃣", "❤️", "🎉🎉👍🏿", "🏴\U000e0067\U000e0062\U000e007f"]


def found(text):
    return [(text[start:end], kind) for start, end, kind in protected_spans(text)]


@pytest.mark.parametrize(
    ("piece", "kind"),
    [(piece, "name") for piece in NAMES]
    + [(piece, "number") for piece in NUMBERS]
    + [(piece, "emoji") for piece in EMOJI],
)
def test_a_piece_is_found_without_its_surroundings(piece, kind):
    for special_tokens in [
        "@@",
        "Take @@ home.",
        "Take @@.",
        "It is here (see @@), too.",
        "请看@@。",
    ]:
        assert found(special_tokens.replace("@@", piece)) == [(piece, kind)]


@pytest.mark.parametrize(
    "text",
    [
        "It weighs 3,300,447 grams, or 3.25 tonnes, as of 12/03/2024.",
        "50% of them got a 20%discount, and 5 % of those 100%.",
        "It costs $5, $1.50, US$20 or $1 million.",
        "He and/or she drove 50 km/h, e.g. in the U.S. on 24/7 duty / at night.",
        "We are #1 in C# at AT&T; meet @ noon if a < b and c > d.",
        "I don`t know and won`t ask.",
        "Acme® is _very_ good {as we all know by now} and { so on",
    ],
)
def test_prose_is_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("%s%d of %dx%d", ["%s", "%d", "%d", "%d"]),
        ("5%d and %d%%", ["%d", "%d", "%%"]),
        ("Copy $1 to $2 for $5.", ["$1", "$2"]),
        ("a 10000-strong crowd", ["10000"]),
        (r"One\nTwo", [r"\n"]),
        ("{ and {name}", ["{name}"]),
        ("访问https://example.org/a了解详情", ["https://example.org/a"]),
        ("Wait...anna@example.org", ["anna@example.org"]),
    ],
)
def test_pieces_end_where_they_should(text, pieces):
    assert [piece for piece, _ in found(text)] == pieces


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(NAMES + NUMBERS + EMOJI + list("{}%$ .-")) | st.text(max_size=3)))
def test_pieces_are_ordered_and_leave_no_long_number_out(parts):
    text = "".join(parts)
    pieces = protected_spans(text)
    assert all(0 <= start < end <= len(text) for start, end, _ in pieces)
    assert all(first.end <= second.start for first, second in pairwise(pieces))
    edges = [0, *(edge for piece in pieces for edge in piece[:2]), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        assert not re.search(r"[0-9]{5}", text[start:end])
