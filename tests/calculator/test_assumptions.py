import re
from decimal import Decimal

import pytest

pytestmark = pytest.mark.anyio
CITED = {
    "tax": "{{r1.sell_tax}}",
    "price": "{{ r1.price }}",
    "holders": "{{r1.holders}}",
    "amount": "{{user.1}}",
    "part": "{{user.2}}",
}


def notes_of(result):
    return [note.text for note in result.notes]


async def test_a_sum_on_cited_figures_assumes_nothing(calc):
    result = await calc.chat(
        {"proceeds": "amount * part / 100 * (1 - tax / 100)"}, CITED, units={"proceeds": "usd"}
    )
    proceeds = result.figures["proceeds"]
    assert (proceeds.value, proceeds.label) == ("175.3086422", "Calculated proceeds")
    assert not proceeds.assumed
    assert not proceeds.bad
    assert proceeds.source.time.year == 2026
    assert result.headline.text == "Calculated: “proceeds” comes to $175.31."
    assert notes_of(result) == ["Your own numbers: “amount” $500; “part” 40%."]
    assert result.figures["amount"].source.upstream == "user"


@pytest.mark.parametrize(
    "formula",
    [
        *["100 - tax", "tax / 365 / 24", "amount / 100 * tax", "amount * tax * 0.01"],
        *["(1 + tax / 100) ** 12 - 1", "(1 + tax / 100) ** (1 / 12)", "1 / price"],
        *["max(amount - price, 0)", "round(price, 2)", "price if tax > 0 else 0"],
        "amount * 100 / (100 + tax)",
    ],
)
async def test_unit_constants_are_no_assumption(calc, formula):
    assert not (await calc.chat(formula, CITED)).figures["answer"].assumed


@pytest.mark.parametrize(
    ("formula", "shown"),
    [
        ("price * 0.37", "0.37"),
        ("100", "100"),
        ("100 + 12", "12; 100"),
        ("1 + 1 + 1", "1"),
        ("price + 100", "100"),
        ("price + 1", "1"),
        ("holders + 1", "1"),
        ("tax + 12", "12"),
        ("tax / 100 + 1 + 1", "1"),
        ("price * (1 + 1 + 1)", "1"),
        ("price * 12 * (12 * price)", "12"),
        ("tax * 0", "0"),
        ("tax ** 0", "0"),
        ("min(tax, 0)", "0"),
        ("prev(tax, 0)", "0"),
        ("0 if tax > 0 else tax", "0"),
        ("tax and 12", "12"),
        ("tax > 12", "12"),
        ("round(tax, -2)", "2"),
        ("price * sum(12)", "12"),
    ],
)
async def test_a_literal_cannot_pass_for_evidence(calc, formula, shown):
    result = await calc.chat(formula, CITED)
    assert result.figures["answer"].assumed
    assert f"Assumed in the formulas: {shown}." in notes_of(result)


@pytest.mark.parametrize("formula", ["tax - tax", "tax / tax * 12", "period", "sum(price)"])
async def test_a_number_made_without_a_literal_is_assumed(calc, formula):
    result = await calc.chat(formula, CITED, periods=37)
    assert result.figures["answer"].assumed
    assert notes_of(result) in (
        ["Assumed number of periods: 37."],
        ["A formula cancels a value against itself, so its result is assumed."],
    )


async def test_only_what_rests_on_an_assumption_is_marked(calc):
    result = await calc.chat(
        {"read": "price * holders", "guess": "price * rise", "later": "guess + read"},
        CITED | {"rise": "3"},
        scenarios={"low": {"price": "1"}},
    )
    marks = {key: result.figures[key].assumed for key in ("read", "guess", "later", "low.read")}
    assert marks == {"read": False, "guess": True, "later": True, "low.read": True}
    assert (result.figures["rise"].assumed, result.figures["low.price"].assumed) == (True, True)
    assert notes_of(result) == [
        "Assumed, not looked up: “rise” 3.",
        "Assumed, not looked up, in scenario “low”: “price” $1.",
    ]


async def test_a_second_calculation_does_not_wash_the_first(calc):
    first = await calc.chat("price * 3", CITED, units={"answer": "usd"})
    second = await calc(
        "x", {"x": "{{r2.answer}}"}, cited={"r2.answer": first.figures["answer"]}.get
    )
    assert second.figures["answer"].assumed
    assert notes_of(second) == ["Carried over from earlier assumptions: “x” $7.50."]


