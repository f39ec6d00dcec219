"""What the tests compare: a result's outcomes, and what the chain really did."""

from tick.sandbox.solana.state_methods import holdings

READ = ("tax", "mint", "seize", "restrict", "upgrade")


def findings(result):
    """The outcome of each check that Solana reads, unless it is clear."""
    return {
        check.id: str(check.severity or check.status)
        for check in result.checks
        if check.id in READ and check.status != "clear"
    }


def pay(sandbox, coin, sender, to, amount, by=None):
    """Runs a real transfer, and returns the balance of `to` after it."""
    sandbox.send(coin.open_account(to, sandbox.payer), coin.transfer(sender, to, amount, by))
    return holdings(sandbox, mint=coin.address, program=coin.program)[coin.account_of(to)].amount
