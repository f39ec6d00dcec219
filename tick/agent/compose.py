"""Puts an answer together. Code always writes the stamp, the headline and the first fact rows."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal

from tick.agent.calls import without_green
from tick.agent.candidates import candidate_lines
from tick.agent.guard.draft import MOST_FACTS, MOST_FOLLOW
from tick.agent.ledger import Ledger, LedgerEntry, Piece, ToolRun, shown
from tick.agent.phrasing import AnswerBody, Phrasing, joined
from tick.agent.verdict_history import SubjectVerdict, changes, verdicts_of, with_earned_stamps
from tick.domain import display
from tick.domain.answer import Fact, FigureSegment, Passage, Segment, SubjectStamp, TextSegment
from tick.domain.figure import Subject
from tick.domain.stamp import GREEN, Stamp, worst
from tick.prompts import data, phrase
from tick.visuals.charts import charts_of_answer

_Line = tuple[Literal["name", "headline", "market", "note", "words"], Subject | None, list[Piece]]
"""A passage's role, its subject and its words."""


class BrokenPipelineError(Exception):
    """A rendered value differs from the ledger's, so the answer must not be sent."""


def compose(
    body: AnswerBody,
    phrasing: Phrasing,
    remarks: Sequence[list[Piece]],
    cleared: Collection[ToolRun],
    repeated: Collection[ToolRun],
) -> dict[str, Any]:
    """Return what an Answer shows. Only the `cleared` results may show LOOKS OK or PASSED. The
    `repeated` ones were shown before, so the answer comes first, and only their warnings follow."""
    each, said = (
        with_earned_stamps(verdicts_of(body.evidence, phrasing.ledger), cleared),
        shown(body.pieces),
    )
    stamped = [SubjectStamp(subject=s.subject, stamp=s.stamp) for s in each if s.stamp]
    cards = [[*_card(verdict, phrasing, repeated, said, bool(stamped[1:]))] for verdict in each]
    told = said + shown(piece for card in cards for *_, pieces in card for piece in pieces)
    words: list[_Line] = [("words", None, body.pieces)]
    closing: list[_Line] = [("words", None, joined(r for r in remarks if shown(r) not in told))]
    is_seen = all(tool_run in repeated for tool_run in body.evidence)
    if len(each) == 1 and (is_seen or all(line[0] == "name" for line in cards[0])):
        name = [line for line in cards[0] if line[0] == "name"]
        words, closing = (words, closing) if body.pieces else (closing, words)
        paragraphs = [name + words, cards[0][len(name) :]]
    else:
        # Of several subjects, the words name each. A name alone would introduce nothing.
        cards = [card for card in cards if not each[1:] or any(line[0] != "name" for line in card)]
        paragraphs = [words, *cards] if repeated and each[1:] else [*cards, words]
    green = {run for verdict in each if verdict.stamp in GREEN for run in verdict.tool_runs}
    new = (run for run in body.evidence if run not in repeated)
    charted = {r.call.id: r.result if r in green else without_green(r.result) for r in new}
    return _typeset([*paragraphs, closing], phrasing.ledger) | {
        "stamp": worst(subject.stamp for subject in stamped),
        "stamps": stamped,
        "complete": all(tool_run.result.complete for tool_run in body.evidence),
        "facts": _facts(each, body.facts, phrasing.ledger),
        "follow": body.follow[:MOST_FOLLOW],
        "visuals": charts_of_answer(charted),
    }


def _card(
    verdict: SubjectVerdict,
    phrasing: Phrasing,
    repeated: Collection[ToolRun],
    said: str,
    several: bool,
) -> Iterator[_Line]:
    subject, run = verdict.subject, verdict.tool_runs[0]
    if subject.address and subject.kind != "market":
        stamp = f" is stamped {verdict.stamp}." if several and verdict.stamp else ":"
        yield "name", subject, [*phrasing.name_of(subject), stamp]
    for at, sentence in enumerate(_sentences(verdict, phrasing, repeated, said)):
        yield "note" if at else "headline", subject, sentence
    is_first = not (run.earlier or verdict.replaced or run in repeated)
    if subject.kind == "token" and verdict.stamp and is_first:
        keys = filter(run.result.figures.get, data("phrases")["card"]["market"])
        yield "market", subject, joined(map(run.figure_line, keys))


