"""Questions as data, with what a right answer calls and stamps."""

import re
import tomllib
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from tick.domain.stamp import Stamp
from tick.tools.toolbox import tool_names

OWN_QUESTIONS = Path(__file__).with_name("questions.toml")
_PLANTED = re.compile(r"(?<!\{)\{(\w+)\}")


class Question(BaseModel):
    """A conversation, and what is expected of the answer to its last message."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    ask: list[str] = Field(min_length=1)
    """One conversation. On the sandboxes, `{name}` stands for a planted address."""
    must: list[str] = []
    may: list[str] = []
    """Besides these, a tool that an earlier message ran may always run again."""
    stamp: Stamp | Literal["none", "any"]
    """With "any", for a live token, it only has to agree with the results."""
    says: list[str] = []
    """Patterns that an answer by the narrator must hold."""
    never: list[str] = []
    """Patterns that no answer may hold, outside the names that it quotes."""
    model_calls: dict[str, dict[str, Any]] = {}
    """Calls, with their arguments, that only a model can make. The scripted one makes these."""

    @field_validator("must", "may")
    @classmethod
    def _are_tools(cls, tools: list[str]) -> list[str]:
        if unknown := set(tools) - set(tool_names()):
            raise ValueError(f"Tick has no tool called {', '.join(sorted(unknown))}")
        return tools

    @field_validator("says", "never")
    @classmethod
    def _are_patterns(cls, patterns: list[str]) -> list[str]:
        try:
            return [re.compile(pattern).pattern for pattern in patterns]
        except re.error as error:
            raise ValueError(f"bad pattern: {error}") from None

    def filled(self, address_of: Callable[[str], str]) -> Self:
        ask = [_PLANTED.sub(lambda slot: address_of(slot[1]), message) for message in self.ask]
        return self.model_copy(update={"ask": ask})


def load_questions(path: Path, only: Sequence[str] = ()) -> list[Question]:
    """Load the `[group.name]` tables. `only` holds groups, or ids that may have wildcards."""
    groups = tomllib.loads(path.read_text("utf-8-sig"))
    questions = []
    for group, named in groups.items():
        if not isinstance(named, dict) or not all(isinstance(q, dict) for q in named.values()):
            raise ValueError(f"{group}: each question must be a table called [group.name]")
        questions += [Question(id=f"{group}.{name}", **fields) for name, fields in named.items()]
    for wanted in only:
        if not any(_is_picked(question, wanted) for question in questions):
            raise ValueError(f"no question matches {wanted}")
    return [q for q in questions if not only or any(_is_picked(q, wanted) for wanted in only)]


def _is_picked(question: Question, wanted: str) -> bool:
    return fnmatch(question.id, wanted) or question.id.startswith(f"{wanted}.")
