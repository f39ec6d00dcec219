"""Makes sure that a model's claim on a check's topic is backed by that check."""

from collections.abc import Sequence
from functools import cache

import regex

from tick.agent.guard.assurances import NO, YES
from tick.agent.guard.draft import GuardError
from tick.agent.guard.prose import FIGURE, whole_words
from tick.agent.ledger import LedgerEntry, ToolRun
from tick.agent.topics import checks_asked
from tick.domain.check import Check, Status
from tick.tools.check_registry import check_kinds

_ALWAYS = whole_words(
    r"(funds|margin|collateral) (is|are) locked(?= as margin| in (the |this |its |open )?position)"
    r"|volume (is|looks) (high|low|heavy|light|about|around|up|down|at)"
    r"|(portfolio|risk|exposure|account|revenue) is (\w+ly |very )?concentrated"
    r"|no (fees or taxes|taxes or fees|fees?|tax(es)?)"
    r" (taken out|included|deducted|assumed|counted)"
)
_DEPTH = whole_words(
    r"(pool|liquidity|market) is (\w+ly |very |too )?(deep|thin|shallow|low|high|ample|liquid)"
)
# Of people, "fake" and "genuine" are a claim on a seller's checks, and not on a token's name.
_OF_PEOPLE = whole_words(
    r"(?P<who>reviews|reviewers|feedback|payers|customers)"
    r" (is|are|looks?|(seems?|appears?)( to be)?)( not| all| \w+ly)?"
    r" (genuine|fake|real|independent)"
)
# By the name of the figure that the sentence must cite, since that is what the words then mean.
_BESIDE = {
    **dict.fromkeys(("price_impact", "bid_depth_usd", "ask_depth_usd"), _DEPTH),
    "amount_in": whole_words(rf"(can|could) sell(?= {FIGURE})"),
}
_A_CLAIM = "this token is clear"
_CONTRAST = regex.compile(r"[;:\u2014]|\b(?:but|though|although|while|however|except|because)\b")
# One form, so that no topic has to list them all.
_DENIAL = whole_words(r"(is|was|are|were)n't|(has|have)(n't| not| never) been")
_ADMITS_UNKNOWN = whole_words(
    r"unknown|unchecked|unread|unverified|unmeasured|untested|unclear"
    r"|(not|\w+n't|cannot|never|unable to)( (yet|be|been|able to|fully))*"
    r" (check|read|test|measur|verif|confirm|run|know|tell|say|see|determin|look|cover|assess)\w*"
)
_OPEN_CLAUSE = whole_words(r"(whether|if|when|unless|how (\w+ )?(the|its)|who)\b[^,;]*")
_STATE = whole_words(
    r"(is|are|was|were|been|remains?|stays?|looks?|seems?|got|'s)"
    r"( \w+ly| not| never| now| all| well)*"
    r" ((un)?locked|burn(ed|t)|revoked|renounced|disabled|enabled|active|removed|pulled|fixed"
    r"|capped|low|high|deep|thin|small|large|tiny|none|nil|off|gone|frozen|paused|distributed"
    r"|spread|concentrated|immutable|official|genuine|authentic|(un)?taxed|tax-free|bundled"
    r"|sellable|mintable|fine|good|healthy|ample|plentiful|absent|clear|clean"
    r"|drained|hacked|compromised|emptied|swept|poisoned|sanctioned|listed|on (any|no|the|an?)"
    r"|self[- ]funded|independent|real|organic)"
    r"|(not|\w+n't) an? (honey ?pot|fake|copy\w*|proxy)|(has|have|is|are|with) no|^no|nobody can"
    r"|no one can|(has|have|did|does)(n't| not) (sold|sell|dump)\w*|(dev|team) (sold|holds|dumped)"
    r"|locked liquidity|(selling|sales?) works?|you can sell"
)
_THIS_ASSET = whole_words(
    r"(this|that|your) (token|coin|contract|one|address)|(it|this) is an? honey ?pot"
)
_GENERAL = whole_words(
    r"^(an?|some|many|most|any|tick|i|look|check|ask|scammers?)|means?|usually|often|typically"
    r"|sometimes|generally|for example|such as|in general"
)


