"""Which slots evmole sees each function write."""

import json
import subprocess
import sys

# It has a process of its own, as some code keeps it busy for minutes with the interpreter locked.
_SCRIPT = """
import json, sys, evmole
info = evmole.contract_info(sys.stdin.buffer.read(), selectors=True, arguments=True, storage=True)
json.dump([(selector, each.slot) for each in info.storage for selector in each.writes], sys.stdout)
"""
_SECONDS = 3


def slots_written(code: bytes) -> list[tuple[int, int]] | None:
    """Selectors with declared slots. None if evmole cannot read the code."""
    command = [sys.executable, "-P", "-c", _SCRIPT]
    try:
        run = subprocess.run(command, input=code, capture_output=True, timeout=_SECONDS, check=True)
    except (subprocess.SubprocessError, OSError):
        return None
    return [(int(selector, 16), int(slot, 16)) for selector, slot in json.loads(run.stdout)]
