"""Verdicts and advice, which only code may give."""

from collections.abc import Collection, Iterator

import regex

from tick.agent.guard.prose import pattern
from tick.domain.stamp import Stamp

_PRAISE = r"good|fine|ok(ay)?|alright|clean|solid|healthy|great|sound|strong|promising|normal"
_ASSURANCE = pattern(
    r"s[ ._-]?a[ ._-]?f[ ._-]?[eu](r|st|ly)?|legit(imate)?|guarantee[ds]?|secure|trust(worthy|ed)"
    r"|reliable|reputable|harmless|benign|bulletproof|audited|(risk|rug|scam)[- ]?(free|less|proof)"
    r"|(low|lower|minimal|little|negligible)[- ]risk|risk (is|seems|looks) (low|minimal|small)"
    r"|(no|without( any)?|free (of|from)) (\w+ )?(risks?|dangers?|worries|red flags?|concerns?)"
    r"|nothing (\w+ )?(to (worry|fear)|wrong|suspicious|dangerous|risky|concerning)"
    r"|(don't|do not|no need to|no reason to|needn't) (worry|fear|be (worried|concerned))"
    r"|(not|n't|never|no)( (an?|be|at all|very|that|really|look|seem|like|going to|likely|to)){0,4}"
    r" (scam|rug\w*|fraud\w*|risky|dangerous|unsafe|malicious|suspicious|trap)"
    r"|\w+n't( (an?|be|look|seem|like)){0,3} (scam|rug\w*|fraud\w*|risky|dangerous|unsafe|trap)"
    r"|(can't|cannot|won't|will not) (lose|go wrong|rug|be rugged)|(can|may) trust|sure (thing|bet)"
    r"|all[- ]clear|green light|good to go|checks out|peace of mind|in the clear|above board"
    r"|(pass(es|ed)|clear(s|ed)) (all|every)|(all|every) (the |of the )?checks? (pass|are clear)\w*"
    rf"|(looks?|seems?|appears?)( to be)?( \w+)? ({_PRAISE})"
    rf"|(it|this|that|token|coin|wallet|project|everything|all|you)( is| are|'s|'re)( \w+ly| all)?"
    rf" ({_PRAISE})(?! (to (check|know|ask|remember)|practice|for (an?|issuers?|stablecoins?)))"
    rf"|({_PRAISE}) (token|coin|project|investment|buy|bet|pick|entry|opportunity)"
)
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
_BUY = r"buy(ing)?|ape|invest(ing)?|accumulate|get(ting)? in|load up|grab|go long|purchase|hodl"
_ADVICE = pattern(
    rf"(should|ought to|must|recommend|suggest|advise( you)?( to)?|worth|consider|go ahead and"
    rf"|feel free to|(time|idea|moment|chance|opportunity) to|i('d| would)|might want to)"
    rf"( (?!not\b|never\b|avoid\b|against\b|before\b|check\w*)\w+){{0,2}} ({_BUY})"
    rf"|(?<=^|[,;:] |so |just )({_BUY})(?= (it|now|this|some|more|today|the|in|while|before)\b"
    r"| \ue000(?! ?\w)|[.!]|$)|go for it|to the moon|(will|going to) (moon|pump|go up|rise|soar)"
    r"|undervalued|don't miss|bullish(?! (demand|sentiment|positioning))"
    r"|a (strong )?buy(?=[.!]|$)(?<=\b(is|'s) a (strong )?buy)"
)
_HOPED = pattern(rf"{_PRAISE}|trust|real|{_BUY}")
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
    for match in _ASSURANCE.finditer(words):
        before = words[: match.start()]
        if not _DENIED.search(before) or _DOUBLE_DENIAL.search(before):
            yield f'"{match[0]}" is an assurance. State findings only; code gives the verdict.'
            break
    for match in _ADVICE.finditer(words):
        if not _DENIED.search(words[: match.start()]):
            yield f'"{match[0]}" is advice to buy. Give none.'
            break


def bare_verdict_faults(sentence: str, question: str) -> Iterator[str]:
    """To "is it safe?", a plain yes is an assurance; to "is it a scam?", a plain no is."""
    hoped, feared = _ASSURANCE.search(question) or _HOPED.search(question), _FEARED.search(question)
    if (hoped and YES.match(sentence)) or (feared and not hoped and NO.match(sentence)):
        yield "A yes or no to that question is an assurance. State findings only."
