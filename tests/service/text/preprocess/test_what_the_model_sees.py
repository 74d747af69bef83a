"""How variables, icons, neighbouring texts, capitals and code are read."""

import pytest

from tests.service.formats.formatted_paragraphs import every_format, translated
from tests.support.word_by_word import WordByWord, mirrored, same, swapping


def shown(text, name="a.txt"):
    """The sentences that a model is given. One that changes nothing must give the text back."""
    model = WordByWord(same)
    assert model.text(text, name) == text
    return model.shown


@pytest.mark.parametrize(
    "variable",
    [
        *("[player]", "[Name]", "[sword]", "[povname]", "[e.name]", "[hero!t]", "[first_name]"),
        *("[CITY]", "[[user]]", "[Root.GetName]", "$WHO|Y$", "@name@", "*|FNAME|*", "%%name%%"),
        *("<%= user.name %>", "<<print $name>>", "\\N[1]", "<sprite=3>", "[/b]", "C#", "C++"),
        *("[First Name]", "[order number]", "FY 22", "CY 2023/24", "ORDER BY", "LEFT OUTER JOIN"),
    ],
)
def test_a_variable_is_set_aside(variable):
    assert shown(f"We saw {variable} there.") == ["We saw X1 there."]


@pytest.mark.parametrize(
    "text",
    [
        "It was there [sic] fault.",
        "[Music] We are back.",
        "[thud] What was that?",
        "I was like [groans] no.",
        "We told them that [he] had left.",
        'She said "the [government] must act".',
        'She said "the [player] was late".',
        "We asked [Obama] to come.",
        "[T]he file[s] are gone.",
        "Add a photo [optional] and [your name] here.",
    ],
)
def test_a_word_of_prose_in_brackets_is_translated(text):
    assert shown(text) == [text]


@pytest.mark.parametrize(
    ("marked", "seen"),
    [
        ("Q<sub>heat loss</sub>", "X1"),
        ("T<sub>environmental</sub>", "X1"),
        ("ΔT<sub>water, in</sub>", "X1"),
        ('P<span style="vertical-align: sub">in</span>', "X1"),
        ("prices<sub>before</sub>", "prices"),
        ("costs <sup>(1)(2)</sup>", "costs"),
        ("costs <sup>(iii)</sup>", "costs"),
        ("costs<sup>(a), (b), (c), (d)</sup>", "costs"),
    ],
)
def test_an_index_or_a_note_s_mark_is_not_read_as_a_part_of_its_word(marked, seen):
    model = WordByWord(mirrored)
    written = model.text(f"<p>we saw {marked} there</p>", "a.html")
    assert [each.split() for each in model.shown] == [["we", "saw", seen, "there"]]
    assert f"there {marked} saw" in written.replace("There", "there")


@pytest.mark.parametrize(
    ("text", "calm"), [("ORDER BY", "Order by"), ("So ORDER BY NIGHT", "So order by night")]
)
def test_words_of_sql_among_other_capitals_are_prose(text, calm):
    assert shown(text) == [calm]


def test_a_note_s_mark_keeps_its_space_before_a_full_stop():
    model = WordByWord(lambda _: [("Kosten", 0), (" stiegen", 1), (".", 2)])
    assert model.text("Costs rose <sup>(a)</sup>.", "a.html") == "Kosten stiegen <sup>(a)</sup>."


def test_a_variable_for_an_amount_is_shown_as_a_number():
    assert shown("You have [gold] coins.") == ["You have 37 coins."]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("must be less than %{count}", "must be less than X1"),
        ("must be over %d or empty", "must be over X1 or empty"),
        ("must be less than %{count} metres", "must be less than 37 metres"),
    ],
)
def test_a_limit_is_shown_as_a_number_only_with_its_unit(text, wanted):
    assert shown(text) == [wanted]


@pytest.mark.parametrize(
    "icon",
    [
        '<span class="material-icons">search</span>',
        '<span class="a material-symbols-rounded">\n  arrow_back\n</span>',
        "<span style=\"font-family: 'Material Icons'\">home</span>",
        '<i aria-hidden="true">home</i>',
        '<i class="icon">delete</i>',
        "<mat-icon>home</mat-icon>",
        "<v-icon small>close</v-icon>",
    ],
)
def test_an_icons_name_is_no_word(icon):
    page = f"<p><button>{icon} Go on</button></p><p>Tap {icon} to begin.</p><p>{icon}</p>"
    assert shown(page, "a.html") == ["Go on", "Tap X1 to begin."]


