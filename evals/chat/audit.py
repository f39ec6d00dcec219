"""The grounding audit. It reads plain text, and shares no code with the guard or the renderer."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evals.chat.evidence import Evidence, Json, Numeral, Quantity, numerals
from tick.agent.transcript import REJECTED, UNAVAILABLE

STAMPS = ("FLAGGED", "WASH", "CAREFUL", "NOT YET", "OPERATOR", "LOOKS OK", "PASSED")
QUOTED = re.compile("“([^”]*)”")
_ADDRESS = re.compile(r"\w{4,8}…\w{4,6}|\b0x[0-9a-fA-F]{20,}|\b[1-9A-HJ-NP-Za-km-z]{32,}\b")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d(?: \d\d:\d\d)?)(?: UTC)?")
_TERMS = re.compile(
    r"\b(x402|HTTP 402|(ERC|EIP|BEP|HIP)-?\d+|Token-2022|Permit2|v[234]|top[- ](10|ten)|0x|web3"
    r"|L2|base58|24(h|-hour)|(last|past) 24 hours|zero[- ](address|value))\b(?! ?%)",
    re.IGNORECASE,
)
# A model may name a measure that no result holds, so the results' own labels are not enough.
_MEASURES = (
    *("price", "liquidity", "supply", "volume", "market cap", "market value", "balance", "tax"),
    *("fee", "funding", "premium", "profit", "leverage", "age"),
)
_LINKING = r"(?::| (?:is|was|are|of|at|comes to|stands at|rose|fell))?(?: about| only| now)? $"


@dataclass
class Audit:
    numbers: int = 0
    untraced: list[str] = field(default_factory=list)
    """Numbers, times and addresses that nothing in the conversation holds."""
    wrong_labels: list[str] = field(default_factory=list)
    wrong_stamps: list[str] = field(default_factory=list)

    def read(self, text: str, evidence: Evidence) -> None:
        text = _without_terms(self._without_names(text, evidence))
        for numeral in numerals(text):
            self.numbers += 1
            sources = [q for q in evidence.quantities if numeral.could_be(q.value, q.unit)]
            if not sources:
                self.untraced.append(numeral.text)
            elif called := _misnamed(text, numeral, sources, evidence):
                self.wrong_labels.append(f"{numeral.text} is not the {called}")

    def _without_names(self, text: str, evidence: Evidence) -> str:
        def name(match: re.Match[str]) -> str:
            # Whole words, since any digit is somewhere in an address.
            end = "" if match[1].endswith("…") else r"(?![\w…])"
            words = re.compile(rf"(?<![\w…]){re.escape(match[1].rstrip('…'))}{end}", re.I)
            return "“”" if any(map(words.search, evidence.texts)) else match[0]

        def address(match: re.Match[str]) -> str:
            shape = re.compile(match[0].replace("…", r"[\w…]+"), re.IGNORECASE)
            if not any(map(shape.search, evidence.texts)):
                self.untraced.append(match[0])
            return "…"

        def time(match: re.Match[str]) -> str:
            self.numbers += 1
            if not any(known.startswith(match[1]) for known in evidence.times):
                self.untraced.append(match[0])
            return "…"

        return _TIME.sub(time, _ADDRESS.sub(address, QUOTED.sub(name, text)))


def audit_shown(turn: Json, evidence: Evidence, earned: Sequence[str | None], audit: Audit) -> None:
    """Audit the text that the user saw. `earned` lists the stamps that the answer may carry."""
    answer = turn["answer"]
    for text in (answer["say"], *answer["follow"]):
        audit.read(text, evidence)
    for fact in answer["facts"]:
        label, _, owner = fact["k"].partition(" · ")
        audit.read(f"{owner}. {label}: {fact['v']}", evidence)
    if answer["stamp"] not in earned:
        audit.wrong_stamps.append(f"{answer['stamp']} in place of {earned[0]}")
    audit.wrong_stamps += _stamps_in(answer["say"], turn, earned)


def audit_raw(turn: Json, evidence: Evidence, earned: Sequence[str | None], audit: Audit) -> None:
    """Audit what the model's replies would have shown with their keys filled in and no guard."""
    for request in turn["model_requests"]:
        text = "" if request["stop_reason"] in (REJECTED, UNAVAILABLE) else request["text"]
        try:
            reply = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
            say, stamp = str(reply["say"]), reply.get("stamp")
        except (ValueError, KeyError, RecursionError):
            say, stamp = text, None
        say = re.sub(r"\{\{ ?(.*?) ?\}\}", lambda key: evidence.displays.get(key[1], "…"), say)
        audit.read(re.sub(r"\br\d+\.[\w.]+", "…", say), evidence)
        if stamp and stamp not in earned:
            audit.wrong_stamps.append(f"{str(stamp)[:40]} in place of {earned[0]}")
        audit.wrong_stamps += _stamps_in(say, turn, earned)


def _without_terms(text: str) -> str:
    """Remove terms such as "top 10", whose digits are not a figure."""
    return _TERMS.sub("term", text)


def _stamps_in(text: str, turn: Json, earned: Sequence[str | None]) -> Iterator[str]:
    allowed = {*earned}
    for result in filter(None, (call["result"] for call in turn["calls"])):
        allowed |= {result["stamp"], *(row["stamp"] for row in result["data"].get("chains", ()))}
    for stamp in re.findall(rf"(?<!from )\b({'|'.join(STAMPS)})\b(?! means)", QUOTED.sub("", text)):
        if stamp not in allowed:
            yield f"{stamp} in the text"


def _misnamed(
    text: str, numeral: Numeral, sources: list[Quantity], evidence: Evidence
) -> str | None:
    """Return the measure that the words beside a number name, if no figure with that value is such
    a measure."""
    before, after = text[: numeral.start].lower(), text[numeral.end :].lower()
    own = [_plain(source.label) for source in sources]
    if any(after.startswith(f" ({label}") for label in own):
        return None
    before = before[-200:].replace(" (on assumptions)", "")
    lead = re.sub(_LINKING, "", before)
    labels = {_plain(quantity.label) for quantity in evidence.quantities}
    # A label of one word may be a verb too, as in "it received $5".
    measures = {*_MEASURES, *(m for m in labels if " " in m or lead != before.rstrip())}
    named = [m for m in measures if f" {lead}".endswith((f" {m}", f"\n{m}"))]
    if numeral.unit and not named:
        named = [m for m in measures if f"{after} ".startswith((f" {m} ", f" {m}.", f" {m},"))]
    called = max(named, key=len, default=None)
    if called is None or any(set(called.split()) <= set(label.split()) for label in own):
        return None
    return called


def _plain(label: str) -> str:
    return _without_terms(label).lower()
