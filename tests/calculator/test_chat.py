from tests.sandbox.model import Scripted
from tests.support.chat import risky_mint, running_tick, says


def test_a_chat_shows_the_calculated_figure_with_its_assumptions():
    arguments = {
        "inputs": {"tax": "{{r1.sell_tax}}", "amount": "$800"},
        "formulas": {"proceeds": "amount * (1 - tax / 100)"},
        "units": {"proceeds": "usd"},
    }
    with running_tick(with_model=True) as chat:
        chat.script(
            Scripted(tool_uses=[("financial_calc", arguments)]),
            says("The proceeds would be {{r2.proceeds}}."),
        )
        answer = chat.ask(f"what would I get back if I sold {risky_mint()}?")
        check, calculation = chat.calls(answer)
    assert answer["narrator"] == "model"
    assert "$760" in answer["say"]
    assert "Assumed, not looked up: “amount” $800." in answer["say"]
    assert answer["stamp"] == check["result"]["stamp"]
    assert calculation["result"]["data"]["table"] == [{"period": "1", "proceeds": "760"}]