def checks_to_print(
    sentence: str,
    cited: Sequence[LedgerEntry],
    cited_checks: Sequence[Check],
    evidence: Sequence[ToolRun],
    question: str = "",
) -> list[tuple[ToolRun, Check]]:
    """Return the checks whose own sentences must follow this one, or raise GuardError for a claim
    on a check that is unknown or was not run. A bare yes or no is a claim on the checks that
    `question` asks about."""
    answers = YES.match(sentence) or NO.match(sentence)
    asked = checks_asked(question) if answers else []
    about = [tool_run for tool_run in evidence if any(e.tool_run is tool_run for e in cited)]
    subjects = {tool_run.result.subject.identity for tool_run in about or evidence}
    scope = [tool_run for tool_run in evidence if tool_run.result.subject.identity in subjects]
    sentence = _DENIAL.sub("is not", without_other_senses(sentence, cited))
    to_print, clauses = [], _CONTRAST.split(sentence)
    for check_id, topic in _topics().items():
        parts = list(filter(topic.search, clauses))
        if check_id in asked and not _ADMITS_UNKNOWN.search(sentence):
            parts.append(_A_CLAIM)
        if not parts:
            continue
        runs = [(f, check) for f in scope for check in f.result.checks if check.id == check_id]
        if not runs and any(map(_is_about_an_asset, parts)):
            raise _unbacked(check_id, "was not run")
        for tool_run, check in runs:
            if check.status is Status.UNKNOWN:
                measured = _backs(cited, tool_run, check) and not any(map(_states_a_fact, parts))
                if not measured and not all(map(_admits_unknown, parts)):
                    raise _unbacked(check_id, "is unknown")
            elif check not in cited_checks and not _backs(cited, tool_run, check):
                to_print.append((tool_run, check))
    return to_print


def _backs(cited: Sequence[LedgerEntry], tool_run: ToolRun, check: Check) -> bool:
    """Return whether a cited figure backs a claim on the check. Only its bad figures back a
    warning, and a controller's address says nothing of what the controller can do."""
    backing = {
        tool_run.key(name)
        for name, figure in check.figures.items()
        if figure.unit != "address" and (figure.bad or not check.is_warning)
    }
    return any(entry.key in backing for entry in cited)


def _states_a_fact(part: str) -> bool:
    return bool(_STATE.search(_OPEN_CLAUSE.sub("", part).strip()))


def _admits_unknown(part: str) -> bool:
    return bool(_ADMITS_UNKNOWN.search(part)) and not _states_a_fact(part)


def _is_about_an_asset(part: str) -> bool:
    """Return whether the clause makes a claim on an asset, unlike one that explains a term."""
    if _admits_unknown(part):
        return False
    if _THIS_ASSET.search(_OPEN_CLAUSE.sub("", part)):
        return _states_a_fact(part) or not _GENERAL.search(part.strip())
    return _states_a_fact(part) and not _GENERAL.search(part.strip())


def _unbacked(check_id: str, state: str) -> GuardError:
    title = check_kinds()[check_id].title
    return GuardError(f"The {title} check {state}, so claim nothing about it.")


@cache
def _topics() -> dict[str, "regex.Pattern[str]"]:
    """Compile each check's topic to match whole words, unless it sets word boundaries itself."""
    return {
        kind.id: regex.compile(kind.topic, regex.I)
        if r"\b" in kind.topic
        else whole_words(kind.topic)
        for kind in check_kinds().values()
        if kind.topic
    }


def without_other_senses(sentence: str, cited: Sequence[LedgerEntry]) -> str:
    of_markets = (e for e in cited if e.subject and e.subject.kind == "market")
    names = {entry.key.partition(".")[2] for entry in of_markets}
    for rule in (_ALWAYS, *(rule for name, rule in _BESIDE.items() if name in names)):
        sentence = rule.sub("so", sentence)
    return _OF_PEOPLE.sub(r"are independent \g<who>", sentence)
