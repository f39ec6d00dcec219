"""From a caller's JSON to typed arguments, or to a message that names the fault."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from tick.domain import display
from tick.domain.errors import InputError, MalformedError

M = TypeVar("M", bound=BaseModel)
# Fractions never pass through a float.
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str)


def parse_object(text: str | bytes) -> dict[str, Any]:
    try:
        if isinstance(text, bytes):
            text = text.decode(json.detect_encoding(text), "surrogatepass")
        parsed = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise MalformedError("invalid_json", f"That is not valid JSON: {error}.") from None
    except (ValueError, ArithmeticError, RecursionError):
        raise MalformedError(
            "invalid_json", "That is not UTF-8 JSON of a workable depth and size."
        ) from None
    if not isinstance(parsed, dict):
        raise MalformedError("invalid_json", "The JSON must be an object.")
    return parsed


def validated(model: type[M], fields: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = (
            f"{display.printable('.'.join(map(str, fault['loc'])), 60) or 'input'}: {fault['msg']}"
            for fault in error.errors()[:5]
        )
        raise InputError("invalid_request", "; ".join(faults)) from None


def texts_in(arguments: Mapping[str, Any]) -> Iterator[str]:
    """Every string at any depth, names included."""
    pending: list[object] = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
