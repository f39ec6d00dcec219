"""The evals' sandboxes and market stand-ins, once for each test process."""

import atexit
from contextlib import ExitStack
from functools import cache

from evals.chat.questions import Question
from evals.chat.world import World
from tests.support.environment import program


@cache
def planted_world():
    program("node")
    stack = ExitStack()
    atexit.register(stack.close)
    return World(stack)


def filled(message):
    """With planted addresses in place of its {names}."""
    question = Question(id="", ask=[message], stamp="any")
    return question.filled(planted_world().address_of).ask[0]
