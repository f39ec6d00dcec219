"""A check is added by adding its file, as the recipe in the docs does, and nothing else."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tick
from tick.tools.check_registry import check_kinds, rules
from tick.tools.toolbox import tool_names

RECIPES = (Path(__file__).parents[2] / "docs/extending.md").read_text("utf-8")
NEW_CHECK = RECIPES.split("```python\n")[1].split("```")[0]
PROGRAM = """
import asyncio, json, sys
from tests.support.launch_scene import Scene, failing, run

risk = asyncio.run(run("token_risk", Scene()))
unread = asyncio.run(run("token_risk", Scene(), failing("token")))
narrow = asyncio.run(run("wash_check", Scene()))
checks = [name for name in sys.modules if name.startswith("tick.") and name.endswith("_check")]
loaded = {name.split(".")[2] for name in checks}

from tick.agent.guard.review import _topics_of
from tick.agent.provenance import thresholds

print(json.dumps({
    "risk": risk.model_dump(mode="json"),
    "unread": unread.model_dump(mode="json"),
    "loaded": sorted(loaded),
    "narrow": [check.id for check in narrow.checks],
    "topics": list(_topics_of("It is divisible.")),
    "thresholds": list(thresholds()["token"]),
}))
"""


def run_with(check_file, copy):
    """Run the tools in a copy of the package that has one more check file."""
    shutil.copytree(Path(tick.__file__).parent, copy / "tick")
    (copy / "tick/tools/token/rules/decimals_check.py").write_text(check_file)
    path = os.pathsep.join([str(copy), str(Path(__file__).parents[2])])
    return subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    done = run_with(NEW_CHECK, tmp_path_factory.mktemp("package"))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_it_runs_in_its_place_and_counts_towards_the_stamp(seen):
    checks = seen["risk"]["checks"]
    assert [check["id"] for check in checks[:3]] == ["sell", "decimals", "tax"]
    assert [check["id"] for check in checks if check["severity"] == "high"] == ["decimals"]
    assert seen["risk"]["stamp"] == "FLAGGED"


def test_it_is_core(seen):
    assert "decimals" in seen["unread"]["unknown_core"]


def test_only_the_tools_that_it_names_run_it(seen):
    assert seen["narrow"] == ["wash"]


def test_the_guard_knows_its_topic_and_its_threshold(seen):
    assert seen["topics"] == ["decimals"]
    assert "most_decimals" in seen["thresholds"]


def test_a_token_tool_loads_no_other_features_checks(seen):
    assert seen["loaded"] == ["launch", "token"]


def test_a_new_check_cannot_take_an_existing_id(tmp_path):
    done = run_with(NEW_CHECK.replace('"decimals",', '"sell",'), tmp_path)
    assert "Two checks are declared with the id 'sell'" in done.stderr


def test_every_rule_names_only_tools_that_exist():
    assert {tool for rule in rules() for tool in rule.tools} - set(tool_names()) == set()


def test_each_check_belongs_to_one_feature():
    """A check file that imports another feature's check by name would claim it too."""
    features = [path.parent.name for path in Path(tick.__file__).parent.glob("tools/*/rules")]
    claimed = [check for feature in features for check in check_kinds(feature)]
    assert sorted(claimed) == sorted(check_kinds())