def test_an_icon_is_known_in_a_string_and_a_word_beside_one_is_translated():
    assert shown('{"a": "Tap <mat-icon>home</mat-icon> now"}', "a.json") == ["Tap X1 now"]
    page = '<p><a class="icon">more</a></p><p><span class="has-icon">next</span></p>'
    assert shown(page, "a.html") == ["more", "next"]


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        ("<button>Buy it</button><span>only 3 left</span>", ["Buy it", "only 3 left"]),
        ("<button>Buy it</button> <span>only 3 left</span>", ["Buy it", "only 3 left"]),
        ("<button>Buy it</button>only 3 left", ["Buy it", "only 3 left"]),
        ("<span>Free delivery</span><span>only today</span>", ["Free delivery", "only today"]),
        ('<a href="/">Inbox</a><span>12 new</span>', ["Inbox", "12 new"]),
        ("<span>Sold out!</span><span>more soon</span>", ["Sold out!", "more soon"]),
        ("<span>new</span><span>cheap</span><span>green</span>", ["new", "cheap", "green"]),
        (
            "<span>12</span><span>posts</span><span>3</span><span>friends</span>",
            ["posts", "friends"],
        ),
        ("<span>It is under</span><span>stand</span><span>able</span>", ["It is understandable"]),
        ("Press <button>Save</button> to go on", ["Press Save to go on"]),
        ("<span>It is un</span><span>happy now</span>", ["It is unhappy now"]),
        ("<span>The sun</span><span>flower grew</span>", ["The sunflower grew"]),
        ("<span>Bring 5</span><span>kg more</span>", ["Bring 5kg more"]),
    ],
)
def test_elements_that_touch_are_apart_unless_they_share_a_word(page, wanted):
    assert shown(f"<div>{page}</div>", "a.html") == wanted


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("Double room|breakfast included|no pets allowed", 3),
        ("Double room|breakfast included|no pets.", 3),
        ("Open daily|closed on holidays", 2),
        ("Two bedrooms with|large windows|quiet street", 2),
        ("two eggs|some milk|a little salt", 3),
        ("Sea view|with balcony|for two people|no breakfast", 4),
        ("breakfast included|no pets allowed.", 2),
        ("Learn to build|a small house|in ten days", 1),
        ("Young children|must wear a helmet|on this road", 1),
        ("Please close the door|when you leave|the building", 1),
        ("The old dog|slept quietly|all afternoon.", 1),
        ("Fresh bread|is baked here", 1),
        ("Prices rose|sharply last year.", 1),
        ("She took the train from|London today.", 1),
    ],
)
@pytest.mark.parametrize(("name", "line_break"), [("a.html", "<br>"), ("a.md", "\\\n")])
def test_a_break_parts_a_list_and_no_sentence(lines, count, name, line_break):
    assert len(shown(lines.replace("|", line_break), name)) == count


def test_a_heading_and_a_line_end_of_the_source_run_on():
    page = "<h1>Build better<br>products faster</h1><p>Open daily\nclosed on holidays</p>"
    assert shown(page, "a.html") == [
        "Build better products faster",
        "Open daily closed on holidays",
    ]


@pytest.mark.parametrize(
    ("text", "calm", "wanted"),
    [
        ("do NOT open it", "do not open it", "it open NOT do"),
        ("THE OLD WOMAN left", "The old woman left", "Left WOMAN OLD THE"),
        ("THE CAT left", "The cat left", "Left CAT THE"),
        ("HE WOKE early", "He woke early", "Early WOKE HE"),
        ("it is VERY GOOD now", "it is very good now", "now GOOD VERY is it"),
    ],
)
def test_capitals_are_read_in_lower_case_and_written_again(text, calm, wanted):
    model = WordByWord(mirrored)
    assert model.text(text, "a.txt").casefold() == wanted.casefold()
    assert model.shown == [calm]
    capitals = [word for word in model.text(text, "a.txt").split() if word.isupper()]
    assert capitals == [word for word in wanted.split() if word.isupper()]


@pytest.mark.parametrize(
    "text",
    [
        "The WHO and the US agree.",
        "Ask the IT team about NASA.",
        "Type STOP to end it.",
        "Send a GET request at 5 PM.",
        "They call it Project BIG now.",
        "It is read AND/OR written.",
    ],
)
def test_acronyms_and_keywords_keep_their_capitals(text):
    assert shown(text) == [text]


