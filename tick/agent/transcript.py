"""The conversation as the model sees it: with keys in place of figures."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from tick.agent.calls import CallOutcome, ToolRequest
from tick.agent.ledger import LedgerEntry
from tick.agent.model_view import listed, result_view, value_for_model
from tick.agent.request_forms import Form
from tick.domain.answer import ModelRequest, Turn
from tick.prompts import data

Message = dict[str, Any]
Block = dict[str, Any]
REJECTED, UNAVAILABLE, OVER_BUDGET = "rejected", "unavailable", "over_budget"
"""Tick's own stop reasons. A rejected request is one that the endpoint would not take as it was."""
_SAID = data("phrases")["to_the_model"]
_LONGEST_ARGUMENTS, _MOST_FAULTS = 2_000, 8


@dataclass(frozen=True)
class ModelReply:
    record: ModelRequest
    content: Sequence[Block] = ()
    """As received, with thinking blocks and their signatures, to be sent back unchanged."""
    tool_uses: Mapping[str, ToolRequest] = field(default_factory=dict)
    """By the id that each result must quote."""

    @property
    def accepted(self) -> bool:
        return self.record.stop_reason not in (REJECTED, UNAVAILABLE, OVER_BUDGET)

    @property
    def finished(self) -> bool:
        """False where it was cut off or declined: neither its text nor its calls may be used."""
        return self.record.stop_reason in ("end_turn", "tool_use")


def opening(history: Sequence[Turn], message: str, given: Sequence[LedgerEntry]) -> list[Message]:
    """Write the conversation up to the user's new message."""
    messages: list[Message] = []
    for turn in history:
        # Figures are left out: their keys may have been replaced, and names are hostile.
        said = "".join(part.text if part.type == "text" else "…" for part in turn.answer.segments)
        reply = json.dumps({"say": said}, ensure_ascii=False)
        messages.append({"role": "user", "content": turn.message})
        messages.append({"role": "assistant", "content": reply})
    blocks = [_text(message), _text(f"{_SAID['keys']} {json.dumps(listed(given))}")]
    return [*messages, {"role": "user", "content": blocks}]


def made_by_code(outcomes: Sequence[CallOutcome], brief: bool) -> list[Message]:
    """Write the calls that the server made as if the model had made them."""
    uses = []
    for call in (outcome.call for outcome in outcomes):
        # A long request to sign is told by its result alone.
        given = call.arguments if len(str(call.arguments)) <= _LONGEST_ARGUMENTS else {}
        use_id = f"toolu_{call.id}"
        uses.append({"type": "tool_use", "id": use_id, "name": call.tool, "input": given})
    return exchange(uses, (str(use["id"]) for use in uses), outcomes, brief) if outcomes else []


def exchange(
    content: Sequence[Block],
    ids: Iterable[str],
    outcomes: Sequence[CallOutcome],
    brief: bool = False,
) -> list[Message]:
    """The assistant's message, and a result for each of its tool calls."""
    results = [_result(use_id, done, brief) for use_id, done in zip(ids, outcomes, strict=True)]
    answer = [*results, _text(_SAID["reminder"])]
    return [{"role": "assistant", "content": content}, {"role": "user", "content": answer}]


def repair(reply: ModelReply, faults: Sequence[str]) -> list[Message]:
    request = _SAID["repair"].format("\n".join(faults[:_MOST_FAULTS]))
    # The API refuses a message that is empty or holds only thinking.
    content = [*reply.content, *([] if reply.record.text.strip() else [_text("{}")])]
    return [{"role": "assistant", "content": content}, {"role": "user", "content": request}]


def in_form(messages: Sequence[Message], form: Form) -> list[Message]:
    """The conversation so far, for requests of a new form. Thinking blocks are left out, since
    their signatures hold only for the system prompt, tools and messages that they followed."""
    if form is not Form.BARE:
        return [
            m | {"content": [b for b in _blocks(m) if "thinking" not in b["type"]]}
            for m in messages
        ]
    # Each result becomes text in the user's turn that led to it.
    texts = (
        (message["role"], block.get("text") or f"Result: {block['content']}")
        for message in messages
        for block in _blocks(message)
        if block["type"] in ("text", "tool_result")
    )
    turns = groupby(texts, key=lambda pair: pair[0])
    return [{"role": role, "content": "\n\n".join(text for _, text in own)} for role, own in turns]


def _blocks(message: Message) -> Sequence[Block]:
    content = message["content"]
    return [_text(content)] if isinstance(content, str) else content


def _text(text: str) -> Block:
    return {"type": "text", "text": text}


def _result(use_id: str, outcome: CallOutcome, brief: bool) -> Block:
    block = {"type": "tool_result", "tool_use_id": use_id}
    if outcome.tool_run:
        return block | {"content": result_view(outcome.tool_run, brief=brief)}
    parts = outcome.error.sentence.parts() if outcome.error else ()
    words = (part if isinstance(part, str) else value_for_model(part[1]) for part in parts)
    return block | {"content": "".join(words), "is_error": True}
