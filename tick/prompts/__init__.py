"""The model's instructions, the example questions and what Tick says, as data files."""

from typing import Any

from tick.config.settings import shipped_table


def data(name: str) -> dict[str, Any]:
    return shipped_table(f"prompts/{name}.toml")


def phrase(name: str) -> str:
    return str(data("phrases")[name])
