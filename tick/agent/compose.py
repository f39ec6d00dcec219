"""Puts an answer together. The stamp, the headline and the first fact rows are always code's."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from tick.agent.guard.draft import MOST_FACTS
from tick.agent.ledger import Entry, Finding, Ledger, Piece
from tick.agent.phrasing import Body, Phrasing, has_expired, joined
from tick.agent.standing import Standing, standings
from tick.domain import display
from tick.domain.answer import Answer, Fact, FigureSegment, Segment, SubjectStamp, TextSegment
from tick.domain.check import Check, Status
from tick.domain.figure import Subject
from tick.domain.stamp import worst


class BrokenPipelineError(Exception):
    """A rendered value differs from the ledger's. No answer is better than that one."""


def compose(
    body: Body,
    phrasing: Phrasing,
    *,
    remarks: Sequence[list[Piece]],
    answer_id: str,
    conversation_id: str,
    narrator: Literal["model", "rules"],
) -> Answer:
    each = standings(body.evidence, phrasing.ledger)
    stamped = [SubjectStamp(subject=s.subject, stamp=s.stamp) for s in each if s.stamp]
    openings = [joined(_opening(s, phrasing, with_stamp=len(stamped) > 1)) for s in each]
    paragraphs = list(filter(None, [*openings, body.pieces, joined(remarks)]))
    pieces = [piece for paragraph in paragraphs for piece in ("\n\n", *paragraph)][1:]
    segments = list(_segments(pieces, phrasing.ledger))
    return Answer(
        id=answer_id,
        conversation_id=conversation_id,
        say="".join(segment.text for segment in segments),
        segments=segments,
        stamp=worst(subject.stamp for subject in stamped),
        stamps=stamped,
        complete=all(finding.result.complete for finding in body.evidence),
        facts=_facts(each, body.facts),
        follow=list(body.follow),
        visuals=[],
        narrator=narrator,
    )


def _opening(standing: Standing, phrasing: Phrasing, *, with_stamp: bool) -> Iterator[list[Piece]]:
    if standing.subject.address and standing.subject.kind != "market":
        stamp = f" is {standing.stamp}." if with_stamp and standing.stamp else ":"
        yield [*phrasing.name_of(standing.subject), stamp]
    for finding, check in standing.carried:
        when = phrasing.read_at(finding)
        yield ["Found at ", *when, " and not ruled out since: ", *finding.say(check)]
    for finding in standing.findings:
        if has_expired(finding):
            yield ["As read at ", *phrasing.read_at(finding), ":"]
        yield finding.say(finding.result.headline)
        yield from (finding.say(note) for note in finding.result.notes)
    if standing.replaced:
        yield from _changes(standing.replaced, standing)


def _changes(before: Finding, standing: Standing) -> Iterator[list[Piece]]:
    now = next(f for f in standing.findings if f.result.tool == before.result.tool)
    earlier = {check.id: _outcome(check) for check in before.result.checks}
    changes = [
        f"{check.title} went from {earlier[check.id]} to {_outcome(check)}"
        for check in now.result.checks
        if earlier.get(check.id, _outcome(check)) != _outcome(check)
    ]
    if before.result.stamp != standing.stamp:
        changes.insert(0, f"the stamp went from {before.result.stamp} to {standing.stamp}")
    if len(changes) > 3:
        changes[3:] = ["other checks changed too"]
    if changes:
        yield [f"Since the last check, {'; '.join(changes)}."]


def _outcome(check: Check) -> str:
    return str(check.severity if check.status is Status.FOUND else check.status).replace("_", " ")


def _segments(pieces: Sequence[Piece], ledger: Ledger) -> Iterator[Segment]:
    for is_text, run in groupby(filter(None, pieces), key=lambda piece: isinstance(piece, str)):
        if is_text:
            yield TextSegment(text="".join(map(str, run)))
        else:
            yield from (_figure_segment(entry, ledger) for entry in run if isinstance(entry, Entry))


def _figure_segment(entry: Entry, ledger: Ledger) -> FigureSegment:
    figure, registered = entry.figure, ledger.entry(entry.key)
    if registered is None or (registered.figure.value, registered.figure.display) != (
        figure.value,
        figure.display,
    ):
        raise BrokenPipelineError(entry.key)
    return FigureSegment(
        text=figure.display,
        key=entry.key,
        label=figure.label,
        value=figure.value,
        unit=figure.unit,
        source=figure.source,
        bad=figure.bad,
        call=entry.finding.call.id if entry.finding else None,
    )


def _facts(each: Sequence[Standing], chosen: Sequence[Entry]) -> list[Fact]:
    several = len([standing for standing in each if standing.subject.kind != "calculation"]) > 1
    warnings = [warning for standing in each for warning in standing.warnings]
    warnings.sort(key=lambda warning: warning[1].severity != "high")
    rows = [_warning_row(finding, check, several) for finding, check in warnings]
    rows += [_row(entry, several) for entry in chosen]
    return list({row.key: row for row in rows}.values())[:MOST_FACTS]


def _warning_row(finding: Finding, check: Check, several: bool) -> Fact:
    for name, figure in check.figures.items():
        if figure.bad:
            return _row(finding.entries[finding.key(name)], several)
    label = check.title.capitalize() + (_owner(finding.result.subject) if several else "")
    return Fact(
        k=label,
        v="High risk" if check.severity == "high" else "Caution",
        bad=True,
        key=finding.check_key(check),
    )


def _row(entry: Entry, several: bool) -> Fact:
    figure = entry.figure
    owner = _owner(entry.subject) if entry.subject and (several or figure.subject) else ""
    assumed = " (on assumptions)" if figure.assumed and "Assumed" not in figure.label else ""
    return Fact(k=figure.label + assumed + owner, v=figure.display, bad=figure.bad, key=entry.key)


def _owner(subject: Subject) -> str:
    names = [
        subject.name and display.quoted(subject.name),
        subject.address and display.address(subject.address),
        subject.address and subject.chain,
    ]
    return f" · {' '.join(filter(None, names))}" if any(names) else ""
