"""Runs one turn: call the route's tools, word the answer, and make the turn's record."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tick.agent.calls import Emit, ToolCalls
from tick.agent.compose import compose
from tick.agent.head_start import head_start
from tick.agent.ledger import Piece, ToolRun
from tick.agent.loop import converse
from tick.agent.narrator import narrate
from tick.agent.phrasing import AnswerBody, Phrasing
from tick.agent.routing.conversation import UNFINISHED, distinct, unguessable_id
from tick.agent.routing.intents import FULL_CHECKS
from tick.agent.routing.route import Question, RouteKind
from tick.agent.watching import change_watches
from tick.domain.answer import Answer, Mention, ModelRequest, Turn
from tick.prompts import phrase
from tick.tools.single_flight import SingleFlight

if TYPE_CHECKING:
    from tick.agent.model import Model


class TurnRunner:
    def __init__(self, tools: SingleFlight, question: Question, emit: Emit = lambda _: None):
        self._question, self._route = question, question.route
        self._ledger, last_call = question.conversation.ledger, question.conversation.last_call
        self._calls = ToolCalls(tools, self._ledger, emit, last_call, self._route.clears)
        self._phrasing = Phrasing(self._ledger, tools.toolbox.settings.chains)
        self._remarks: list[list[Piece]] = []
        self._requests: list[ModelRequest] = []
        self._cleared: list[ToolRun] = []

    def unfinished(self) -> Turn:
        return self._turn(AnswerBody([])).model_copy(update={"route": UNFINISHED})

    async def run(self, model: "Model | None") -> Turn:
        route, body = self._route, None
        self._remarks = [self._ledger.remark(remark) for remark in route.remarks]
        refusals = [self._ledger.remark(e.sentence) for e in await head_start(route, self._calls)]
        evidence, watches = self._evidence(), dict[str, Any]()
        # A subject that was refused has no stamp, and another's would be taken for its own.
        if not refusals or len(route.about) == 1:
            self._cleared = [r for r in evidence if route.clears(r.result) and not r.has_expired]
        if route.intent().name in ("watch", "unwatch") and evidence:
            watches, said = await change_watches(self._question, evidence, self._phrasing)
            self._remarks += said
        # Only code answers about Tick itself, whether to buy, and input that could not be used.
        by_code = route.kind in (RouteKind.SECRET, RouteKind.UNCLEAR) or route.intent().by_code
        if model and not by_code and (evidence or route.kind is not RouteKind.CHECK):
            history, calls = self._question.conversation.turns, self._calls
            body, self._requests = await converse(model, route, history, calls, self._evidence)
        # Where the rules only guessed at the question, a model may have read it better.
        self._remarks += [] if body and route.kind is RouteKind.OPEN else refusals
        if body:
            is_general = route.kind is RouteKind.CONVERSATION
            self._remarks.append([phrase("may_be_dated") if is_general else route.intent().say])
            return self._turn(body, narrator="model")
        body = narrate(route, self._evidence(), self._repeated(self._evidence()), self._phrasing)
        return self._turn(body, **watches)

    def _evidence(self) -> list[ToolRun]:
        current, own = self._ledger.current, (done.tool_run for done in self._calls.outcomes)
        return [run for run in (*self._route.reused, *own) if run and run in current]

    def _repeated(self, evidence: Sequence[ToolRun]) -> list[ToolRun]:
        """Return the results whose card the reader has seen, and has not asked for again."""
        seen = [run.mention for run in self._ledger.tool_runs if run.earlier]
        return [
            run
            for run in evidence
            if not (self._route.intent(run.result.subject.kind).verdict and run.result.stamp)
            and (run.earlier or run.result.tool in FULL_CHECKS or self._route.intent().figures)
            and any(map(run.mention.is_same, seen))
        ]

    def _about(self) -> list[Mention]:
        """Return the route's subjects as the results have shown them to be."""
        found = [r.mention for r in self._evidence() if r.result.subject.kind != "calculation"]
        about = []
        for named in self._route.about:
            # A read that failed knows less of its subject than the conversation does.
            placed = (m for m in found if m.subject.chain or not named.subject.chain)
            about += [*filter(named.is_same, placed)] or [named]
        # A model may have looked up something else, which "it" would then mean.
        others = [m for m in found if not any(map(m.is_same, about))]
        return distinct(others if others and self._route.kind is RouteKind.OPEN else about)

    def _turn(self, body: AnswerBody, narrator: str = "rules", **watches: object) -> Turn:
        route, conversation = self._route, self._question.conversation
        repeated = self._repeated(body.evidence)
        fields = compose(body, self._phrasing, self._remarks, self._cleared, repeated)
        fields |= {"id": unguessable_id(), "conversation_id": conversation.id}
        fields |= {"narrator": narrator, "withheld": route.kind is RouteKind.SECRET, **watches}
        rested_on = [tool_run.call for tool_run in body.evidence if tool_run.earlier]
        intent = route.intent(next((run.result.subject.kind for run in self._evidence()), None))
        last_intent = conversation.intent if route.about else None
        return Turn(
            asked_at=self._question.asked_at,
            message=route.parsed.message,
            route=route.kind,
            answer=Answer.model_validate(fields),
            calls=[*rested_on, *(outcome.call for outcome in self._calls.outcomes)],
            model_requests=self._requests,
            about=self._about(),
            intent=intent.name if intent.chip and (intent.tools or intent.general) else last_intent,
        )
