"""Circles side by side, around the origin."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

Point = tuple[float, float]


@lru_cache(maxsize=512)
def pack(radii: tuple[float, ...], most_in_core: int) -> tuple[tuple[Point, ...], float]:
    """Each circle's centre, and the radius that holds them all. The largest make a tight core
    and the rest lie in rings around it."""
    order = sorted(range(len(radii)), key=lambda index: -radii[index])
    falling = [radii[index] for index in order]
    centres, reach = _core(falling[:most_in_core])
    while rest := falling[len(centres) :]:
        centres += _ring(rest, reach + rest[0])
        reach += 2 * rest[0]
    return tuple(centre for _, centre in sorted(zip(order, centres, strict=True))), reach


def _core(falling: Sequence[float]) -> tuple[list[Point], float]:
    from circlify import circlify

    areas = [{"id": index, "datum": radius**2} for index, radius in enumerate(falling)]
    circles = sorted(circlify(areas), key=lambda circle: circle.ex["id"])
    scale = falling[0] / circles[0].r
    return [(circle.x * scale, circle.y * scale) for circle in circles], scale


def _ring(falling: Sequence[float], distance: float) -> Iterator[Point]:
    """As many as fit, spread evenly."""
    arcs: list[float] = []
    for radius in falling:
        arc = 2 * math.asin(radius / distance)
        if sum(arcs) + arc > math.tau:
            break
        arcs.append(arc)
    angle, stretch = 0.0, math.tau / sum(arcs)
    for arc in arcs:
        middle = angle + arc * stretch / 2
        yield distance * math.sin(middle), distance * math.cos(middle)
        angle += arc * stretch
