"""Input that Tick refuses, with the cause."""

from tick.domain.sentence import Sentence
from tick.domain.token import AddressKind


class InputError(Exception):
    """`code` is stable for programs; `sentence` tells a person what to change."""

    def __init__(self, code: str, message: str | Sentence) -> None:
        super().__init__(str(message))
        self.code = code
        # A plain message may quote the input, whose braces must not be read as slots.
        self.sentence = (
            message if isinstance(message, Sentence) else Sentence.model_construct(template=message)
        )


class NotFoundError(InputError):
    """No such tool, conversation or receipt."""


class TooLargeError(InputError):
    """Past a stated limit of size."""


class MalformedError(InputError):
    """Not the JSON that was asked for."""


class WrongKindError(InputError):
    """The address is not the kind of thing that the tool takes."""

    def __init__(self, code: str, message: Sentence, kind: AddressKind) -> None:
        super().__init__(code, message)
        self.kind = kind
