"""The model's last message, reduced to the fields that Tick uses."""

import json
from dataclasses import dataclass

SAY_LENGTH = 600
MOST_FACTS = 5
MOST_FOLLOW = 3
FOLLOW_LENGTH = 40


class GuardError(Exception):
    """The reply cannot be shown. Each fault is worded for the repair request."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults


@dataclass(frozen=True)
class Draft:
    """The model's reply. Its stamp is left out, since the evidence's stamp is always the one
    shown."""

    say: str
    facts: list[str]
    follow: list[str]


def parse_draft(text: str) -> Draft:
    try:
        # Endpoints without structured output wrap the object in a code fence.
        reply, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
        say = reply["say"].strip()
    except (ValueError, KeyError, AttributeError, RecursionError):
        raise GuardError('The reply is not one JSON object with a "say" string.') from None
    if not say or len(say) > SAY_LENGTH:
        raise GuardError(f'"say" must hold between 1 and {SAY_LENGTH} characters.')
    facts = [fact.strip("{} ") for fact in _strings(reply.get("facts"))]
    follow = [line for line in _strings(reply.get("follow")) if len(line) <= FOLLOW_LENGTH]
    return Draft(say, facts[:MOST_FACTS], follow[:MOST_FOLLOW])


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]
