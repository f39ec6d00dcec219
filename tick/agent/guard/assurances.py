"""Verdicts and advice, which only code may give."""

from collections.abc import Collection, Iterator

import regex

from tick.agent.guard.prose import pattern
from tick.agent.guard.verdict_words import ADVICE, ASSURANCE, BUY, PRAISE
from tick.domain.stamp import Stamp

# Only a denial that bears directly on the word lets it pass: "no doubt it is safe" must not.
_DENIED = regex.compile(
    r"(?:(?:\bnot|n't|\bnever|\bcannot|\bno|\bfar from)"
    r"(?: (?:an?|be|yet|always|necessarily|automatically|fully|entirely|look|seem|considered))*"
    r"|\bnothing (?:\w+ )?(?:is|can)(?: ever)?"
    r"|(?:\bnot|n't|\bnever|\bcannot|\bunable to|\btoo early to|\bno)"
    r" (?:yet )?(?:say|says|mean|means|call|calls|make|prove|proves|tell|confirm|promise|assume"
    r"|treat|guarantee|proof|declare)(?: (?!but\b|yet\b|though\b|and\b|so\b)[\w'\ue000]+){0,6}"
    r"|\b(?:whether|(?:check|see|tell|know|ask)\w*(?: you)? if)(?: (?!but\b)[\w'\ue000]+){1,6}"
    r") [\"']?$",
    regex.IGNORECASE,
)
# Advice on what to do, which vouches for nothing that was checked.
_HYGIENE = pattern(
    r"(?<=^|[,;:] |and |always )keep your ((seed|recovery) phrase|(private )?keys?) (safe|secure)"
    r"|(?<=(to|into|create|make|use|set up) )a (new|fresh),? (and )?(safe|secure) wallet"
)
_DOUBLE_DENIAL = pattern(r"(not|\w+n't|never|cannot) [^.,;]*\b(not|\w+n't) [^.,;]*$")
_HOPED = pattern(rf"{PRAISE}|trust|real|{BUY}")
_FEARED = pattern(r"scam|rug\w*|fraud|risky?|danger(ous)?|unsafe|trap|worr(y|ied)")
YES = pattern(
    r"(yes|yeah|yep|sure|absolutely|definitely|certainly|indeed|of course|correct"
    r"|(probably|it is|it's|it does|it has|you can|i think so|it seems so|looks like it))"
    r"(?=[.,!;:]|$)|yes"
)
NO = pattern(
    r"(no|nope|not at all|not really|probably not|unlikely|it is not|it isn't|it's not)"
    r"(?= ?[-.,!;:\u2014]|$)"
)
_STAMP = regex.compile(rf"\b({'|'.join(Stamp)})\b(?! means)")


def assurance_faults(sentence: str, stamps: Collection[Stamp | None]) -> Iterator[str]:
    """`stamps` are those that the evidence has earned."""
    for stamp in _STAMP.findall(sentence):
        if stamp not in stamps:
            yield f"{stamp} is not this evidence's stamp. Leave stamps out of the text."
    words = _HYGIENE.sub("advice", _STAMP.sub("stamp", sentence))
    for match in ASSURANCE.finditer(words):
        before = words[: match.start()]
        if not _DENIED.search(before) or _DOUBLE_DENIAL.search(before):
            yield f'"{match[0]}" is an assurance. State findings only; code gives the verdict.'
            break
    for match in ADVICE.finditer(words):
        if not _DENIED.search(words[: match.start()]):
            yield f'"{match[0]}" is advice to buy. Give none.'
            break


def bare_verdict_faults(sentence: str, question: str) -> Iterator[str]:
    """To "is it safe?", a plain yes is an assurance; to "is it a scam?", a plain no is."""
    if not ((yes := YES.match(sentence)) or NO.match(sentence)):
        return
    hoped = ASSURANCE.search(question) or _HOPED.search(question)
    if (yes and hoped) or (not yes and not hoped and _FEARED.search(question)):
        yield "A yes or no to that question is an assurance. State findings only."
