"""Starts or stops the watches that a message asks for, and says what came of each."""

from collections.abc import Sequence

from tick.agent.ledger import Piece, ToolRun
from tick.agent.phrasing import Phrasing
from tick.agent.routing.intents import meanings
from tick.agent.routing.route import Question
from tick.domain.errors import InputError
from tick.domain.figure import METHOD, Figure
from tick.domain.result import ToolResult
from tick.domain.watch import Watch
from tick.prompts import phrase
from tick.store.store import StoreDownError


async def change_watches(
    question: Question, evidence: Sequence[ToolRun], phrasing: Phrasing
) -> tuple[dict[str, object], list[list[Piece]]]:
    """Return the Answer's fields on watches, and the remarks."""
    route, watcher, chat = question.route, question.watcher, question.conversation.id
    results = {run.result.subject: run.result for run in evidence}
    asked, watches, remarks = route.intent().name, list[Watch](), list[list[Piece]]()
    if not watcher:
        return {}, [[phrase(f"cannot_{asked}")]]
    try:
        if asked == "unwatch":
            meant = None if "whole" in meanings(route.parsed.words) else [*results]
            stopped = await watcher.stop(meant, chat)
            remarks = [["I stopped watching ", *phrasing.name_of(s), "."] for s in stopped.values()]
            return {"stopped_watches": [*stopped]}, remarks or [[phrase("not_watching")]]
        for subject, result in results.items():
            try:
                watches.append(await watcher.start(subject.address or "", subject.chain, chat))
                said = _started(watches[-1], result, phrasing)
            except InputError as error:
                said = ["No alert was set. ", *phrasing.ledger.remark(error.sentence)]
            remarks.append(phrasing.owned(subject if len(results) > 1 else None, said))
    except StoreDownError:
        remarks.append([phrase(f"{asked}_failed")])
    has_a_token = any(watch.subject.kind == "token" for watch in watches)
    return {"watches": watches}, [*remarks, [phrase("no_price_alerts")] * has_a_token]


def _started(watch: Watch, result: ToolResult, phrasing: Phrasing) -> list[Piece]:
    blind = ", ".join(check.title for check in result.checks if check.id in watch.unknown)
    until = Figure.time("End of the watch", watch.expires_at, METHOD)
    template = phrase("watching") + phrase("watch_is_blind") * bool(blind)
    return phrasing.remark(template, until=until, checks=Figure.words("Checks not read", blind))
