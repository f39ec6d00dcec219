"""Routes a message by two separate questions: about what, and asking what."""

from collections.abc import Sequence
from dataclasses import replace

from tick.agent import candidates
from tick.agent.calls import CALLS_A_ROUND, ToolRequest
from tick.agent.classifier import words_of
from tick.agent.english import is_english
from tick.agent.routing import subjects
from tick.agent.routing.conversation import Conversation, distinct
from tick.agent.routing.intents import UNSURE, Asked, Intent, definition, intent_named
from tick.agent.routing.lookups import NAMED_BY, linked_site, lookup_request
from tick.agent.routing.message import MESSAGE_LENGTH, ParsedMessage, is_too_long, parse_message
from tick.agent.routing.route import Route, RouteKind
from tick.agent.routing.tool_choice import plan
from tick.agent.routing.words import COIN, SUBJECT, read_words
from tick.config.settings import Settings
from tick.domain import display
from tick.domain.answer import Mention
from tick.domain.errors import InputError, TooLargeError
from tick.domain.figure import Figure, Subject
from tick.domain.sentence import Sentence
from tick.pasted.links import LINK
from tick.pasted.secrets import find_secret, without_signatures
from tick.pasted.signing_requests import find_request
from tick.pasted.transactions import find_transactions
from tick.pasted.websites import find_sites
from tick.prompts import data, phrase
from tick.tools.for_models import WITHHELD, plain_word
from tick.tools.wallet.rules.drain_check import DRAIN_ADVICE

_ANOTHER_COIN = (COIN, f"and {COIN}", f"what about {COIN}")
# A longer text around an address is a post that was pasted, and no question.
_LONGEST_QUESTION = 30
_FEW_WORDS = 4


def route_message(message: str, conversation: Conversation, settings: Settings) -> Route:
    """Raise an InputError for a message that is too long, unless a request to sign makes it so."""
    is_long, request, problem = is_too_long(message), None, None
    try:
        request = find_request(message)
    except InputError as error:
        problem = error
    if is_long and (not request or is_too_long(request.rest)):
        limit = f"A message has at most {MESSAGE_LENGTH:,} characters, besides a request to sign."
        raise problem or TooLargeError("message_too_long", limit)
    if secret := find_secret(message):
        withheld = parse_message(phrase("withheld"), settings)
        return Route(RouteKind.SECRET, withheld, reply=phrase(secret))
    kept = f"{request.rest} {phrase('long_request')}".lstrip() if request and is_long else message
    parsed = parse_message(conversation.spelled_out(without_signatures(kept)), settings)
    if problem:
        return Route(RouteKind.UNCLEAR, parsed, remarks=[problem.sentence])
    if request:
        rest = parse_message(request.rest, settings)
        named = _given(chain=rest.chain, origin=linked_site(rest)) | request.arguments
        return _one_call(parsed, "transaction", ToolRequest("transaction_risk", named), "safe")
    route = (router := _Router(parsed, conversation, settings)).route()
    is_victim = router.asked.mentions("hacked") or route.intent().name == "hacked"
    return replace(route, remarks=[*route.remarks, DRAIN_ADVICE]) if is_victim else route


def _given(**arguments: str | None) -> dict[str, object]:
    return {name: value for name, value in arguments.items() if value}


def _one_call(parsed: ParsedMessage, kind: str, call: ToolRequest, intent: str) -> Route:
    """Route to a call whose subject has no address, and is known only from its result."""
    subject, arguments = Subject.model_validate({"kind": kind}), call.record().arguments
    about = [Mention(subject=subject, tool=call.tool, arguments=arguments)]
    return Route(RouteKind.CHECK, parsed, about, Asked({intent: 1}), [call], is_certain=True)


