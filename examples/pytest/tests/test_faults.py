import sys
from pathlib import Path

import pytest

SOLVER = Path(__file__).parent.parent / "solver.py"


@pytest.mark.parametrize("fault", ["no-gpu", "read-only-dir: {path: .}"])
def test_the_error_names_its_cause(shakedown, fault):
    verdict = shakedown(fault, sys.executable, SOLVER)
    assert verdict.outcome == "clear-error"
