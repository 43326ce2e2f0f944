"""Fits a line to some points. It saves a checkpoint after each epoch, and resumes from it."""

import json
from pathlib import Path

CHECKPOINT = Path("checkpoint.json")
POINTS = [(x / 10, 3 * x / 10) for x in range(10)]


def save(state: dict[str, float]) -> None:
    CHECKPOINT.write_text(json.dumps(state))


def train() -> None:
    state = {"epoch": 0, "slope": 0.0}
    if CHECKPOINT.exists():
        state = json.loads(CHECKPOINT.read_text())
    while state["epoch"] < 5:
        error = sum((state["slope"] * x - y) * x for x, y in POINTS)
        state = {"epoch": state["epoch"] + 1, "slope": state["slope"] - 0.3 * error}
        save(state)
    print(f"slope {state['slope']:.4f}")


try:
    train()
except OSError as error:
    raise SystemExit(f"error: {error}") from None
