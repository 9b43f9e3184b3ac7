"""Runs a program under GDB."""

import time
from collections.abc import Sequence
from pathlib import Path
from subprocess import DEVNULL, Popen

from devkit.compilers.targets import Target
from devkit.system import packages
from devkit.system.process import Command, attempt

_POLL_SECONDS = 0.05


def transcript(command: Command, target: Target, script: Sequence[str], work: Path) -> str:
    """What GDB prints, with its errors last. The script starts with the program about to run."""
    runner = target.runner
    gdb = "gdb-multiarch" if runner else "gdb"
    packages.require(gdb)

    def session(setup: Sequence[str], *program: str | Path) -> str:
        lines = ["set breakpoint pending on", *setup, *script]
        result = attempt([gdb, "-batch", "-nx", "-iex=set debuginfod enabled off",
                          *(f"-ex={line}" for line in lines), *program], cwd=work)
        return result.stdout + result.stderr

    if not runner:
        return session(["starti"], "--args", *command)
    # GDB can't start an emulated program, so it joins the emulator through a socket.
    socket = work / "gdb.socket"
    socket.unlink(missing_ok=True)
    with Popen([runner[0], "-g", socket, *command[1:]], cwd=work, stderr=DEVNULL) as stub:
        try:
            while not socket.exists() and stub.poll() is None:
                time.sleep(_POLL_SECONDS)
            return session([f"set sysroot {runner[-1]}", f"target remote {socket}"],
                           command[len(runner)])
        finally:
            stub.kill()
