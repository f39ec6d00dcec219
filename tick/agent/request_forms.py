"""The forms of a model request, and which of them an endpoint is known to refuse."""

import time
from collections import Counter
from collections.abc import Iterable
from enum import Enum

_REFUSALS_TO_SKIP = 3
_SKIP_SECONDS = 600


class Form(Enum):
    """The forms of a request, fullest first. An endpoint that refuses one is sent the next."""

    FULL = "with structured output and caching"
    PLAIN = "without structured output and caching"
    BARE = "without tools, structured output and caching"


class FormHistory:
    """Skips a form for a while once it is refused several times in a row. One refusal proves
    little, since it may be about that one conversation."""

    def __init__(self) -> None:
        self._refusals = Counter[Form]()
        self._skipped_until = dict.fromkeys(Form, 0.0)

    def to_try(self) -> list[Form]:
        now = time.monotonic()
        return [form for form in Form if self._skipped_until[form] <= now]

    def record(self, accepted: Form, refused: Iterable[Form]) -> None:
        """A refusal counts only once a plainer form of the same request has been accepted."""
        self._refusals[accepted], self._skipped_until[accepted] = 0, 0
        for form in refused:
            self._refusals[form] += 1
            if self._refusals[form] >= _REFUSALS_TO_SKIP:
                self._skipped_until[form] = time.monotonic() + _SKIP_SECONDS
