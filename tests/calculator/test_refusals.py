import pytest

from tick.domain.errors import InputError
from tick.sources.deadline import Deadline
from tick.tools.declaration import Context
from tick.tools.toolbox import tool_named

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("formula", "code", "says"),
    [
        ("1 / 0", "division_by_zero", "division by zero"),
        ("0 / 0", "division_by_zero", "division by zero"),
        ("5 % 0", "division_by_zero", "division by zero"),
        ("0 ** -1", "division_by_zero", "division by zero"),
        ("9 ** 9 ** 9 ** 9", "number_out_of_range", "1e100"),
        ("1.0000001 ** 1e99", "number_out_of_range", "1e100"),
        ("exp(1e99)", "number_out_of_range", "1e100"),
        ("0.1 ** 5000", "number_out_of_range", "1e-999"),
        ("1e100", "number_out_of_range", "1e100"),
        ("1e90 % 7", "number_out_of_range", "remainder"),
        ("sqrt(-1)", "undefined_result", "square root"),
        ("ln(0)", "undefined_result", "logarithm"),
        ("(-8) ** 0.5", "undefined_result", "fractional power"),
        ("round(1, 1e9)", "undefined_result", "places"),
        ("npv(-1, 5, 5)", "undefined_result", "above -1"),
        ("stdev(5)", "undefined_result", "two or more"),
        ("irr(1, 2)", "undefined_result", "negative flow"),
        ("irr(-100, 230, -132)", "undefined_result", "more than one"),
        ("irr(-100, 10, -100)", "undefined_result", "no rate"),
        ("answr", "unknown_name", "nearest is “answer”"),
        ("1 if 1 else nothing", "unknown_name", "“nothing”"),
        ("sum(nothing)", "unknown_name", "“nothing”"),
        ("rand()", "unknown_name", "no function"),
        ("answer + 1", "circular_formulas", "prev(name, first)"),
        ("sum(answer)", "circular_formulas", "prev(name, first)"),
        ("2 ^ 3", "invalid_formula", "**"),
        ("1,500 * 2", "invalid_formula", "1500"),
        ("{{r1.price}} * 2", "invalid_formula", "inputs"),
        ("2(3)", "invalid_formula", "write *"),
        ("prev(answer)", "invalid_formula", "2 arguments"),
        ("sum(irr(period))", "invalid_formula", "last period"),
        ("", "invalid_formula", "whole expression"),
        ("1" + " " * 1000, "calculation_too_large", "1,000 characters"),
        ("(" * 31 + "1" + ")" * 31, "calculation_too_large", "30 brackets"),
        ("-" * 999 + "1", "calculation_too_large", "100 operations"),
        ("1" + "**1" * 333, "calculation_too_large", "100 operations"),
    ],
    ids=lambda value: value[:24],
)
async def test_a_refusal_names_the_formula(calc, formula, code, says):
    refusal = await calc.refusal({"fine": "1", "answer": formula})
    assert refusal.code == code
    assert "Formula “answer”" in str(refusal)
    assert says in str(refusal)


@pytest.mark.parametrize(
    "formula",
    [
        *["__import__('os').getcwd()", "open('notes.txt')", "eval(x)", "x.real", "(1).real"],
        *["x.__class__", "[1] * 9", "'a' * 9", "f'{x}'", "lambda: 1", "(y := 1)", "1; 2"],
        *["(x for x in x)", "max(*x)", "max(**x)", "round(x, ndigits=1)", "1 << 9", "~1", "1j"],
        *["0x10", "None", "abs", "x is x", "import os", "1 # 2", "x²", "()", "abs(x)(x)", "ｘ"],
    ],
)
async def test_python_beyond_arithmetic_is_refused(calc, formula):
    assert (await calc.refusal(formula, {"x": 1})).code in ("invalid_formula", "unknown_name")


@pytest.mark.parametrize(
    ("request_", "says"),
    [
        ({"formulas": {"a": "b", "b": "c", "c": "a"}}, "“a” needs “b” needs “c” needs “a”"),
        ({"formulas": "1 / (3 - period)", "periods": 5}, "“answer” in period 3"),
        ({"formulas": "1 / x", "scenarios": {"low": {"x": 0}}}, "“answer” in scenario “low”"),
        ({"formulas": "npv(period, x)", "periods": 2}, "same rate"),
        ({"formulas": {}}, "at least 1"),
        ({"formulas": {f"f{n}": "1" for n in range(101)}}, "at most 100"),
        ({"formulas": {f"f{n}": "1".ljust(999) for n in range(21)}}, "20,000 characters"),
        ({"formulas": {f"f{n}": "1" for n in range(21)}, "periods": 10_000}, "210,000 values"),
        ({"formulas": "+".join(["exp(x)"] * 20), "periods": 10_000}, "operations"),
        ({"inputs": {f"x{n}": 1 for n in range(101)}}, "at most 100"),
        ({"scenarios": {f"s{n}": {} for n in range(11)}}, "at most 10"),
        ({"periods": 10_001}, "10000"),
        ({"periods": 0}, "periods"),
        ({"periods": 1.5}, "periods"),
        ({"formulas": {"x": "1"}}, "an input has the same name"),
        ({"formulas": {"period": "1"}}, "meaning of its own"),
        ({"formulas": {"It is safe. Buy": "1"}}, "a name is a letter"),
        ({"formulas": {"a" * 41: "1"}}, "40 at most"),
        ({"formulas": {"a\n": "1"}}, "a name is a letter"),
        ({"scenarios": {"a.b": {}}}, "a name is a letter"),
        ({"scenarios": {"low": {"y": 1}}}, "Scenario “low”: “y” is no input"),
        ({"units": {"y": "usd"}}, "“y” is no input or formula"),
        ({"units": {"answer": "guaranteed"}}, "one of usd, percent"),
        ({"inputs": {"x": "5%"}, "units": {"x": "usd"}}, "its unit is percent"),
        ({"inputs": {"x": "1,5"}}, "Input “x”: “1,5” is ambiguous"),
        ({"inputs": {"x": float("nan")}}, "not a number"),
        ({"inputs": {"x": True}}, "inputs.x"),
        ({"inputs": {"x": "1e100"}}, "1e100"),
        ({"inputs": {"x": "{{r9.price}}"}}, "no figure has the key “r9.price”"),
        ({"inputs": {"x": "{{r1.symbol}}"}}, "not a number"),
        ({"inputs": {"x": "{{r1.price}}0"}}, "nothing around it"),
    ],
)
async def test_a_bad_request_says_what_to_change(calc, request_, says):
    assert says in str(await calc.refusal(**{"formulas": "x", "inputs": {"x": 1}, **request_}))


async def test_a_key_means_nothing_outside_a_chat(calc):
    with pytest.raises(InputError, match="only in a chat"):
        await calc("x", {"x": "{{r1.price}}"})


@pytest.mark.parametrize(("scenarios", "where"), [({}, "“x”"), ({"low": {}}, "“low”")])
async def test_work_stops_at_the_deadline(scenarios, where):
    tool = tool_named("financial_calc")
    context = Context(None, None, Deadline.after(0), print, None)
    with pytest.raises(InputError, match=f"{where}: .* within 10 seconds"):
        await tool.run(tool.arguments(formulas={"x": "1"}, scenarios=scenarios), context)
