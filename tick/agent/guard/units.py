"""What the model wrote right beside a figure must not change what the figure says."""

from decimal import Decimal

import regex

from tick.agent.guard.draft import GuardError
from tick.agent.ledger import Entry
from tick.domain.figure import Unit

_NUMERIC = (Unit.PERCENT, Unit.USD, Unit.AMOUNT, Unit.COUNT, Unit.NUMBER, Unit.SECONDS)
_PREFIX = regex.compile(
    r"(?:(?<![\w\ue000])(?P<sign>[+-]|minus |negative ))?(?P<currency>(?:US)?\p{Sc} ?|USD )?$",
    regex.IGNORECASE,
)
_SUFFIXES = {
    Unit.PERCENT: r" ?%| per ?cent\b",
    Unit.USD: r" ?\$(?![\w\ue000])| (?:US )?dollars?\b| USD\b| bucks\b",
    Unit.SECONDS: r"[ -](?:second|minute|hour|day|week|month|year)s?\b",
    Unit.AMOUNT: r" (?:tokens?|coins?|shares?|SOL|W?ETH|W?BNB|W?BTC|USD[CTG])\b",
    Unit.COUNT: r" (?:holders|wallets|owners|buyers|sellers|accounts|trades|sales|people)\b",
}
_SUFFIX_RULES = {unit: regex.compile(rule, regex.IGNORECASE) for unit, rule in _SUFFIXES.items()}
_ALTERS = regex.compile(
    r"[A-Za-z]|[.,:/^*+-]?\ue000| \ue000| ?\p{Sc}(?![\w\ue000])"
    r"| (?:[kmbx]|bn|mn|mil|grand|times|cents?|euros?|EUR|pounds?|GBP|yen|lamports|g?wei|bps"
    r"|basis|percentage points?)\b",
    regex.IGNORECASE,
)


def without_doubled_units(before: str, entry: Entry, after: str) -> tuple[str, str]:
    """The words on each side, less a sign or unit that the figure carries itself.
    `after` ends in FIGURE if another numeric figure comes next."""
    figure = entry.figure
    prefix = _PREFIX.search(before)
    assert prefix is not None  # The pattern matches the empty string.
    if not is_numeric(entry):
        if prefix["currency"] and figure.unit is not Unit.NAME:
            raise _changed(entry)
        return before[: len(before) - len(prefix["currency"] or "")], after
    if prefix["currency"] and (
        figure.unit is not Unit.USD or not regex.search(r"\$|USD", prefix["currency"].upper())
    ):
        raise _changed(entry)
    if prefix["sign"] and (prefix["sign"] != "+") != (Decimal(figure.value) < 0):
        raise _changed(entry)
    after = _without_suffix(entry, after)
    if _ALTERS.match(after):
        raise _changed(entry)
    return before[: prefix.start()], after


def is_numeric(entry: Entry) -> bool:
    return entry.figure.unit in _NUMERIC


def _without_suffix(entry: Entry, after: str) -> str:
    figure = entry.figure
    for unit, rule in _SUFFIX_RULES.items():
        if not (suffix := rule.match(after)):
            continue
        if unit in (Unit.AMOUNT, Unit.COUNT):
            # Nouns, not signs: they stay, on a figure that has no unit of its own.
            if figure.unit not in (unit, Unit.COUNT, Unit.NUMBER):
                raise _changed(entry)
        elif figure.unit is unit and _same_span(suffix[0], entry):
            return _without_suffix(entry, after[suffix.end() :])
        elif not (unit is Unit.SECONDS and figure.unit in (Unit.COUNT, Unit.NUMBER)):
            raise _changed(entry)
    return after


def _same_span(suffix: str, entry: Entry) -> bool:
    return entry.figure.unit is not Unit.SECONDS or suffix[1:].rstrip("s") in entry.figure.display


def _changed(entry: Entry) -> GuardError:
    return GuardError(
        f"{{{{{entry.key}}}}} carries its own sign and unit ({entry.figure.unit}). "
        "Put no sign, unit, scale or second key against it."
    )
