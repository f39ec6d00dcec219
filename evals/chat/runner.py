"""Asks each model the questions through the agent that the server runs."""

import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from evals.chat.evidence import Json
from evals.chat.grading import Grades, grade
from evals.chat.questions import Question
from evals.chat.scripted import UnreliableScript
from tests.sandbox.model import ScriptedModel
from tick.agent.agent import Agent, open_agent
from tick.config.settings import load_settings
from tick.sandbox.loopback import serve
from tick.store.store import IN_MEMORY

MODELS = ("narrator", "scripted", "api")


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
