from tick.chains.evm.look import Look


async def named_deployer(look: Look) -> str | None:
    return None
