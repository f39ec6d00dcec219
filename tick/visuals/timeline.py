"""The launch, and the trades of early buyers and insiders, in the chain's order."""

from tick.domain.result import ToolResult
from tick.domain.visual import Moment, Timeline
from tick.visuals.cells import figure, fraction, size, word

_OUTSIDERS = ("early buyer", "sniper")


def timeline(result: ToolResult) -> Timeline | None:
    rows = result.data["timeline"]
    tallest = max(size(figure(row, "share")) for row in rows)
    if not tallest:
        return None
    launch_block = next((row["block"] for row in rows if row["action"] == "launch"), None)
    return Timeline(
        title="Launch",
        subject=result.subject,
        caption="The largest trades of the dev, early buyers and linked wallets, in order and "
        "sized by share of supply. Gaps in time are not drawn.",
        moments=[
            Moment(
                action=word(row, "action"),
                role=word(row, "role"),
                insider=row["role"] not in _OUTSIDERS,
                in_launch_block=row["block"] == launch_block,
                time=figure(row, "time"),
                address=figure(row, "address"),
                share=figure(row, "share"),
                height=fraction(size(figure(row, "share")), tallest),
            )
            for row in rows
        ],
    )
