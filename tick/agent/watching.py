"""Starts or stops the watches that a message asks for, and says what came of each."""

from collections.abc import Sequence

from tick.agent.ledger import Piece, ToolRun
from tick.agent.phrasing import Phrasing
from tick.agent.routing.intents import meanings
from tick.agent.routing.route import Route
from tick.domain.errors import InputError
from tick.domain.figure import METHOD, Figure
from tick.domain.watch import Watcher
from tick.prompts import phrase
from tick.store.store import StoreDownError


async def change_watches(
    route: Route,
    evidence: Sequence[ToolRun],
    watcher: Watcher | None,
    chat: str,
    phrasing: Phrasing,
) -> tuple[dict[str, object], list[list[Piece]]]:
    """Return the Answer's fields on watches, and the remarks. `chat` is the conversation's id."""
    results = {run.result.subject.identity: run.result for run in evidence}.values()
    asked, watches, remarks = route.intent().name, [], list[list[Piece]]()
    if not watcher:
        return {}, [[phrase(f"cannot_{asked}")]]
    try:
        if asked == "unwatch":
            is_all = "whole" in meanings(route.parsed.words)
            stopped = await watcher.stop(None if is_all else [r.subject for r in results], chat)
            remarks = [["I stopped watching ", *phrasing.name_of(s), "."] for s in stopped.values()]
            return {"stopped_watches": [*stopped]}, remarks or [[phrase("not_watching")]]
        for result in results:
            try:
                watch = await watcher.start(
                    result.subject.address or "", result.subject.chain, chat
                )
            except InputError as error:
                said = ["No alert was set. ", *phrasing.ledger.remark(error.sentence)]
            else:
                watches.append(watch)
                blind = ", ".join(
                    check.title for check in result.checks if check.id in watch.unknown
                )
                said = phrasing.remark(
                    phrase("watching") + phrase("watch_is_blind") * bool(blind),
                    until=Figure.time("End of the watch", watch.expires_at, METHOD),
                    checks=Figure.words("Checks not read", blind),
                )
            remarks.append(phrasing.owned(result.subject, said) if len(results) > 1 else said)
    except StoreDownError:
        remarks.append([phrase(f"{asked}_failed")])
    has_a_token = any(watch.subject.kind == "token" for watch in watches)
    return {"watches": watches}, [*remarks, [phrase("no_price_alerts")] * has_a_token]
