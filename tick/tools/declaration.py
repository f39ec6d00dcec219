"""A tool's one declaration, which feeds the model, HTTP, the command line and the docs."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from tick.chains.registry import Chains
from tick.domain.figure import Figure
from tick.domain.result import ToolResult
from tick.sources.deadline import Deadline
from tick.sources.hub import Sources


class Arguments(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True
    )


class AddressArguments(Arguments):
    address: str = Field(max_length=2_000, description="The address, or a link that holds it.")
    chain: str | None = Field(
        default=None,
        max_length=64,
        description="The chain's name or id. Leave it out to look on every chain.",
    )


@dataclass(frozen=True)
class Context:
    sources: Sources
    chains: Chains
    deadline: Deadline
    publish: Callable[[ToolResult], None]
    """Streams an early result, with `complete` false."""
    cited: Callable[[str], Figure | None] | None
    """Resolves a ledger key. None outside a chat."""


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    """Addressed to a model: what it answers, and when to call it."""
    arguments: type[A]
    run: Callable[[A, Context], Awaitable[ToolResult]]
    """Raises InputError for bad input. An outage is a result with unknown checks."""
    example: Mapping[str, Any]
    deadline_seconds: float = 20
    reads_ledger: bool = False
    """Its result depends on the conversation, so it is never shared between callers."""
