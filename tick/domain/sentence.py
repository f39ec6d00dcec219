"""Sentences written by code, as templates whose numbers, addresses and names are figures."""

import re
from collections.abc import Iterator
from typing import Self

from pydantic import computed_field, model_validator

from tick.domain.figure import Evidence, Figure

_SLOT = re.compile(r"\{([\w.]+)\}")


class Wording(Evidence):
    template: str
    """Words with `{key}` wherever a figure belongs. No digit outside the glossary's names."""
    figures: dict[str, Figure] = {}  # noqa: RUF012 - pydantic copies defaults

    @model_validator(mode="after")
    def _every_slot_has_a_figure(self) -> Self:
        if missing := set(_SLOT.findall(self.template)) - self.figures.keys():
            raise ValueError(f"no figure for {sorted(missing)}")
        return self

    def parts(self) -> Iterator[str | tuple[str, Figure]]:
        """Yield the text between the slots, and each figure with its key, in reading order."""
        for position, piece in enumerate(_SLOT.split(self.template)):
            if position % 2:
                yield piece, self.figures[piece]
            elif piece:
                yield piece

    def __str__(self) -> str:
        return _SLOT.sub(lambda slot: self.figures[slot[1]].display, self.template)


class Sentence(Wording):
    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        return str(self)

    @classmethod
    def of(cls, template: str, /, **figures: Figure) -> Self:
        return cls(template=template, figures=figures)
