"""Words of a check's topic that are used in another sense, and so claim nothing of a token."""

from collections.abc import Sequence

from tick.agent.guard.prose import FIGURE, pattern
from tick.agent.ledger import Entry

_ALWAYS = pattern(
    r"(funds|margin|collateral) (is|are) locked(?= as margin| in (the |this |its |open )?position)"
    r"|volume (is|looks) (high|low|heavy|light|about|around|up|down|at)"
    r"|(portfolio|risk|exposure|account|revenue) is (\w+ly |very )?concentrated"
    r"|no (fees or taxes|taxes or fees|fees?|tax(es)?)"
    r" (taken out|included|deducted|assumed|counted)"
)
_DEPTH = pattern(
    r"(pool|liquidity|market) is (\w+ly |very |too )?(deep|thin|shallow|low|high|ample|liquid)"
)
# Of people, "fake" and "genuine" are a claim on a seller's checks, and not on a token's name.
_OF_PEOPLE = pattern(
    r"(?P<who>reviews|reviewers|feedback|payers|customers)"
    r" (is|are|looks?|(seems?|appears?)( to be)?)( not| all| \w+ly)?"
    r" (genuine|fake|real|independent)"
)
# By the name of the figure that the sentence must cite, since that is what the words then mean.
_BESIDE = {
    **dict.fromkeys(("price_impact", "bid_depth_usd", "ask_depth_usd"), _DEPTH),
    "amount_in": pattern(rf"(can|could) sell(?= {FIGURE})"),
}


def without_other_senses(sentence: str, cited: Sequence[Entry]) -> str:
    of_markets = (e for e in cited if e.subject and e.subject.kind == "market")
    names = {entry.key.partition(".")[2] for entry in of_markets}
    for rule in (_ALWAYS, *(rule for name, rule in _BESIDE.items() if name in names)):
        sentence = rule.sub("so", sentence)
    return _OF_PEOPLE.sub(r"are independent \g<who>", sentence)
