import pytest

from crossgaze.text.postprocess.amount_signs import sign_edits
from crossgaze.text.spans import with_edits


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("5 € a month or $50 a year", "5 € par mois ou 50 € par an", "5 € par mois ou 50 $ par an"),
        ("It costs £1,200.", "Il coûte 1 200 euros.", "Il coûte 1 200 £."),
        ("It costs €9.50.", "Il coûte $9,50.", "Il coûte €9,50."),
        ("100% of the files", "100 des fichiers", "100% des fichiers"),
        ("It costs $50.", "Il coûte 50 dollars.", None),
        ("$5 or €5", "5 € ou 5 $", None),
        ("$5 €6", "5 $ 6 €", None),
        ("40% of them", "40 pour cent des gens", None),
        ("from 10% to 20%", "de 10 à 20 %", None),
        ("40% of them", "40 % des gens", None),
    ],
)
def test_an_amount_keeps_its_sign(source, text, expected):
    assert with_edits(text, sign_edits(source, text, "fr")) == (expected or text)
