"""The conversation as the model sees it: with keys in place of figures."""

import json
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

from tick.agent.calls import Outcome, Wanted
from tick.agent.ledger import Entry, Finding
from tick.agent.view import listed, result_view, value_for_model
from tick.domain.answer import Turn

Message = dict[str, Any]
REJECTED = "rejected"
"""The stop reason of a request that the endpoint would not take as it was."""


class Form(Enum):
    """How much a request asks of an endpoint. One that rejects a form is sent the next."""

    FULL = auto()
    PLAIN = auto()
    """Without strict tools, structured output or caching."""
    BARE = auto()
    """Without tools either, which halves the request for a model with a small context."""


# Without it, a small model on an endpoint with no structured output repeats the result.
_REMINDER = (
    "Answer the user now, unless you need another tool. Reply with one JSON object only, with "
    'keys in double braces and no numbers: {"say": "...", "stamp": null, "facts": [], "follow": []}'
)
TURNS_SHOWN = 6
_EARLIER_RESULTS_SHOWN = 3


def opening(
    history: Sequence[Turn], earlier: Sequence[Finding], message: str, given: Sequence[Entry]
) -> list[Message]:
    """`earlier` are the results of past turns that still stand."""
    messages: list[Message] = []
    for turn in history[-TURNS_SHOWN:]:
        # Figures are left out: their keys may have been replaced, and names are hostile.
        said = "".join(part.text if part.type == "text" else "…" for part in turn.answer.segments)
        messages += [
            {"role": "user", "content": turn.message},
            {"role": "assistant", "content": json.dumps({"say": said}, ensure_ascii=False)},
        ]
    keys = f"Keys for what the user wrote, and for Tick's thresholds: {json.dumps(listed(given))}"
    blocks = [{"type": "text", "text": text} for text in (message, keys)]
    messages.append({"role": "user", "content": blocks})
    known = [Outcome(finding.call, finding) for finding in earlier[-_EARLIER_RESULTS_SHOWN:]]
    return messages + made_by_code(known)


def made_by_code(outcomes: Sequence[Outcome]) -> list[Message]:
    """Calls that the server made, written as if the model had."""
    uses = {f"toolu_{o.call.id}": Wanted(o.call.tool, o.call.arguments) for o in outcomes}
    return exchange(uses, outcomes) if outcomes else []


def exchange(uses: Mapping[str, Wanted], outcomes: Sequence[Outcome]) -> list[Message]:
    asked = [
        {"type": "tool_use", "id": use_id, "name": wanted.tool, "input": wanted.arguments}
        for use_id, wanted in uses.items()
    ]
    answered = [
        {"type": "tool_result", "tool_use_id": use_id, **_content(outcome)}
        for use_id, outcome in zip(uses, outcomes, strict=True)
    ]
    answered.append({"type": "text", "text": _REMINDER})
    return [{"role": "assistant", "content": asked}, {"role": "user", "content": answered}]


def repair(text: str, faults: Sequence[str]) -> list[Message]:
    request = "\n".join(
        ["The server refused that reply:", *faults[:8], "Send the corrected JSON object alone."]
    )
    return [
        {"role": "assistant", "content": text.strip()[:4_000] or "{}"},
        {"role": "user", "content": request},
    ]


def without_tool_blocks(messages: Sequence[Message]) -> list[Message]:
    """Each result becomes text in the user's turn that led to it."""
    plain: list[Message] = []
    for message in messages:
        content = message["content"]
        blocks = [{"text": content}] if isinstance(content, str) else content
        texts = [
            f"Result: {block['content']}" if "content" in block else block["text"]
            for block in blocks
            if block.get("type") != "tool_use"
        ]
        if texts and plain and plain[-1]["role"] == message["role"]:
            plain[-1]["content"] += "\n\n" + "\n\n".join(texts)
        elif texts:
            plain.append({"role": message["role"], "content": "\n\n".join(texts)})
    return plain


def _content(outcome: Outcome) -> dict[str, Any]:
    if outcome.finding:
        return {"content": result_view(outcome.finding)}
    parts = outcome.error.sentence.parts() if outcome.error else ()
    words = (part if isinstance(part, str) else value_for_model(part[1]) for part in parts)
    return {"content": "".join(words), "is_error": True}
