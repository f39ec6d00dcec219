"""One line of the results."""

from dataclasses import dataclass


class WrongAnswerError(Exception):
    """A measured answer was not the right one, so its time cannot count."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise WrongAnswerError(what)


@dataclass(frozen=True)
class Row:
    what: str
    target: str
    measured: str
    met: bool

    def __str__(self) -> str:
        return f"| {self.what} | {self.target} | {self.measured} | {self._outcome} |"

    @property
    def _outcome(self) -> str:
        return "met" if self.met else "**missed**"