def _sentences(
    verdict: SubjectVerdict, phrasing: Phrasing, repeated: Collection[ToolRun], said: str
) -> Iterator[list[Piece]]:
    for run, check in verdict.carried:
        yield ["Found at ", *phrasing.read_at(run), " and not ruled out since: ", *run.say(check)]
    for run in verdict.tool_runs:
        result = run.result
        dated = ["As read at ", *phrasing.read_at(run), ": "] if run.has_expired else []
        if result.stamp is not Stamp.LOOKS_OK:
            worst_told = any(shown(run.say(check)) in said for check in result.warnings[:1])
            if run not in repeated or not (result.stamp in (None, *GREEN) or worst_told):
                yield [*dated, *run.say(result.headline)]
        # "Nothing to warn of" is the green stamp in words.
        elif verdict.stamp is Stamp.LOOKS_OK:
            is_wallet = result.subject.kind == "wallet"
            yield [*dated, *([phrase("not_exposed")] if is_wallet else run.say(result.headline))]
        if run not in repeated:
            yield from (*map(run.say, result.notes), *candidate_lines(run, phrasing))
    if changed := changes(verdict):
        yield [f"Since the last check, {'; '.join(changed)}."]


def _typeset(paragraphs: list[list[_Line]], ledger: Ledger) -> dict[str, Any]:
    segments, passages = list[Segment](), []
    for paragraph in paragraphs:
        for position, (role, subject, pieces) in enumerate(line for line in paragraph if line[2]):
            segments += [TextSegment(text=" " if position else "\n\n")] if segments else []
            start = len(segments)
            for piece in filter(None, pieces):
                if not isinstance(piece, str):
                    segments.append(_figure(piece, ledger))
                else:
                    before = (
                        segments.pop().text
                        if segments[start:] and segments[-1].type == "text"
                        else ""
                    )
                    segments.append(TextSegment(text=before + piece))
            passages.append(Passage(role=role, subject=subject, start=start, end=len(segments)))
    return {"say": "".join(s.text for s in segments), "segments": segments, "passages": passages}


def _figure(entry: LedgerEntry, ledger: Ledger) -> FigureSegment:
    figure, kept = entry.figure, ledger.entry(entry.key)
    if not kept or (kept.figure.value, kept.figure.display) != (figure.value, figure.display):
        raise BrokenPipelineError(entry.key)
    chain, call = entry.subject and entry.subject.chain, entry.tool_run and entry.tool_run.call.id
    cited = {"text": figure.display, "key": entry.key, "chain": chain, "call": call}
    return FigureSegment.model_validate(vars(figure) | cited)


def _facts(
    each: Sequence[SubjectVerdict], chosen: Sequence[LedgerEntry], ledger: Ledger
) -> list[Fact]:
    several = len([verdict for verdict in each if verdict.subject.kind != "calculation"]) > 1

    def row(entry: LedgerEntry) -> Fact:
        figure, segment = entry.figure, _figure(entry, ledger)
        assumed = " (on assumptions)" if figure.assumed and "Assumed" not in figure.label else ""
        label = figure.label + assumed + _owner(entry.subject if several else figure.subject)
        return Fact(k=label, v=figure.display, bad=figure.bad, key=entry.key, figure=segment)

    rows, warnings = [], [warning for verdict in each for warning in verdict.warnings]
    for run, check in sorted(warnings, key=lambda warning: warning[1].severity != "high"):
        bad = [row(run.entry(name)) for name, figure in check.figures.items() if figure.bad]
        label = check.title.capitalize() + _owner(run.result.subject if several else None)
        level = "High risk" if check.severity == "high" else "Caution"
        rows += bad[:1] or [Fact(k=label, v=level, bad=True, key=run.check_key(check))]
    rows += map(row, chosen)
    return list({(fact.k, fact.v): fact for fact in rows}.values())[:MOST_FACTS]


def _owner(subject: Subject | None) -> str:
    names = [display.quoted(subject.name)] if subject and subject.name else []
    names += (
        [display.address(subject.address), subject.chain or ""]
        if subject and subject.address
        else []
    )
    return f" · {' '.join(names)}".rstrip() if names else ""
