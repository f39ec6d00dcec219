import json
import re

from tick.agent.guard.literals import literal_faults
from tick.domain.figure import Figure

_OWN_CHECKS = {"bundle", "dev", "wash", "impersonation"}


def assert_well_formed(result):
    """No number outside a figure, and no table without a bound."""
    json.loads(result.model_dump_json())
    assert all(len(rows) <= 100 for rows in result.data.values())
    cells = [cell for rows in result.data.values() for row in rows for cell in row.values()]
    checks = [check for check in result.checks if check.id in _OWN_CHECKS]
    figures = [cell for cell in cells if isinstance(cell, Figure)]
    figures += [figure for check in checks for figure in check.figures.values()]
    texts = [re.sub(r"\{[\w.]+\}", "it", each.template) for each in [*result.notes, *checks]]
    for text in [*texts, *{figure.label for figure in figures}]:
        assert not list(literal_faults(text)), text
