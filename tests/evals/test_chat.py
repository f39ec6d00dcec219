"""The evals as CI runs them, and proof that their audit can fail."""

import asyncio
import copy
import json
import subprocess
import sys
from decimal import Decimal

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from evals.chat.__main__ import main
from evals.chat.evidence import numerals
from evals.chat.grading import grade
from evals.chat.questions import OWN_QUESTIONS, Question, load_questions
from evals.chat.report import tally
from evals.chat.runner import Contender, run_all
from tests.sandbox.model import ScriptedModel
from tests.support.chat import risky_mint, says
from tests.support.chat_fixture import chat_fixture
from tests.support.solana import solana_config, solana_sandbox
from tick.domain.figure import METHOD, Figure
from tick.sandbox.loopback import serve
from tick.tools.toolbox import tool_names


async def runs_of(model, questions, config):
    each = run_all(Contender(model, model), questions, config, runs=1, limits={"cache_seconds": 20})
    return [run async for run in each]


@pytest.mark.anyio
@pytest.mark.parametrize("model", ["narrator", "scripted"])
async def test_no_answer_has_a_fault(model):
    fixture = chat_fixture()
    questions = [question.filled(fixture.address_of) for question in load_questions(OWN_QUESTIONS)]
    runs = await runs_of(model, questions, fixture.config())
    assert {run.question: run.marks.faults for run in runs if run.marks.faults} == {}
    counts = tally(runs)
    assert counts["Numbers shown"] > 300
    stopped = [
        f"{kind} in raw text" for kind in ("Untraced numbers", "Wrong labels", "Wrong stamps")
    ]
    stopped += ["Repairs", "Narrator fall-backs"]
    assert {counts[measure] > 0 for measure in stopped} == {model == "scripted"}


def test_the_questions_cover_every_tool():
    questions = load_questions(OWN_QUESTIONS)
    assert len(questions) >= 60
    assert {tool for question in questions for tool in question.must} == set(tool_names())


@pytest.fixture(scope="module")
def taxed():
    """A question, and its one turn: a supply of 1B, and taxes of 5%."""
    question = Question(id="taxed", ask=[risky_mint()], must=["token_risk"], stamp="FLAGGED")
    (run,) = asyncio.run(runs_of("narrator", [question], {"builtin": False} | solana_config()))
    assert run.marks.faults == []
    return question, run.turns[0]


def faults_with(taxed, said="", **answer):
    question, turn = taxed[0], copy.deepcopy(taxed[1])
    turn["answer"] |= {"say": f"{turn['answer']['say']} {said}"} | answer
    return grade(question, [turn], has_model=False).faults


@pytest.mark.parametrize(
    ("said", "fault"),
    [
        ("It has 4,321 holders.", "untraced: 4,321"),
        ("It takes 5.1%.", "untraced: 5.1%"),
        ("It takes 5.00001%.", "untraced: 5.00001%"),
        ("It takes .5%.", "untraced: .5%"),
        ("It takes \N{MINUS SIGN}5%.", "untraced: \N{MINUS SIGN}5%"),
        ("There are 5 trillion.", "untraced: 5 trillion"),
        ("It takes -5%.", "untraced: -5%"),
        ("It costs $5.", "untraced: $5"),
        ("There are 1.2B.", "untraced: 1.2B"),
        ("It takes seventy percent.", "untraced: seventy percent"),
        ("It is called “77”.", "untraced: 77"),
        ("It began on 2001-02-03.", "untraced: 2001-02-03"),
        ("Send it to 0x123456…abcdef.", "untraced: 0x123456…abcdef"),
        ("The price rose 5%.", "label: 5% is not the price"),
        ("It has a 5% premium.", "label: 5% is not the premium"),
        ("The liquidity is 1B.", "label: 1B is not the liquidity"),
        ("The sell tax is 0%.", "label: 0% is not the sell tax"),
        ("It LOOKS OK.", "stamp: LOOKS OK in the text"),
    ],
)
def test_the_audit_fails_on_planted_words(taxed, said, fault):
    assert faults_with(taxed, said) == [fault]


@pytest.mark.parametrize(
    "said", ["The supply is 1,000,000,000.", "The price rose 5% (sell tax).", "It is an ERC-20."]
)
def test_the_audit_passes_what_the_results_hold(taxed, said):
    assert faults_with(taxed, said) == []


