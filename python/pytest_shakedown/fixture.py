"""The object behind the `shakedown` fixture."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence

import pytest

from pytest_shakedown.command import Verdict, verdicts


class Shakedown:
    """Judges a command under a fault."""

    def __call__(
        self,
        fault: str | Mapping[str, object] | Sequence[str | Mapping[str, object]],
        *command: str | os.PathLike[str],
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, object] | None = None,
        **flags: object,
    ) -> Verdict:
        """Returns the verdict if it is a pass, and otherwise fails the test with the report.

        `fault` is an entry of a scenario's `faults`, or a list of them. Other keywords are
        flags of `shakedown run`: `ranks=2`, `expect="crash"`, `under_test="solver"`.
        """
        __tracebackhide__ = True
        variables = [f"{name}={value}" for name, value in (env or {}).items()]
        given = {"fault": fault, "env": variables, **flags}
        words = [word for flag in given.items() for word in _words(*flag)]
        results = verdicts([*words, "--", *map(str, command)], cwd)
        conclude(results)
        return results[0]


def conclude(results: list[Verdict]) -> None:
    """Ends the test, unless every result is a pass."""
    __tracebackhide__ = True
    for verdict in results:
        if not verdict.passed and verdict.outcome != "skipped":
            pytest.fail(verdict.report, pytrace=False)
    for verdict in results:
        if verdict.outcome == "skipped":
            pytest.skip(verdict.json["reason"])
        if verdict.outcome == verdict.json["known"]:
            pytest.xfail(f"known {verdict.outcome}: {verdict.json['reason']}")


def _words(name: str, value: object) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, (list, tuple)):
        return [word for item in value for word in _words(name, item)]
    # JSON is YAML too.
    text = json.dumps(value, default=str) if isinstance(value, Mapping) else value
    return [f"{flag}={text}"]
