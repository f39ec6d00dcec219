"""Labels for values that the caller named.

A label is shown as Tick's own words, and a name such as `safe_to_buy` or `tax_is_zero` is a claim.
So a name reaches a label only if it is made of neutral nouns, and is otherwise given a letter."""

from tick.domain.display import letters

_MEASURES = """
    after amount annual apr apy asset assets average balance before break breakeven budget burn buy
    cac capital carry cash change churn collateral compound contribution cost costs cumulative
    customer customers daily day days debt discount dividend earnings ebitda entry equity even exit
    expense expenses fee fees final fixed flow funding future gain gross growth held hold hourly
    hours impact impermanent income initial interest investment irr leverage lifetime liquidation
    loan loss lp ltv maintenance margin month monthly months net notional npv operating paid payback
    payment per period pnl pool position premium present price principal proceeds profit quantity
    rate ratio received remaining return revenue roi runway sale sales savings sell share size
    slippage sold spend stake start supply tax tokens total unit units usd users value variable
    volatility volume weekly weeks year yearly years yield
"""
_CASES = """
    average base bear best bull case conservative down downside expected flat high low medium mid
    optimistic pessimistic realistic stress up upside worst
"""
_MEASURE_WORDS, _CASE_WORDS = frozenset(_MEASURES.split()), frozenset(_CASES.split())
_ACRONYMS = frozenset(
    {"apr", "apy", "cac", "ebitda", "irr", "lp", "ltv", "npv", "pnl", "roi", "usd"}
)


def measure_words(name: str, position: int, noun: str) -> str:
    return _words(name, _MEASURE_WORDS) or f"{noun} {letters(position)}"


def scenario_words(name: str, position: int) -> str:
    words = _words(name, _CASE_WORDS)
    return f"{words} scenario" if words else f"scenario {letters(position)}"


def _words(name: str, neutral: frozenset[str]) -> str | None:
    words = name.split("_")
    if not neutral.issuperset(words):
        return None
    return " ".join(word.upper() if word in _ACRONYMS else word for word in words)
