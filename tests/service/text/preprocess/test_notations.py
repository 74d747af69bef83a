import time

import pytest

from crossgaze.text.preprocess.protected import code_names, protected_spans
from tests.support.word_by_word import WordByWord

PIECES = r"""
<%= user.name %>
<% if count > 1 then %>
<?php echo "the name"; ?>
\(a \in B\)
\(f(x) = 1\)
\(user.name)
\[ x = \frac{a}{b} \]
$$\sum_i x_i \text{ for all}$$
$x > 0$
$n$
\alpha
\cite[p. 3]{smith}
\ref{fig:one}
\begin{equation}
\times
--all
--dry-run
--output-dir=build/out
colour=red
DEBUG=true
[gallery ids="1,2" size=large]
<@!1234>
<#9876>
<:smile_cat:1234>
<t:1700:R>
<sprite=3>
550e8400-e29b-41d4-a716-4466a5440b00
a1b2c3d
owner/repo#12
#123
std::vector
node->next
Set<Token>
Map<String, List<Integer>>
std::vector<int>
Option<&str>
Result<T, E>
dict[str, list[int]]
String[]
application/json
text/html
2*3*4
@if (user.IsAdmin)
@lang('shop.title')
$user.name
%place
%<name>s
%1$tB
%2$,d
%L2
_MENU_
###query###
((name))
[site:page-title]
[[Main Page]]
""".strip().splitlines()


def found(text):
    return [text[start:end] for start, end, _ in protected_spans(text)]


@pytest.mark.parametrize("piece", PIECES)
def test_a_notation_is_one_piece(piece):
    for sentence in ["@@", "Take @@ home.", "Take @@.", "It is here (see @@), too."]:
        assert found(sentence.replace("@@", piece)) == [piece]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (r"One\nthen two\tand three", [r"\n", r"\t"]),
        (r"One\NTwo\hand \fBthree\fP", [r"\N", r"\h", r"\fB", r"\fP"]),
        ("title=The red house", ["title="]),
        ("Edit .gitignore or .env.local now.", [".gitignore", ".env.local"]),
        ("Thanks :) I am sad :( but fine ;-) <3", [":)", ":(", ";-)", "<3"]),
        ("=== The end ===", ["===", "==="]),
        ("- - - The end - - -", ["- - -", "- - -"]),
        ("Born ____/__/__ in ___.", ["____/__/__", "___"]),
        ("The end........ 12, or not....", ["........"]),
        ("< Back", ["<"]),
        ("Next page >>", [">>"]),
        ("It was --and I agree-- good, so <3 days.", []),
        ("It costs $5 + tax, or 6$ in all.", []),
        ("Pay $5 to $10, or 3$ and 4$.", []),
        ("The text/image ratio (a list:) is defaced ...and more", []),
        ("Est-ce vrai ?", []),
        ("Press<Enter>now, or End<LF> the file[s]", ["<Enter>", "<LF>"]),
        ("See [4] the [Pg 7]door and [12]windows.", ["[Pg 7]", "[12]"]),
    ],
)
def test_notations_are_told_from_prose(text, pieces):
    assert found(text) == pieces


def test_dotted_names_are_told_from_a_missing_space():
    text = "Set log.level in main.rs at example.de, e.g. now.it is small.the end"
    assert [text[slice(*each)] for each in code_names(text, "en")] == [
        "log.level",
        "main.rs",
        "example.de",
    ]


def test_the_marks_that_isolate_a_value_come_back():
    text = "Sent to \u2068{name}\u2069 from \u2068home\u2069."
    assert WordByWord().text(text, "a.txt") == "SENT TO \u2068{name}\u2069 FROM HOME."


@pytest.mark.parametrize(
    "unit",
    ["<% ", "<?php ", "\\(", "\\[ ", "$a ", "--ab ", "[ab c=", "ab.", "= ", "Ab<T, ", "ab[int "],
)
def test_openings_without_ends_take_linear_time(unit):
    def seconds(count):
        start = time.process_time()
        protected_spans(unit * count + "end")
        return time.process_time() - start

    assert seconds(8000) < 24 * seconds(1000) + 0.05
