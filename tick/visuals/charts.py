"""Every chart of a result."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from cachetools import cached

from tick.domain.result import ToolResult
from tick.domain.visual import Visual
from tick.visuals.bars import flows, weights
from tick.visuals.bubble_map import bubble_map
from tick.visuals.lines import funding_history
from tick.visuals.report_card import report_card
from tick.visuals.scenarios import scenarios
from tick.visuals.table import table
from tick.visuals.timeline import timeline

_Drawing = Callable[[ToolResult], Visual | None]
_DRAWN_FROM: dict[_Drawing, tuple[str, ...]] = {
    bubble_map: ("holders", "groups", "links"),
    timeline: ("timeline",),
    weights: ("holdings",),
    flows: ("sources", "destinations"),
    funding_history: ("funding",),
}
# A note already gives the stamp on each of several chains.
_NO_TABLE = {"chains", *(name for names in _DRAWN_FROM.values() for name in names)}


def charts_of(result: ToolResult, call: str) -> list[Visual]:
    return [chart.model_copy(update={"call": call}) for chart in _shared_charts(result)]


@cached(WeakKeyDictionary(), key=lambda result: result)
def _shared_charts(result: ToolResult) -> list[Visual]:
    """Draw a result once, however many people are shown it."""
    return list(filter(None, _charts(result)))


def _charts(result: ToolResult) -> Iterator[Visual | None]:
    yield report_card(result)
    # Rows that are still being read would look like all there is.
    if not result.complete:
        return
    if result.subject.kind == "calculation":
        yield scenarios(result)
        return
    for draw, names in _DRAWN_FROM.items():
        if any(map(result.data.get, names)):
            yield draw(result)
    yield from (table(result, name) for name in result.data if name not in _NO_TABLE)
