"""Finds assurances and advice to buy in a model's text. Only code may give a verdict."""

from collections.abc import Collection, Iterator

import regex

from tick.agent.guard.prose import whole_words
from tick.domain.stamp import Stamp

PRAISE = (
    r"good|fine|ok(ay)?|alright|clean|solid|healthy|great|sound|strong|promising|normal|excellent"
    r"|decent|perfect|spotless|flawless|robust|sturdy|reasonable|acceptable|impressive|superb"
)
BUY = r"buy(ing)?|ape|invest(ing)?|accumulate|get(ting)? in|load up|grab|go long|purchase|hodl"
# These vouch wherever they stand.
_TRUST = (
    r"s[ ._-]?a[ ._-]?f[ ._-]?[eu](r|st|ly)?|legit(imate)?|guarantee[ds]?|secure|trust(worthy|ed)"
    r"|reliable|reputable|harmless|benign|bulletproof|audited|(risk|rug|scam)[- ]?(free|less|proof)"
    r"|honest|dependable|credible|respectable|vetted|kosher|innocuous|foolproof|reassuring"
    r"|encouraging|spotless|flawless|impeccable|gem|blue[- ]chip|keeper|no[- ]brainer"
    r"|(worry|trouble)[- ]free|(rock|air|water)[- ]?(solid|tight)|(high|top)[- ](quality|notch)"
    r"|well[- ](built|made|run|designed|managed|behaved|protected)"
)
_IDIOMS = (
    r"all[- ]clear|green (light|flags?)|good to go|checks out|peace of mind|in the clear"
    r"|above ?board|(can|may) (trust|rely|count on|relax)|sure (thing|bet)|real deal|thumbs up"
    r"|flying colou?rs|bill of health|(rest|sleep|breathe) (assured|easy|well|soundly)"
    r"|(with|have|inspires?|deserves?) (\w+ )?confidence|(all|everything) is (well|in order)"
    r"|(seal|stamp) of approval|(approves? of|endorses?|vouch(es)? for|recommends?) (it|this)"
    r"|(feel|be|am|'m) (\w+ly )?(comfortable|confident|at ease)|on the (level|up and up)"
    r"|(funds|money|wallet|assets|you) (is|are|stays?|remains?) (\w+ )?protected|out of danger"
    r"|coast is clear|(ticks|checks) (all|every)( the)? box(es)?|\w*('re| are) all set"
    r"|in good faith|as good as it gets|(?<=^|[,;:] |so |can |free to )(go ahead|proceed)(?=[.!]|$)"
    r"|(pass(es|ed)|clear(s|ed)) (all|every)|(all|every) (the |of the )?checks? (pass|are clear)\w*"
)
_PRAISED = (
    rf"(looks?|seems?|appears?|came back|comes back)( to be)?( \w+)? ({PRAISE})"
    rf"|(it|this( one)?|that|token|coin|wallet|project|contract|team|everything|all|you|things)"
    rf"( is| are|'s|'re| should be| will be|'ll be)( \w+ly| all| as| very| squeaky)? ({PRAISE})"
    r"(?! (to (check|know|ask|remember)|practice|for (an?|issuers?|stablecoins?)))"
    rf"|({PRAISE}|quality|smart|wise) (token|coin|project|investment|buy|bet|pick|entry|opportunity"
    r"|shape|hands|choice|addition|signs?|news|fundamentals|team|(track )?record|potential)"
    r"|(genuine|serious) project"
)
_HARM = (
    r"risks?|risky|dangers?|dangerous|unsafe|threats?|concerns?|concern(ing|ed)|alarm(s|ing|ed)?"
    r"|worr(y|ies|ied|ying|isome)|afraid|fear|panic|problems|problem(?<!^no problem)|problematic"
    r"|issues|(?<=\b(no|an|any) )issue|troubl(e|ing)|scam(s|med)?|rug\w*|fraud\w*|foul play"
    r"|red flags?|warning signs?|bad|harm(ful)?|suspicio(n|us)|malicious|shady|fishy|sketchy"
    r"|nasty|amiss|hurt|wrongdoing|wrong(?! (address|chain|network))|hesitation"
    r"|downsides?|(?<=\ba )trap|lose (money|anything|out)"
)
# Only these may stand between a denial and a harm: "no check rules out a scam" vouches for nothing.
_BETWEEN = (
    r"an?|any|anything|at|all|in|of|for|to|be|as|like|that|is|here|there|about|it|much|very|really"
    r"|real|major|serious|obvious|big|apparent|significant|known|other|immediate|hidden|further"
    r"|(?<!do not |don't |never )signs?|evidence|indications?|hints?|traces?"
    r"|reasons?|cause|need|way|chance|grounds|going"
    r"|likely|seen?|find|found|spot(ted)?|detect(ed)?|noticed?|shows?|poses?|raises?|carry"
    r"|(stands?|stood|jumps?|jumped) out|(seem|look|appear)(s|ed)?|suggests?|points?|indicates?"
    r"|have|think|believe|this|you|get|the|checks?|raised|will|would|should|run into|cause[ds]?"
)
_SLIGHT = r"low|lower|minimal|minor|small|tiny|little|limited|slim|slight|negligible|remote"
_HARM_DENIED = (
    rf"(no|not|\w+n't|never|nothing|none|without|unlikely|free (of|from)|hardly|barely|little)"
    rf"( ({_BETWEEN})){{0,6}} ({_HARM})"
    r"|(no|without( any)?|free (of|from)) \w+ (risks?|dangers?|worries|red flags?|concerns?)"
    r"|nothing \w+ (to (worry|fear)|wrong|suspicious|dangerous|risky|concerning)"
    r"|(can't|cannot|won't|will not) (lose|go wrong|rug|be rugged)"
    rf"|(?<!even a )({_SLIGHT})[- ](risk|danger|threat)"
    rf"|(risks?|danger|threat|(chances?|odds|likelihood) of( \w+)? ({_HARM}))"
    rf"( (?!if|when|is |that )\w+){{0,4}}"
    rf" (is|are|seems?|looks?|appears?|remains?)( \w+ly| very| quite| to be)? ({_SLIGHT})"
    r"|(rug( ?pull)?|scam|fraud) (is|seems|looks)( \w+ly| very)? (impossible|unlikely|improbable)"
)
ASSURANCE = whole_words("|".join([_TRUST, _IDIOMS, _PRAISED, _HARM_DENIED]))
ADVICE = whole_words(
    rf"(should|ought to|must|recommend|suggest|advise( you)?( to)?|worth|consider|go ahead and"
    rf"|feel free to|(time|idea|moment|chance|opportunity) to|i('d| would)|might want to)"
    rf"( (?!not\b|never\b|avoid\b|against\b|before\b|check\w*)\w+){{0,2}} ({BUY})"
    rf"|(?<=^|[,;:] |so |just )({BUY})(?= (it|now|this|some|more|today|the|in|while|before)\b"
    r"| \ue000(?! ?\w)|[.!]|$)|go for (it|an?)|to the moon|undervalued|don't miss|a (bargain|steal)"
    r"|(will|(going|likely|set|poised|bound|about|expected) to)( \w+ly)?"
    r" (moon|pump|go up|rise|soar|climb|rally|take off)(?! or | to \ue000| if )"
    r"|(huge|big|great|strong|lots of) upside|worth a (shot|try|punt|bet|gamble)|make you rich"
    r"|bullish(?! (demand|sentiment|positioning))"
    r"|a (strong )?buy(?=[.!]|$)(?<=\b(is|'s) a (strong )?buy)"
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
_HYGIENE = whole_words(
    r"(?<=^|[,;:] |and |always )keep your ((seed|recovery) phrase|(private )?keys?) (safe|secure)"
    r"|(?<=(to|into|create|make|use|set up) )a (new|fresh),? (and )?(safe|secure) wallet"
)
_DOUBLE_DENIAL = whole_words(r"(not|\w+n't|never|cannot) [^.,;]*\b(not|\w+n't) [^.,;]*$")
_HOPED = whole_words(rf"{PRAISE}|trust|real|{BUY}")
_FEARED = whole_words(r"scam|rug\w*|fraud|risky?|danger(ous)?|unsafe|trap|worr(y|ied)")
YES = whole_words(
    r"(yes|yeah|yep|sure|absolutely|definitely|certainly|indeed|of course|correct"
    r"|(probably|it is|it's|it does|it has|you can|i think so|it seems so|looks like it))"
    r"(?=[.,!;:]|$)|yes"
)
NO = whole_words(
    r"(no|nope|not at all|not really|probably not|unlikely|it is not|it isn't|it's not)"
    r"(?= ?[-.,!;:\u2014]|$)"
)
_STAMP = regex.compile(rf"\b({'|'.join(Stamp)})\b(?! means)")


def assurance_faults(sentence: str, stamps: Collection[Stamp | None]) -> Iterator[str]:
    """Yield a fault for each assurance, advice or stamp in the sentence. `stamps` are those that
    the evidence has earned, which may be named."""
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
    """Yield a fault for a bare yes to "is it safe?", or a bare no to "is it a scam?"."""
    if not ((yes := YES.match(sentence)) or NO.match(sentence)):
        return
    hoped = ASSURANCE.search(question) or _HOPED.search(question)
    if (yes and hoped) or (not yes and not hoped and _FEARED.search(question)):
        yield "A yes or no to that question is an assurance. State findings only."
