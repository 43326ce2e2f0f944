import subprocess

import pytest

HARNESS_FAILED = 125


@pytest.fixture
def under_fault(tmp_path):
    """Runs a command in `tmp_path` under a fault. The test fails if the command never meets it."""

    def run(fault, *command):
        ran = subprocess.run(
            ["shakedown", "exec", "--fault", fault, "--require-hit", "--", *command],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        if ran.returncode == HARNESS_FAILED:
            pytest.fail(ran.stderr)
        return ran

    return run
