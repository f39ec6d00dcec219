"""An anvil process on a free loopback port, which cannot outlive its owner."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from tick.sandbox.evm.toolchain import SandboxError, anvil_program, node_program

# Stops anvil when its own stdin closes, which happens even if Python is killed outright.
_KEEPER = """
const [program, ...options] = process.argv.slice(1);
const anvil = require("child_process").spawn(program, options, { stdio: ["ignore", "pipe", 2] });
const stop = () => anvil.kill("SIGKILL");
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
process.stdin.on("end", stop).resume();
process.stdout.on("error", stop);
anvil.on("exit", () => process.exit());
require("readline").createInterface({ input: anvil.stdout }).on("line", (line) => {
  const listening = /^Listening on (\\S+)/.exec(line);
  if (listening) console.log(listening[1]);
});
"""


@contextmanager
def running_anvil(chain_id: int, kept_states: int = 128) -> Iterator[str]:
    """Yields its URL. Any address can send transactions on it, with no key."""
    options = [
        *("--host", "127.0.0.1", "--port", "0", "--chain-id", str(chain_id)),
        *("--auto-impersonate", "--accounts", "1"),
        # Without it anvil writes old states into the user's home folder.
        *("--prune-history", str(kept_states)),
    ]
    command = [node_program(), "-e", _KEEPER, str(anvil_program()), *options]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as keeper:
        address = keeper.stdout and keeper.stdout.readline().strip()
        if not address:
            raise SandboxError("anvil did not start.")
        yield f"http://{address}"
