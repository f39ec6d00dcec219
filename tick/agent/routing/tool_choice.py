"""Chooses the calls that answer a question about one subject, and the results to use again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tick.agent.calls import ToolRequest
from tick.agent.ledger import ToolRun
from tick.agent.routing.intents import FULL_CHECKS, UNSURE, Intent, intent_named
from tick.agent.routing.lookups import arguments_in_words
from tick.agent.routing.route import Route, RouteKind
from tick.domain.answer import Mention
from tick.domain.stamp import Stamp
from tick.pasted.secrets import REMOVED
from tick.prompts import data
from tick.tools.toolbox import tool_names

_IN_A_REPORT = ("token_risk", "token_holders", "dev_check")


def plan(
    route: Route, mention: Mention, earlier: Sequence[ToolRun] = ()
) -> tuple[list[ToolRequest], list[ToolRun]]:
    """Return what to read for this subject, and which of its `earlier` results still serve."""
    requests, reused = dict[str, ToolRequest](), dict[str, ToolRun]()
    for intent in route.intent(mention.subject.kind).readings:
        for request in _requests(route, intent, mention, earlier):
            same = [run for run in earlier if _answers(run, request)][-1:]
            # A request that was stored without its signature cannot be run again.
            is_final = REMOVED in str(request.arguments)
            if same and (is_final or (not route.fresh and _still_serves(same[0], intent))):
                reused[same[0].call.tool] = same[0]
            elif request.tool not in requests or "size_usd" in request.arguments:
                requests[request.tool] = replace(request, fresh=route.fresh or bool(same))
    return [*requests.values()], [run for tool, run in reused.items() if tool not in requests]


def _requests(
    route: Route, intent: Intent, mention: Mention, earlier: Sequence[ToolRun]
) -> Iterator[ToolRequest]:
    subject, tool = mention.subject, _tool(intent, mention, earlier)
    own = {**mention.arguments} if tool == mention.tool else {}
    if subject.kind == "transaction" or not subject.address or "agent_id" in own:
        yield ToolRequest(tool, mention.arguments)
        return
    # A wallet is read on every chain, unless the user named one.
    is_anywhere = subject.kind == "wallet" and "chain" not in mention.arguments
    chain = None if is_anywhere or tool == "perp_account" else subject.chain
    where = {"address": subject.address} | ({"chain": chain} if chain else {})
    if intent.name != "sale_size":
        own.pop("size_usd", None)
    yield ToolRequest(tool, own | where | arguments_in_words(tool, intent, route.parsed, subject))
    if intent.name == "send" and subject.kind == "wallet":
        yield ToolRequest("check_seller", where, shown_if=lambda r: "payments" in r.figures)


def _tool(intent: Intent, mention: Mention, earlier: Sequence[ToolRun]) -> str:
    kind, ran = mention.subject.kind, {run.result.tool for run in earlier}
    if kind == "transaction" and "hash" not in mention.arguments:
        return mention.tool
    if mention.tool == "perp_account" and (intent.general or intent.verdict):
        return mention.tool
    if intent.name == "flows" and any(c.id == "drain" for r in earlier for c in r.result.warnings):
        return "funds_trace"
    # Once it was checked as a payee, "so is it safe?" is about paying it.
    if "counterparty_risk" in ran and kind == "wallet" and intent.name in ("safe", "what_to_do"):
        return "counterparty_risk"
    # A token's first answer must find its traps, whatever was asked.
    tool = intent.tools.get(kind, mention.tool)
    return "token_report" if tool in _IN_A_REPORT[1:] and ran.isdisjoint(FULL_CHECKS) else tool


def _answers(run: ToolRun, request: ToolRequest) -> bool:
    covered = _IN_A_REPORT if run.call.tool == "token_report" else (run.call.tool,)
    names = {*run.call.arguments, *request.arguments} - {"address", "chain"}
    is_alike = all(run.call.arguments.get(name) == request.arguments.get(name) for name in names)
    return is_alike and request.tool in (run.call.tool, *covered)


def _still_serves(run: ToolRun, intent: Intent) -> bool:
    """A read that failed may work now, so it is tried again where the question rests on it."""
    needed = [c for c in run.result.checks if c.id in intent.checks] or run.result.checks
    failed = needed and all(check.cause for check in needed)
    undecided = intent.verdict and run.result.stamp is Stamp.NOT_YET
    return run.result.subject.kind == "calculation" or not (failed or undecided or run.has_expired)


def tools_for_a_model(route: Route, evidence: Sequence[ToolRun]) -> set[str]:
    """Return the tools that a model could need besides those already run."""
    if route.kind is RouteKind.CONVERSATION or route.is_plain_check:
        return set()
    if route.kind is RouteKind.OPEN or route.intent() is UNSURE:
        return set(tool_names())
    kinds = {run.result.subject.kind for run in evidence}
    pairs = (pair for name in data("intents") for pair in intent_named(name).tools.items())
    return {"financial_calc", "swap_quote", *(tool for kind, tool in pairs if kind in kinds)}
