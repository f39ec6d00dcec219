"""Readies a process that does nothing but serve."""

import gc

from tick.agent.agent import Agent
from tick.tools.toolbox import tool_named, tool_names


def warm_up(agent: Agent) -> None:
    """So that the first people to ask do not wait for imports, nor hold up the others."""
    chains = agent.tools.toolbox.chains
    for chain in chains.readable:
        chains.reader(chain)
    for name in tool_names():
        tool_named(name)
    # Else each full collection walks all that was imported, which is a fifth of a turn's CPU.
    gc.collect()
    gc.freeze()
