"""The guard's rules on numbers and links, applied to what code writes."""

import json
import re

from tick.agent.guard.literals import literal_faults
from tick.domain.figure import Figure

_SLOTS_AND_NAMES = re.compile(r"\{[\w.]+\}|\b0x\b|sources\.\w+")


def assert_no_literals(texts):
    for text in texts:
        assert not list(literal_faults(_SLOTS_AND_NAMES.sub("it", text))), text


def assert_well_formed(result, most_rows=100):
    """Assert that no number or foreign text is outside a figure, and that every table is
    bounded."""
    json.loads(result.model_dump_json())
    assert all(len(rows) <= most_rows for rows in result.data.values())
    cells = [cell for rows in result.data.values() for row in rows for cell in row.values()]
    figures = [*result.figures.values(), *(cell for cell in cells if isinstance(cell, Figure))]
    assert_no_literals(each.template for each in (result.headline, *result.notes, *result.checks))
    assert_no_literals({figure.label for figure in figures})
