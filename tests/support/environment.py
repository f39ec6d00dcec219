"""What the machine may lack: the shared recordings, and programs."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.evidence import assert_can_be_answered_with
from tick.config.settings import load_settings
from tick.tools.toolbox import Toolbox

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared(relative):
    """Return a path under ../shared, or skip the test if it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path


def reference(name):
    return json.loads(shared(f"reference/{name}.json").read_text())


def program(*names):
    """Return the first of these programs on PATH. Without one, skip the test, or fail it in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"{names[0]} is not installed")
    pytest.skip(f"{names[0]} is not installed")


def local_settings(config=None, **variables):
    """Settings that name no built-in endpoint."""
    return load_settings({"builtin": False, **(config or {})}, **variables)


async def run_tool(config, name, arguments, http=None, **variables):
    """One tool call on a fresh Toolbox. `http` fakes the transport."""
    async with Toolbox(local_settings(config, **variables), http) as toolbox:
        result = await toolbox.run(name, arguments)
    assert_can_be_answered_with(result)
    return result


def check_of(result, check_id):
    return next(check for check in result.checks if check.id == check_id)


def outcome(result, check_id):
    check = check_of(result, check_id)
    return check.severity or check.status


def notes(result):
    return " ".join(note.text for note in result.notes)


def said(result):
    return f"{result.headline.text} {notes(result)}"