async def test_many_assumptions_take_few_notes(calc):
    inputs = {f"x{n}": n for n in range(20)}
    scenarios = {name: {"x1": 5} for name in ("low", "mid", "high")}
    result = await calc(" + ".join(inputs), inputs, scenarios=scenarios)
    assert len(result.notes) == 4
    assert all(f"“{name}” {value}" in result.notes[0].text for name, value in inputs.items())


@pytest.mark.parametrize(
    "name", ["tax_is_0_percent", "tax_is_zero", "safe_to_buy", "half", "sell_tax", "calc", "table"]
)
async def test_a_name_reaches_no_label_or_template_as_a_claim(calc, name):
    result = await calc({name: f"{name}_ * 2"}, {f"{name}_": 1}, scenarios={name: {f"{name}_": 2}})
    assert f"{name}.{name}" in result.figures
    written = [re.sub(r"\{.*?\}", "", text.template) for text in [result.headline, *result.notes]]
    for figure in result.figures.values():
        assert figure.label.startswith(("Calculated ", "Assumed "))
        written.append(figure.label)
    assert not re.search(r"\d|zero|safe|half|_", " ".join(written))
    assert f"“{name}”" in result.headline.text


@pytest.mark.parametrize(
    ("formula", "unit", "says"),
    [
        ("amount * (1 - tax)", "number", "Divide that by 100"),
        ("amount - amount * tax", "number", "Divide that by 100"),
        ("holders * tax", "usd", "Divide that by 100"),
        ("tax + fee", "number", "Divide that by 100"),
        ("npv(tax, amount, amount)", "number", "Divide that by 100"),
        ("amount * fee / 100", "usd", "already 0.05"),
        ("price / amount", "percent", "Multiply it by 100"),
        ("irr(-amount, amount * 2)", "percent", "Multiply it by 100"),
        ("(1 + fee) ** 12 - 1", "percent", "Multiply it by 100"),
    ],
)
async def test_a_formula_that_is_out_by_a_hundred_is_refused(calc, formula, unit, says):
    refusal = await calc.refusal(formula, CITED | {"fee": "5%"}, units={"answer": unit})
    assert refusal.code == "percent_scale"
    assert says in str(refusal)


@pytest.mark.parametrize(
    ("formula", "unit", "value"),
    [
        ("amount * part * 73 / 36500", "usd", "40"),
        ("amount * fee * part / 100", "usd", "10"),
        ("amount * (100 - part) / 100", "usd", "300"),
        ("part + fee * 100", "percent", "45"),
        ("price / amount * 100", "percent", "0.5"),
        ("part * fee", "percent", "2"),
        ("amount * (1 - fee - part / 100)", "usd", "275"),
    ],
)
async def test_a_formula_at_the_right_scale_is_not(calc, formula, unit, value):
    assert await calc.value(formula, CITED | {"fee": "5%"}, units={"answer": unit}) == value


async def test_a_scenario_keeps_the_scale_of_the_percentage_that_it_replaces(calc):
    result = await calc.chat(
        "part / 100 + fee",
        CITED | {"fee": "5%"},
        scenarios={"typed": {"part": "10%", "fee": "0.01"}, "cited": {"fee": "{{user.2}}"}},
    )
    values = [Decimal(result.figures[f"{name}.answer"].value) for name in ("typed", "cited")]
    assert values == [Decimal("0.11"), Decimal("0.8")]
    assert "Assumed, not looked up, in scenario “typed”: “part” 10%; “fee” 1%." in notes_of(result)


async def test_the_receipt_holds_the_formulas_and_inputs(calc):
    formula = "tax" + " + fee * 100" * 30
    result = await calc.chat(formula, {"tax": CITED["tax"], "fee": "5%"}, units={"answer": "%"})
    assert result.data["formulas"] == [{"name": "answer", "formula": formula, "unit": "percent"}]
    assert [list(row.values()) for row in result.data["inputs"]] == [
        [None, "tax", "12.3456789", "percent", "cited", "r1.sell_tax"],
        [None, "fee", "0.05", "fraction", "assumed", None],
    ]
    assert result.data["table"] == [{"period": "1", "answer": "162.3456789"}]