@pytest.mark.parametrize(
    "code",
    [
        '"name": "Blue door",',
        "“name”: “Blue door”,",
        '"colours": [',
        '{ "open": true, "size": 3 },',
        '["dark red", "blue"]',
        "const total = price + tax;",
        'print("Good morning")',
        "def open_door(key):",
        "if (door.open) {",
        "from house import door",
        "SELECT * FROM doors",
        "font-weight: bold;",
        "$ git push origin main",
        "FY 22",
    ],
)
def test_a_line_of_code_stays(code):
    assert shown(f"Send this\n{code}\nand wait") == ["Send this", "and wait"]


def test_a_whole_sample_of_json_stays():
    sample = '{\n  "colours": [\n    "dark red",\n    "light blue"\n  ],\n  "open": true\n}'
    assert shown(f"Send this:\n{sample}\nThen wait.") == ["Send this:", "Then wait."]


@every_format
def test_code_stays_and_typed_tags_pair_in_every_format(format):
    paragraphs = [['"name": "Blue door",'], ["take the {b}blue door{/b} now"]]
    seen, written, _ = translated(format, paragraphs, mirrored)
    assert seen == ["take the blue door now"]
    texts = ["".join(text for text, _ in each) for each in written]
    assert texts == ['"name": "Blue door",', "now {b}door blue{/b} the take"]


@pytest.mark.parametrize(
    "text",
    [
        '"Warning": do not open',
        "file(s)",
        "size(in bytes)",
        "$ per hour",
        "Total = 5",
        "return the goods;",
        "import duties from abroad",
        "npm install failed",
        "EU 27",
    ],
)
def test_prose_that_looks_like_code_is_translated(text):
    assert len(shown(text)) == 1


@pytest.mark.parametrize("piece", ["{name}", "%s", "a.json", "%d"])
def test_a_sentence_may_end_in_a_placeholder(piece):
    assert len(shown(f"Hello {piece}. See the list.")) == 2


@pytest.mark.parametrize("address", ["https://a.org/b/**", "https://a.org/**b**", "www.a.org/b_"])
def test_marks_that_end_a_bare_address_are_not_escaped(address):
    assert WordByWord(mirrored).text(f"see {address} now", "a.md") == f"now {address} see"


@pytest.mark.parametrize(
    ("text", "target", "wanted"),
    [
        ("say “hello” now", "de", "say „hello“ now"),
        ("say “hello” now", "fr", "say « hello » now"),
        ("say “hello” now", "pt-BR", "say “hello” now"),
        ('say "hello" now', "de", 'say "hello" now'),
    ],
)
def test_quotation_marks_are_curly_if_the_sources_are(text, target, wanted):
    model = WordByWord(swapping({"“": '"', "”": '"'}))
    assert model.text(text, "a.txt", target=target) == wanted


@pytest.mark.parametrize(
    "word",
    [
        *("«Last Name»", "«Address Line 1»", "«Start_Of_Term»", "«GreetingLine»", "<<Due Date>>"),
        *("re{verb}ing", "{verb}ed", "un{action}", "{width}px", "Pre{{step}}", "${gap}rem"),
    ],
)
def test_a_merge_field_or_a_word_with_a_variable_in_it_is_set_aside_whole(word):
    assert shown(f"We saw {word} there.") == ["We saw X1 there."]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Fill in the «Last Name» first.", "Fill in the «Last Name» first."),
        ("Leave «City» field empty.", "Leave «City» field empty."),
        ("We read «Great Expectations» there.", "We read «Great Expectations» there."),
        ("We were{where}editing.", "We were X1 editing."),
    ],
)
def test_quoted_words_and_whole_words_beside_a_variable_are_text(text, wanted):
    assert shown(text) == [wanted]


@pytest.mark.parametrize(
    "mark",
    [
        '<span class="pagenum"><a id="p7">[Pg 7]</a></span>',
        '<span class="pagenum"><a id="p7"></a>{vii}</span> ',
        '<span epub:type="pagebreak" id="p7">7</span> ',
        '<span role="doc-pagebreak">7</span>',
        '<span class="linenum">70</span>',
    ],
)
def test_a_printed_page_s_number_is_no_part_of_its_sentence(mark):
    assert shown(f"<p>We saw the {mark}river there.</p>", "a.html") == ["We saw the river there."]


def test_a_page_s_number_that_is_spoken_of_is_a_word():
    assert shown('Page <span class="page-number">3</span> of 9', "a.html") == ["Page 3 of 9"]
