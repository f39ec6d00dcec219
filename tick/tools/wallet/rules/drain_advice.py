"""What to do after a wallet is drained. Code says it, since a slip here costs what is left."""

from tick.domain.sentence import Sentence

DRAIN_ADVICE = Sentence.of(
    "If a wallet was drained, treat its key as stolen. Make a new wallet with a new seed phrase "
    "and stop using the old one. Send it no gas: a bot may sweep that at once. Ignore anyone who "
    "offers to recover the funds."
)
