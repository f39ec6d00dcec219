"""Finds numbers, addresses and links that the model typed itself."""

from collections.abc import Iterator

import regex

from tick.agent.guard.prose import FIGURE, whole_words

# Names that hold a digit or a dot. One that is used as an amount ("top 10%") is no name.
GLOSSARY = regex.compile(
    r"(?<![\w$.,])(?:x402|HTTP 402|ERC-?(?:20|721|1155|4337|8004|8056)|EIP-?(?:55|1967|3009|7702)"
    r"|BEP-?20|Token-2022|HIP-3|Permit2|v[234]|top[- ](?:10|ten)|web3|L2|layer[- ]2|base58"
    r"|0x(?= (?:API|address|price|quote|route|key)|[.,;:)](?: |$)| (?:or|and|is|on)\b)"
    r"|24(?:h|-hour)(?= (?:price|change|volume|return|high|low))"
    r"|24 hours(?<=\b(?:volume|change|return)\b[^,;]{0,40} (?:last|past) 24 hours)"
    r"|pump\.fun|Honeypot\.is)s?"
    rf"(?![\w%{FIGURE}]|[.,/-][\w{FIGURE}]| ?%| (?:percent|dollars|times|days|months|years))",
    regex.IGNORECASE,
)
_PLAIN_ENGLISH = whole_words(
    r"third[- ]part(y|ies)|double[- ](check|spend)\w*|zero[- ](address|value|knowledge)"
    r"|non-?zero|tenth?ative|a second (look|opinion|wallet)"
)
_CARDINAL = (
    "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven"
    "|eigh|nine)teen|(twen|thir|for|four|fif|six|seven|eigh|nine)ty(one)?|hundred|thousand"
    "|(m|b|tr|quadr|z)illion|dozen|nought|naught"
)
_MEASURE = (
    r"per ?cent|point|dollar|cent|buck|second|minute|hour|day|week|month|year|SOL|ETH|BNB|USD\w?"
    r"|basis|bps|in|out|block|slot|epoch"
)
_NUMBER_WORDS = whole_words(
    rf"({_CARDINAL})+(s|ths?|fold)?|half|halves|halved?|quarters?|thirds|(a|one)[- ]third|fifths?"
    r"|eighths?|ninths?|twice|thrice|(doubl|tripl|quadrupl)(e|es|ed|ing)|a grand"
    rf"|(one|a single)[- ]({_MEASURE})s?|(only|just|exactly) one(?! of| thing| way| step)"
    r"|an? (minute|hour|day|week|month|year|decade) (old|ago)"
    rf"|(?<!{FIGURE} ?)(per ?cent|pct|bps|basis points?)"
    rf"|(?-i:[IVXLC]{{2,}})(?= ({_MEASURE}|holder|wallet|token)s?\b)"
)
_NUMERALS = regex.compile(rf"\p{{N}}|%(?<!{FIGURE} ?%)|\p{{Sc}}(?! ?{FIGURE}|[A-Za-z]{{2}})")
_ADDRESS = regex.compile(r"[A-Za-z]{24,}|\w{3,}\.\.\.\w{3,}")
_LINK = regex.compile(
    r"://|@\w|(?:\.|\[\.\]|\(\.\))(?<=\w(?:\.|\[\.\]|\(\.\)))[a-z]{2,}|\]\("
    r"| dot (?:com|io|xyz|net|org|app|fi)\b",
    regex.IGNORECASE,
)
_MARKUP = regex.compile(r"[<>{}\\|]")


def without_names(text: str) -> str:
    return GLOSSARY.sub("name", text)


def literal_faults(text: str) -> Iterator[str]:
    text = _PLAIN_ENGLISH.sub("word", without_names(text))
    for rule, fault in (
        (_NUMERALS, "is a number. Write a {{key}} in its place, or leave it out"),
        (_NUMBER_WORDS, "is a number in words. Write a {{key}} in its place, or leave it out"),
        (_ADDRESS, "is an address. Write its {{key}}"),
        (_LINK, "is a link. Write none"),
        (_MARKUP, "is markup or a broken key. Write plain words and whole {{keys}}"),
    ):
        if match := rule.search(text):
            yield f'"{_whole_words(match)[:40].replace(FIGURE, "{{key}}")}" {fault}.'


def _whole_words(match: "regex.Match[str]") -> str:
    before, after = match.string[: match.start()], match.string[match.end() :]
    return before.rpartition(" ")[2] + match[0] + after.partition(" ")[0]
