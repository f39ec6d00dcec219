"""Asks each model the questions through the real agent, and grades the answers."""

import re
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from evals.chat.audit import QUOTED, STAMPS, Audit, audit_raw, audit_shown
from evals.chat.evidence import Json, evidence_of
from evals.chat.questions import Question
from evals.chat.scripted import UnreliableScript
from tests.sandbox.model import ScriptedModel
from tick.agent.agent import Agent
from tick.agent.runtime import open_agent
from tick.config.settings import load_settings
from tick.sandbox.loopback import serve
from tick.store.store import IN_MEMORY

MODELS = ("narrator", "scripted", "api")


@dataclass
class Grades:
    shown: Audit = field(default_factory=Audit)
    raw: Audit = field(default_factory=Audit)
    """The audit of the model's own text, before the guard."""
    routing: list[str] = field(default_factory=list)
    content: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        """The faults that a user would have seen."""
        shown = self.shown
        kinds = {"untraced": shown.untraced, "label": shown.wrong_labels}
        kinds |= {"stamp": shown.wrong_stamps, "routing": self.routing, "content": self.content}
        return [f"{kind}: {fault}" for kind, faults in kinds.items() for fault in faults]


def grade(question: Question, turns: Sequence[Json], *, has_model: bool) -> Grades:
    marks = Grades()
    for number, turn in enumerate(turns, 1):
        evidence = evidence_of(turns[:number])
        earned = _earned(turn)
        if turn is turns[-1] and question.stamp != "any":
            earned = [None if question.stamp == "none" else str(question.stamp)]
        audit_shown(turn, evidence, earned, marks.shown)
        audit_raw(turn, evidence, earned, marks.raw)

    *earlier, called = (_tools_run(turn) for turn in turns)
    must = set(question.must) - (set() if has_model else question.model_calls.keys())
    extra = called.difference(question.must, question.may, *earlier)
    marks.routing += [f"{tool} was not run" for tool in sorted(must - called)]
    marks.routing += [f"{tool} was run" for tool in sorted(extra)]

    answer = turns[-1]["answer"]
    if answer["narrator"] == "rules":
        marks.content += [f"lacks {p}" for p in question.says if not re.search(p, answer["say"])]
    own_words = QUOTED.sub("", answer["say"])
    marks.content += [f"holds {p}" for p in question.never if re.search(p, own_words)]
    return marks


def _tools_run(turn: Json) -> set[str]:
    return {call["tool"] for call in turn["calls"] if call["result"]}


def _earned(turn: Json) -> list[str | None]:
    """Return the worst stamp among the turn's results, if the answer speaks of any."""
    if all(passage["role"] == "words" for passage in turn["answer"]["passages"]):
        return [None]
    stamps = {call["result"]["stamp"] for call in turn["calls"] if call["result"]}
    return [next((stamp for stamp in STAMPS if stamp in stamps), None)]


@dataclass(frozen=True)
class Contender:
    name: str
    model: str
    """One of MODELS. "api" is what ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL and TICK_MODEL name."""
    system_prompt: str | None = None


@dataclass(frozen=True)
class Run:
    contender: str
    question: str
    number: int
    seconds: list[float]
    """The duration of each turn."""
    marks: Grades
    turns: list[Json]


async def run_all(
    contender: Contender,
    questions: Sequence[Question],
    config: Mapping[str, Any] | None,
    *,
    runs: int,
    limits: Mapping[str, float],
) -> AsyncIterator[Run]:
    """Run every question, on the operator's own chains if `config` is None. Each is asked once
    before any is repeated, so that an interrupted run covers the most."""
    with ExitStack() as stack:
        no_model = {"anthropic_api_key": None, "anthropic_base_url": None}
        variables: dict[str, Any] = no_model if contender.model == "narrator" else {}
        if contender.model == "scripted":
            url = stack.enter_context(serve(ScriptedModel(UnreliableScript(questions)).app))
            variables = {"anthropic_api_key": "scripted", "anthropic_base_url": url}
        settings = load_settings(config, tick_store=IN_MEMORY, **variables)
        settings = settings.model_copy(update={"limits": settings.limits.model_copy(update=limits)})
        async with open_agent(settings, system_prompt=contender.system_prompt) as agent:
            for number in range(1, runs + 1):
                for question in questions:
                    turns, seconds = await _converse(agent, question.ask)
                    marks = grade(question, turns, has_model=agent.model is not None)
                    yield Run(contender.name, question.id, number, seconds, marks, turns)


async def _converse(agent: Agent, messages: Sequence[str]) -> tuple[list[Json], list[float]]:
    turns, seconds, conversation = [], [], None
    for message in messages:
        started = time.monotonic()
        answer = await agent.answer(await agent.accept(message, conversation))
        seconds.append(round(time.monotonic() - started, 3))
        conversation = answer.conversation_id
        (kept,) = await agent.tools.store.recent_turns(conversation, 1)
        turns.append(kept.model_dump(mode="json") | {"answer": answer.model_dump(mode="json")})
    return turns, seconds
