import sys
from pathlib import Path

import pytest

SOLVER = Path(__file__).parent.parent / "solver.py"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no-gpu", "no CUDA-capable device"),
        ("disk-full", "No space left"),
        ("read-only-dir: {path: .}", "Read-only file system"),
    ],
)
def test_the_error_names_its_cause(under_fault, fault, cause):
    ran = under_fault(fault, sys.executable, SOLVER)
    assert ran.returncode == 1
    assert cause in ran.stderr
    assert "Traceback" not in ran.stderr
