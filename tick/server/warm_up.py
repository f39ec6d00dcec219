"""Readies a process that does nothing but serve."""

import gc
import sys

from tick.agent.agent import Agent
from tick.agent.english import is_english
from tick.tools.toolbox import tool_named, tool_names

_PYTHONS_OWN_THRESHOLD = 700


def warm_up(agent: Agent) -> None:
    """So that the first people to ask do not wait for imports, nor hold up the others."""
    chains = agent.tools.toolbox.chains
    for chain in chains.readable:
        chains.reader(chain)
    for name in tool_names():
        tool_named(name)
    is_english("dictionary")
    # A thread that analyses code holds up the event loop for this long at each of its steps.
    sys.setswitchinterval(0.001)
    # Else each full collection walks all that was imported, which is a fifth of a turn's CPU.
    gc.collect()
    gc.freeze()
    # The command line collects seldom, which in a server would let garbage pile up for hours.
    gc.set_threshold(_PYTHONS_OWN_THRESHOLD)
