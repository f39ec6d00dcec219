"""The evals' sandboxes and market stand-ins, once for each test process."""

import atexit
from contextlib import ExitStack
from functools import cache

from evals.chat.fixture import ChatFixture
from evals.chat.questions import Question
from tests.support.environment import program


@cache
def chat_fixture():
    program("node")
    stack = ExitStack()
    atexit.register(stack.close)
    return ChatFixture(stack)


def filled(message):
    """Replace the {names} in a message with the addresses of the fixture."""
    question = Question(id="", ask=[message], stamp="any")
    return question.filled(chat_fixture().address_of).ask[0]
