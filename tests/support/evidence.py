"""What must hold for every result of every tool."""

import json
import re

from tick.agent.ledger import Ledger
from tick.agent.model_view import RESULT_LENGTH, result_view
from tick.domain.answer import Call

NAMES_WITH_DIGITS = re.compile(
    r"(?i)\b(v[1-4]|top 10|0x|x402|ERC-\d+|EIP-\d+|HIP-3"
    r"|Token-2022|Permit2|24-hour|eth_simulateV1)\b"
)


def figures_in(value):
    """Find figures in the JSON by their shape, so that no code is shared with the ledger's own
    search."""
    if isinstance(value, dict) and {"label", "display", "value", "unit"} <= value.keys():
        yield value["unit"], value["value"], value["display"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from figures_in(item)


def assert_can_be_answered_with(result):
    ledger = Ledger()
    finding = ledger.record(
        Call(id="r1", tool=result.tool, arguments={}, milliseconds=0, result=result)
    )
    figures = list(finding.figures.values())
    registered = {(figure.unit, figure.value, figure.display) for figure in figures}
    assert set(figures_in(json.loads(result.model_dump_json()))) <= registered

    for wording in (result.headline, *result.notes, *result.checks):
        for piece in finding.say(wording):
            if isinstance(piece, str):
                assert not re.search(r"\d", NAMES_WITH_DIGITS.sub("", piece)), piece
            else:
                assert ledger.entry(piece.key).figure.display == piece.figure.display, piece.key
    for figure in figures:
        assert not re.search(r"\d", NAMES_WITH_DIGITS.sub("", figure.label)), figure.label

    view = result_view(finding)
    assert len(view) <= RESULT_LENGTH
    assert "left_out" not in json.loads(view)
