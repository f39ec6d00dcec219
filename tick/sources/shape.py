"""The base and field types for reading a market API's JSON."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

# The bound keeps an absurd exponent from becoming a megabyte of digits.
Number = Annotated[Decimal, Field(max_digits=80)]
Price = Annotated[Number, Field(ge=0)]
RawAmount = Annotated[int, Field(ge=0, lt=2**256)]


class Shape(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True
    )
