"""Stand-ins for the market APIs, behind one transport. Anything else goes to a local sandbox."""

import json
import re
from decimal import Decimal

import httpx
import pytest

from tests.support.environment import local_settings, shared
from tick.agent.guard.literals import literal_faults
from tick.domain.figure import Figure
from tick.tools.toolbox import Toolbox

_STAND_IN = "http://127.0.0.1:1"


def reference(path):
    return json.loads(shared(f"reference/{path}.json").read_text())


def value(holder, key):
    """A figure's exact value, from a result or a row."""
    return Decimal(getattr(holder, "figures", holder)[key].value)


def near(number, tolerance="1e-9"):

    return pytest.approx(Decimal(str(number)), rel=Decimal(tolerance))


def notes(result):
    return " ".join(note.text for note in result.notes)


class Upstreams(httpx.AsyncHTTPTransport):
    """`Upstreams(jupiter=answer)`: `answer(request)` gives a JSON body or an httpx.Response."""

    def __init__(self, chains=None, **answers):
        super().__init__()
        self.answers = answers
        self.chains = chains or {}
        self.requests = []

    async def handle_async_request(self, request):
        if request.url.port != 1:
            return await super().handle_async_request(request)
        self.requests.append(request)
        answer = self.answers[request.url.path.split("/")[1]](request)
        if isinstance(answer, httpx.Response):
            return answer
        return httpx.Response(200, content=json.dumps(answer))

    def toolbox(self, **variables):
        sources = {n: {"url": f"{_STAND_IN}/{n}", "requests_per_second": 0} for n in self.answers}
        keys = {"zerox_api_key": "zerox-key"} if "zerox" in self.answers else {}
        config = {"sources": sources, "chains": self.chains}
        return Toolbox(local_settings(config, **keys | variables), self)

    async def run(self, tool, **arguments):
        async with self.toolbox() as toolbox:
            result = await toolbox.run(tool, arguments)
        assert_well_formed(result)
        return result


def assert_well_formed(result):
    """No stamp, and no number or foreign text outside a figure."""
    assert result.stamp is None
    json.loads(result.model_dump_json())
    cells = [cell for rows in result.data.values() for row in rows for cell in row.values()]
    figures = [*result.figures.values(), *(cell for cell in cells if isinstance(cell, Figure))]
    wordings = [result.headline, *result.notes, *result.checks]
    texts = [re.sub(r"\{[\w.]+\}", "it", wording.template) for wording in wordings]
    for text in [*texts, *{figure.label for figure in figures}]:
        plain = re.sub(r"\b0x\b|sources\.\w+", "name", text)
        assert not list(literal_faults(plain)), text
