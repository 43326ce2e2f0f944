"""Runs `*.shakedown.yaml` files as tests, and gives tests the `shakedown` fixture."""

from pytest_shakedown.command import CommandError, Verdict
from pytest_shakedown.fixture import Shakedown

__all__ = ["CommandError", "Shakedown", "Verdict"]
