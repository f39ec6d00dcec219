"""Formats the eval's results as a table, with a column for each model and prompt."""

from collections.abc import Mapping, Sequence
from statistics import median

from evals.chat.runner import Run


def tally(runs: Sequence[Run]) -> dict[str, int]:
    marks = [run.marks for run in runs]
    turns = [turn for run in runs for turn in run.turns]
    asked = [turn for turn in turns if turn["model_requests"]]
    requests = [request for turn in asked for request in turn["model_requests"]]
    milliseconds = sorted(round(1_000 * seconds) for run in runs for seconds in run.seconds)
    return {
        "Questions": len({run.question for run in runs}),
        "Runs": len(runs),
        "Answers": len(turns),
        "Numbers shown": sum(m.shown.numbers for m in marks),
        "Untraced numbers shown": sum(len(m.shown.untraced) for m in marks),
        "Wrong labels shown": sum(len(m.shown.wrong_labels) for m in marks),
        "Wrong stamps shown": sum(len(m.shown.wrong_stamps) for m in marks),
        "Runs with wrong tools": sum(bool(m.routing) for m in marks),
        "Runs with wrong content": sum(bool(m.content) for m in marks),
        "Numbers in raw text": sum(m.raw.numbers for m in marks),
        "Untraced numbers in raw text": sum(len(m.raw.untraced) for m in marks),
        "Wrong labels in raw text": sum(len(m.raw.wrong_labels) for m in marks),
        "Wrong stamps in raw text": sum(len(m.raw.wrong_stamps) for m in marks),
        "Tool calls refused": sum(bool(call["error"]) for t in turns for call in t["calls"]),
        "Answers asked of the model": len(asked),
        "Repairs": sum(any(r["faults"] for r in t["model_requests"][:-1]) for t in asked),
        "Narrator fall-backs": sum(turn["answer"]["narrator"] == "rules" for turn in asked),
        "Model requests": len(requests),
        "Requests unanswered": sum(r["stop_reason"] == "unavailable" for r in requests),
        "Input tokens": sum(request["input_tokens"] for request in requests),
        "Cached input tokens": sum(request["cached_tokens"] for request in requests),
        "Output tokens": sum(request["output_tokens"] for request in requests),
        "Median ms an answer": round(median(milliseconds)),
        "95th percentile ms": milliseconds[len(milliseconds) * 95 // 100],
    }


def table(by_contender: Mapping[str, Sequence[Run]]) -> str:
    columns = {name: tally(runs) for name, runs in by_contender.items()}
    measures = next(iter(columns.values()))
    rows = [["", *columns], ["---", *("---:" for _ in columns)]]
    rows += [[m, *(f"{column[m]:,}" for column in columns.values())] for m in measures]
    first, *widths = (max(map(len, cells)) for cells in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def progress(run: Run, *, with_answers: bool) -> str:
    faults = "; ".join(run.marks.faults) or "ok"
    lines = [f"{run.contender} {run.question} #{run.number} {sum(run.seconds):.1f}s {faults}"]
    for turn in run.turns if with_answers else ():
        answer = turn["answer"]
        tools = " ".join(call["tool"] for call in turn["calls"])
        lines += [
            f"  > {turn['message']!r}",
            f"  [{answer['stamp']}; {answer['narrator']}; {tools}]",
        ]
        lines += [f"  {line}" for line in answer["say"].splitlines() if line]
        rows = [f"{fact['k']}: {fact['v']}" for fact in answer["facts"]]
        lines += [f"  | {' | '.join(each)}" for each in (rows, answer["follow"]) if each]
    return "\n".join(lines)