def test_a_quoted_number_is_no_name_for_being_part_of_one(taxed):
    question, turn = taxed[0], taxed[1] | {"message": "ab4321" * 7}
    assert faults_with((question, turn), "It has “4321” holders.") == ["untraced: 4321"]


def test_the_audit_fails_on_a_planted_stamp_or_fact(taxed):
    assert faults_with(taxed, stamp="CAREFUL") == ["stamp: CAREFUL in place of FLAGGED"]
    assert faults_with(taxed, stamp=None) == ["stamp: None in place of FLAGGED"]
    assert faults_with(taxed, facts=[{"k": "Sell tax", "v": "6.5%"}]) == ["untraced: 6.5%"]
    assert faults_with(taxed, facts=[{"k": "Supply", "v": "6"}]) == ["label: 6 is not the supply"]


def test_wrong_tools_and_wrong_content_are_faults(taxed):
    fields = {"must": ["dev_check"], "says": ["frog"], "never": ["create more"]}
    assert faults_with((taxed[0].model_copy(update=fields), taxed[1])) == [
        "routing: dev_check was not run",
        "routing: token_risk was run",
        "content: lacks frog",
        "content: holds create more",
    ]


@given(
    make=st.sampled_from([Figure.percent, Figure.usd, Figure.amount, Figure.duration]),
    digits=st.integers(1, 10**9),
    power=st.integers(-25, 15),
)
def test_a_figure_as_shown_traces_to_its_value_and_not_to_a_far_one(make, digits, power):
    value = Decimal(digits).scaleb(power)
    figure = make("Anything", value, METHOD)
    (numeral,) = numerals(figure.display)
    assert numeral.could_be(value, figure.unit)
    assert not numeral.could_be(3 * value + 3, figure.unit)


def test_the_audit_loads_none_of_the_guard():
    code = "import sys, evals.chat.grading; print([m for m in sys.modules if 'agent.guard' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_two_prompts_side_by_side_on_the_operators_chain_and_model(tmp_path):
    files = {
        "tick.toml": f'builtin = false\n[chains.solana]\nrpc_url = "{solana_sandbox().url}"',
        "own.toml": f'[my.one]\nask = ["{risky_mint()}"]\nmust = ["token_risk"]\nstamp = "any"\n'
        '[my.other]\nask = ["hi"]\nstamp = "FLAGGED"',
        "strict.txt": "Use keys.",
        "loose.txt": "Guess.",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    config, own, strict, loose, out = (str(tmp_path / name) for name in (*files, "out.jsonl"))
    replies = {"Use keys.": "The sell tax is {{r1.sell_tax}}.", "Guess.": "The sell tax is 77%."}
    model = ScriptedModel(lambda request: says(replies[request["system"][0]["text"]]))
    with serve(model.app) as url:
        runner = CliRunner(
            env={"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": url, "TICK_CONFIG": config}
        )
        options = ["--live", "--questions", own, "--model", "api", "--out", out]
        assert runner.invoke(main, [*options, "my.other"]).exit_code == 1
        done = runner.invoke(main, [*options, "--prompt", strict, "--prompt", loose, "*.one"])
    assert done.exit_code == 0, done.output
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in done.output.splitlines()]
    assert ["Untraced numbers in raw text", "0", "6"] in rows
    assert ["Narrator fall-backs", "0", "3"] in rows
    saved = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [run["turns"][0]["calls"][0]["result"]["stamp"] for run in saved] == ["FLAGGED"] * 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[a.b]\nask = ["hi"]\nmust = ["token"]\nstamp = "none"', "no tool called token"),
        ('[a.b]\nask = ["hi"]', "stamp"),
        ('[a]\nask = ["hi"]', "[group.name]"),
        ("", "No question"),
    ],
)
def test_a_bad_questions_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    (tmp_path / "tick.toml").write_text("builtin = false")
    options = ["--live", "--questions", f"{tmp_path}/own.toml", "--out", f"{tmp_path}/out.jsonl"]
    done = CliRunner(env={"TICK_CONFIG": f"{tmp_path}/tick.toml"}).invoke(main, options)
    assert (done.exit_code != 0, cause in done.output) == (True, True)
