#!/usr/bin/env python3
"""Checks shakedown on this machine's GPU, holds the virtual GPU to it, and writes one report."""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import steps
from bundle import ROOT, Bundle, StepError
from steps import Result, Verdict

STEPS: dict[str, Callable[[Bundle], Result]] = {
    "machine": steps.machine,
    "errors": steps.error_cases,
    "driver": steps.driver_tests,
    "kernels": steps.kernel_tests,
    "frameworks": steps.frameworks,
    "scenarios": steps.scenarios,
    "benchmarks": steps.benchmarks,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("steps", nargs="*", metavar="STEP", help=f"only these, of: {', '.join(STEPS)}")
    add("--gpu", default="real", help="real (the default), or virtual as a stand-in")
    add("--quick", action="store_true", help="a small part of each step")
    add(
        "--report", type=Path, default=Path("gpu-check.md"), help="default: %(default)s"
    )
    add(
        "--seconds",
        type=int,
        default=460,
        help="fail what is not done by then (%(default)s)",
    )
    add("-j", "--jobs", type=int, default=min(8, len(os.sched_getaffinity(0))))
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(STEPS):
        parser.error(f"no such step: {', '.join(sorted(unknown))}")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not (ROOT / "commit").exists():
        parser.error("this runs from a bundle: scripts/gpu-check builds one")
    if shutil.which("nvcc") is None:
        parser.error("nvcc is not on PATH")
    return arguments


def attempt(step: Callable[[Bundle], Result], bundle: Bundle) -> Result:
    try:
        return step(bundle)
    except (StepError, OSError) as error:
        summary, _, details = str(error).partition("\n")
        return Result(Verdict.FAILED, summary, details)


def fenced(text: str) -> str:
    """Quotes text in Markdown, whatever backticks it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def render(bundle: Bundle, results: dict[str, tuple[Result, float]]) -> str:
    commit = (ROOT / "commit").read_text().strip()
    lines = ["# GPU check", "", f"Commit {commit}, with `--gpu {bundle.gpu}`."]
    if bundle.gpu == "virtual":
        lines.append("The virtual GPU stood in, so this says nothing about hardware.")
    if bundle.quick:
        lines.append("With `--quick`, only a part of each step ran.")
    lines += ["", "| Step | Verdict | Seconds |", "|---|---|---|"]
    for name, (result, seconds) in results.items():
        lines.append(f"| {name} | {result.verdict.value} | {seconds:.0f} |")
    for name, (result, _) in results.items():
        lines += [
            "",
            f"## {name}",
            "",
            fenced(f"{result.summary}\n\n{result.details}".rstrip()),
        ]
    return "\n".join(lines) + "\n"


def main() -> int:
    arguments = parse_arguments()
    results: dict[str, tuple[Result, float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Bundle(
            gpu=arguments.gpu,
            quick=arguments.quick,
            jobs=arguments.jobs,
            scratch=Path(scratch),
            deadline=time.monotonic() + arguments.seconds,
            nvcc=Path(shutil.which("nvcc") or "nvcc").absolute(),
        )
        for name in arguments.steps or STEPS:
            start = time.monotonic()
            result = attempt(STEPS[name], bundle)
            results[name] = (result, time.monotonic() - start)
            print(f"{name:<11}{result.verdict.value:<8}{result.summary}", flush=True)
            try:
                # After each step, so that an interrupted check still leaves a report.
                arguments.report.write_text(render(bundle, results), encoding="utf-8")
            except OSError as error:
                print(f"error: cannot write the report: {error}", file=sys.stderr)
                return 2
            if name == "machine" and result.verdict is Verdict.FAILED:
                break
    print(f"report: {arguments.report}")
    return int(any(result.verdict is Verdict.FAILED for result, _ in results.values()))


if __name__ == "__main__":
    sys.exit(main())
