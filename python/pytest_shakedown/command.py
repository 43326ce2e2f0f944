"""Calls the `shakedown` command, and reads its JSON."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class CommandError(Exception):
    """The command gave no result: wrong usage, a bad file, or a failure of the harness."""


@dataclass(frozen=True)
class Verdict:
    """How one scenario ended."""

    outcome: str
    """Such as `clear-error`, `recovered` or `crash`."""
    passed: bool
    """Whether all was as expected."""
    message: str | None
    """The program's own line."""
    report: str = field(repr=False)
    """What the command printed for people."""
    json: dict[str, Any] = field(repr=False)
    """Every field of the JSON report."""


def names(file: Path) -> list[str]:
    """Lists the scenarios in a file, as they are named from its own folder."""
    scenarios, _ = _run(["--list", f"./{file.name}"], file.parent)
    return [scenario["name"] for scenario in scenarios]


def verdicts(
    arguments: list[str], cwd: str | os.PathLike[str] | None = None
) -> list[Verdict]:
    """Gives these arguments to `shakedown run`."""
    scenarios, report = _run(["--no-github", *arguments], cwd)
    return [
        Verdict(it["outcome"], it["passed"], it["message"], report, it)
        for it in scenarios
    ]


def _run(
    arguments: list[str], cwd: str | os.PathLike[str] | None = None
) -> tuple[list[dict[str, Any]], str]:
    # The wheel puts the command beside Python, and that folder need not be on PATH.
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    program = shutil.which("shakedown", path=os.pathsep.join(folders))
    if program is None:
        raise CommandError("there is no `shakedown` beside Python or on PATH")
    ran = subprocess.run(
        [program, "run", "--json=-", *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    # These statuses come with a result: no finding, a finding, and no decision.
    if ran.returncode not in (0, 1, 3):
        raise CommandError(ran.stderr or f"shakedown ended with {ran.returncode}")
    return json.loads(ran.stdout)["scenarios"], ran.stderr
