import pytest

from tick.domain.check import Check, CheckKind
from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

KIND = CheckKind("sell", "sale", "Whether it can be sold.")


@pytest.mark.parametrize(
    ("unread", "transient"),
    [
        (TIMED_OUT, True),
        (Unread("the node is failing", "Wait, or set a key.", transient=True), True),
        (Unread("the market is closed", "Try again in trading hours."), False),
    ],
)
def test_whether_a_failure_may_pass_reaches_its_check(unread, transient):
    passed_on = UnreadableError.of(unread).unread.with_cause("no holder was read")
    check = KIND.unknown(passed_on)
    assert (check.transient, check.unread) == (transient, passed_on)


def test_it_is_neither_sent_nor_stored():
    assert "transient" not in KIND.unknown(TIMED_OUT).model_dump_json()
    for mode in ("validation", "serialization"):
        assert "transient" not in Check.model_json_schema(mode=mode)["properties"]
