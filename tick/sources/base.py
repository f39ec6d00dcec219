"""What the upstream clients build on: their registry, and a base model for their JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from tick.config.chain import Chain
from tick.config.settings import Settings
from tick.domain.unread import UnreadableError
from tick.sources.transport import Transport, Upstream

# The bound keeps an absurd exponent from becoming a megabyte of digits.
Number = Annotated[Decimal, Field(max_digits=80)]
Price = Annotated[Number, Field(ge=0)]
RawAmount = Annotated[int, Field(ge=0, lt=2**256)]
T = TypeVar("T")


class Sources:
    """The upstream clients of one running Tick, each made on first use."""

    def __init__(self, settings: Settings, transport: Transport) -> None:
        self.settings = settings
        self.transport = transport
        self._clients: dict[object, Any] = {}

    def client(self, kind: Callable[["Sources"], T]) -> T:
        """Return the one instance of a client class, so that its caches and limits are shared."""
        if kind not in self._clients:
            self._clients[kind] = kind(self)
        client: T = self._clients[kind]
        return client

    def has(self, name: str) -> bool:
        """Return whether the source of this name is switched on."""
        return self.settings.sources[name].url is not None

    def upstream(
        self,
        name: str,
        title: str,
        headers: Mapping[str, str] | None = None,
        *,
        reset_unit_seconds: float = 1,
    ) -> Upstream:
        service = self.settings.sources[name]
        if service.url is None:
            raise UnreadableError(
                f"{title} is switched off", f"The operator can give sources.{name} a url."
            )
        return Upstream(
            title,
            service.url.get_secret_value(),
            service.requests_per_second,
            service.rate_window_seconds,
            service.concurrent_requests,
            tuple((headers or {}).items()),
            name,
            reset_unit_seconds,
        )


@dataclass(frozen=True)
class PerChain(Generic[T]):
    """A key for a client that exists once for each chain: `sources.client(PerChain(Class,
    name))`."""

    kind: Callable[[Chain, Sources], T]
    chain: str

    def __call__(self, sources: Sources) -> T:
        return self.kind(sources.settings.chains[self.chain], sources)


class ApiModel(BaseModel):
    """Base of the models that parse an upstream's camelCase JSON."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True
    )