class _Router:
    def __init__(self, parsed: ParsedMessage, conversation: Conversation, settings: Settings):
        self.parsed, self.conversation, self.settings = parsed, conversation, settings
        self.is_pasted, self.fresh = bool(parsed.pasted.addresses or parsed.ens_names), False
        coins = {asset.symbol.lower() for c in settings.chains.values() for asset in c.pinned}
        coins.update(data("examples/intents/asides")["coins"].split())
        runs = (run for mention in conversation.focus for run in conversation.runs_on(mention))
        labels = " ".join(figure.label for run in runs for figure in run.result.figures.values())
        known = {*words_of(labels.lower()), parsed.chain or ""}
        text = parsed.text if parsed.words != parsed.chain or parsed.words in coins else ""
        symbols = {*map(subjects.symbol_of, conversation.subjects)}
        self.words = words = read_words(text, symbols, coins, known)
        # A subject alone repeats the question. An emoji or "?" alone asks nothing.
        self.asked = Asked({"same" if words_of(parsed.message) else "remark": 1})
        if words.text not in ("", SUBJECT):
            term = definition(words.text) or definition(parsed.words)
            is_follow_up = bool(conversation.focus) and not self.is_pasted
            self.asked = Asked.of(words.clauses, is_follow_up, term)

    def route(self) -> Route:
        parsed, words, focus = self.parsed, self.words, self.conversation.focus
        for found in find_transactions(parsed.message)[:1]:
            is_trace = self.asked.intent("wallet").name == "trace"
            arguments = _given(hash=found.hash, chain=found.chain or parsed.chain)
            call = ToolRequest("funds_trace" if is_trace else "transaction_explain", arguments)
            return _one_call(parsed, "transaction", call, "why")
        problems = [problem.sentence for problem in parsed.pasted.problems[:CALLS_A_ROUND]]
        if not problems and (quote := self._lookup()):
            route = replace(_one_call(parsed, "market", quote, "agent"), kind=RouteKind.OPEN)
            return route if quote.tool == "agent_lookup" else replace(route, asked=self.asked)
        if self.is_pasted:
            return self._about_pasted(problems)
        if problems:
            return Route(RouteKind.UNCLEAR, parsed, asked=self.asked, remarks=problems)
        if url := linked_site(parsed):
            route = _one_call(parsed, "site", ToolRequest("site_risk", {"url": url}), "safe")
            return replace(route, remarks=[Sentence.of(phrase("site_only"))])
        if LINK.search(parsed.message) or any("/" in link for link in find_sites(parsed.message)):
            return self._ask(phrase("no_address_in_link"))
        chosen = subjects.referred_to(words, self.conversation, parsed.chain)
        kind = next((mention.subject.kind for mention in chosen or focus), None)
        intent = self.asked.intent(kind)
        if intent.name == "remark" and focus and self._reads_as_a_name(words.strange):
            return self._ask(phrase("which"))
        if intent.reply and not (intent.lookup and kind == "market"):
            return self._aside(intent, chosen or focus)
        # "Now do" and "compare it to" can only be followed by a subject.
        if self.asked.likeliest.name in ("same", "compare") and not chosen:
            words.names += filter(str.isascii, words.strange)
        if words.names:
            return self._about_named(words.names[0])
        return self._ask(phrase("which")) if chosen is None else self._about_known(intent, chosen)

    def _lookup(self) -> ToolRequest | None:
        """Return the quote or search asked for, or the last one for another name or amount."""
        parsed, words, intent = self.parsed, self.words, self.asked.intent(None)
        names = [*words.names, *words.coins, *words.strange]
        if (swap := lookup_request("swap_quote", parsed, names)) or self.is_pasted:
            return swap
        is_a_unit = f"in {COIN}" in words.text or words.symbols
        if intent.name == "price" and (words.names or (words.coins and not is_a_unit)):
            return lookup_request("perp_quote", parsed, names)
        for last in self.conversation.focus[:1]:
            if last.tool in NAMED_BY and (intent.name == "same" or words.text in _ANOTHER_COIN):
                return lookup_request(last.tool, parsed, names)
            amounts = [word for word in words.text.split() if not word[0].isalpha()]
            if last.tool == "swap_quote" and intent.name in ("same", "sale_size") and amounts:
                return ToolRequest(last.tool, last.arguments | {"amount": amounts[0]})
        return lookup_request(intent.lookup, parsed, [*names, *words.symbols])

    def _about_pasted(self, problems: list[Sentence]) -> Route:
        is_a_post = len(self.words.text.split()) > _LONGEST_QUESTION
        if is_a_post and not any(map(self.asked.mentions, ("send", "approve", "sign", "hacked"))):
            self.asked = Asked({"scam": 1})
        # "Here is another one" and "look up" have their answer in the address beside them.
        elif self.asked.intent(None).name in ("other", "search", "help", "remark", "thanks"):
            self.asked = Asked({"safe": 1})
        self._inherit(None, is_bare=not self.words.text)
        pasted = subjects.pasted_subjects(self.parsed, self.asked, self.settings)
        if self.asked.intent(None).name == "compare" and not pasted[1:]:
            earlier = subjects.referred_to(self.words, self.conversation, None)
            pasted = [*(earlier or self.conversation.focus), *pasted]
        problems += [Sentence.of(phrase("too_many"))] * bool(pasted[CALLS_A_ROUND:])
        return replace(self._check(distinct(pasted), problems), is_certain=not problems)

    def _about_named(self, name: str) -> Route:
        if pinned := subjects.pinned_subjects(name, self.parsed.chain, self.settings):
            self._inherit("token", is_bare=self.words.text == SUBJECT)
            titles = (self.settings.chains[str(each.subject.chain)].title for each in pinned[1:])
            others = Figure.words("Other chains", ", ".join(dict.fromkeys(titles)))
            said = phrase("pinned") + phrase("also_on") * bool(pinned[1:])
            return self._check(pinned[:1], [Sentence.of(said, others=others)])
        route = self._ask(phrase("needs_an_address"))
        search = [f"Search for {name.upper()}"] * (plain_word(name) != WITHHELD)
        # In "work out my savings plan" the name is only a guess, and a model may do better.
        is_guess = is_english(name) and self.asked.intent(None).name in ("unsure", "sum")
        kind = RouteKind.OPEN if is_guess else route.kind
        return replace(route, kind=kind, chips=[*search, *route.chips])

    def _about_known(self, intent: Intent, chosen: Sequence[Mention]) -> Route:
        parsed, conversation = self.parsed, self.conversation
        about = list(chosen or conversation.focus)
        if intent.name == "compare":
            about = about if chosen[1:] else distinct([*conversation.focus, *chosen])
            if not (about := about if about[1:] else subjects.pair(conversation))[1:]:
                return Route(RouteKind.UNCLEAR, parsed, about, reply=phrase("needs_a_second"))
        if intent is UNSURE and not about:
            reply = intent_named("off_topic").reply
            return Route(RouteKind.OPEN, parsed, reply=reply, chips=self.asked.chips(None))
        # After a swap's quote, a question about a token means the one that was traded.
        if intent.fits("token") and intent is not UNSURE:
            about = subjects.traded(about) or about
        kinds = {mention.subject.kind for mention in about}
        if not any(map(intent.fits, kinds)) and intent.fits("wallet") and not intent.fits("token"):
            return self._ask(phrase("needs_a_wallet"), "wallet")
        if kinds == {"wallet"} and intent.tools and not intent.fits("wallet"):
            return self._ask(phrase("needs_a_token"), "token")
        if not (about or conversation.subjects):
            return self._ask(intent_named("other").reply)
        if about and about[0].tool == candidates.SEARCH:
            reply = phrase("which_candidate")
            return Route(RouteKind.UNCLEAR, parsed, about, reply=reply, chips=candidates.chips())
        if not about or self._may_name_another(intent):
            return self._ask(phrase("which"))
        if chain := parsed.chain:
            about = subjects.on_chain(about, chain) or [subjects.moved(about[0], chain)]
        self._inherit(about[0].subject.kind, is_bare=self.words.text in ("", SUBJECT))
        return self._check(about)

    def _may_name_another(self, intent: Intent) -> bool:
        """Tell "is wojak ok?" from "is that ok?", whose answer would be taken for its verdict."""
        words, best = self.words, self.asked.likeliest
        doubtful = [word for word in words.strange if not is_english(word)]
        # "Is its volume real?" asks a seller's verdict, but in the words of a narrower question.
        is_narrow = intent is not UNSURE and best.checks
        doubtful += words.odd if len(words.text.split()) <= _FEW_WORDS and not is_narrow else []
        if not any(map(str.isascii, doubtful)):
            return False
        if intent is not UNSURE:
            return any(i.verdict and i.name not in ("again", "report") for i in intent.readings)
        return best.verdict or best.ends_subject or self._reads_as_a_name(doubtful)

    def _reads_as_a_name(self, doubtful: Sequence[str]) -> bool:
        """Return whether the message asks for a verdict, if these words are taken for a name."""
        words = (SUBJECT if word in doubtful else word for word in self.words.text.split())
        return bool(doubtful) and Asked.of([" ".join(words)]).likeliest.verdict

    def _inherit(self, kind: str | None, *, is_bare: bool) -> None:
        """Put the last question in place of "and this one?" or "again". A subject alone asks for
        its verdict, unless Tick had asked for that subject."""
        intent, last = self.asked.intent(kind), self.conversation.intent
        self.fresh = intent.fresh or self.asked.mentions("again")
        if intent.name in ("same", "again") and not intent.also:
            # To read it again starts no second watch.
            once = ("compare", "changed", "same", *("watch", "unwatch") * self.fresh)
            is_new = last in once or (is_bare and self.conversation.focus)
            self.asked = Asked({"safe" if is_new or not last else last: 1})

    def _check(self, about: Sequence[Mention], remarks: Sequence[Sentence] = ()) -> Route:
        route = Route(RouteKind.CHECK, self.parsed, about[:CALLS_A_ROUND], self.asked)
        route = replace(route, remarks=remarks, fresh=self.fresh, is_certain=not self.words.odd)
        if route.intent() is UNSURE and not self.is_pasted:
            route = replace(route, kind=RouteKind.OPEN)
        earlier = Conversation() if self.is_pasted else self.conversation
        plans = [plan(route, mention, earlier.runs_on(mention)) for mention in route.about]
        requests = [request for own, _ in plans for request in own][:CALLS_A_ROUND]
        return replace(route, requests=requests, reused=[run for _, own in plans for run in own])

    def _aside(self, intent: Intent, about: Sequence[Mention]) -> Route:
        """Answer what needs no subject. The subject stays, unless another may have been named."""
        is_chatter = intent.name in ("off_topic", "sum", "thanks", "help")
        names = [name for name in self.words.names if not (is_chatter and is_english(name))]
        names = [name for name in names if not definition(name) and name not in self.words.coins]
        if names and not self.asked.term and intent.name in ("define", "remark", "other"):
            return self._about_named(self.words.names[0])
        if intent.ends_subject:
            return self._ask(intent.reply)
        is_open = intent.name in ("sum", "off_topic") or intent.lookup
        kind = RouteKind.OPEN if is_open else RouteKind.CONVERSATION
        reply = (intent.name == "define" and not intent.also and self.asked.term) or intent.reply
        return Route(kind, self.parsed, [] if names else about, self.asked, reply=reply)

    def _ask(self, reply: str, kind: str | None = None) -> Route:
        """Ask for the subject, and offer the latest ones. Until one is given, "it" means none."""
        known = distinct([*self.conversation.focus, *reversed(self.conversation.subjects)])
        names, chips = [subjects.symbol_of(mention) for mention in known], []
        for name, mention in zip(names, known, strict=True):
            if (address := mention.subject.address) and kind in (None, mention.subject.kind):
                is_plain = plain_word(name) != WITHHELD and names.count(name) == 1
                meant = f"${name.upper()}" if is_plain else display.address(address)
                chips.append(f"I mean {meant}")
        return Route(RouteKind.UNCLEAR, self.parsed, asked=self.asked, reply=reply, chips=chips)
