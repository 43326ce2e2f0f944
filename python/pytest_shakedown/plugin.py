"""The hooks that pytest calls."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

from pytest_shakedown.command import CommandError, names, verdicts
from pytest_shakedown.fixture import Shakedown, conclude


@pytest.fixture(scope="session")
def shakedown() -> Shakedown:
    """Judges a command under a fault: `shakedown("disk-full", "./solver")`."""
    return Shakedown()


def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> ScenarioFile | None:
    if file_path.name.endswith((".shakedown.yaml", ".shakedown.yml")):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[Scenario]:
        try:
            found = names(self.path)
        except CommandError as error:
            raise self.CollectError(str(error)) from None
        for name in dict.fromkeys(found):
            yield Scenario.from_parent(self, name=name)


class Scenario(pytest.Item):
    def runtest(self) -> None:
        selection = ["--exact", f"--name={self.name}", f"./{self.path.name}"]
        conclude(verdicts(selection, self.path.parent))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
