"""The steps of the check."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from bundle import ROOT, Bundle, Output, StepError

KERNELS = ROOT / "harness/gpu/ptx/tests/kernels"
# Kernels that trap include neither header, and must never reach a card.
SELF_CHECKING = re.compile(r'#include "(program|functions)\.cuh"')
DRIVER_TESTS = ROOT / "harness/gpu/vgpu/tests/driver"


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    summary: str
    details: str = ""


def verdict(passed: bool) -> Verdict:
    return Verdict.PASSED if passed else Verdict.FAILED


def machine(bundle: Bundle) -> Result:
    """Names the device, and ends the check early if there is none."""
    device = bundle.run_on(bundle.gpu, bundle.compile("gpu-check/device.c"))
    doctor = bundle.run("shakedown", "doctor")
    return Result(
        verdict(device.code == 0), device.text.partition("\n")[0], doctor.text
    )


def error_cases(bundle: Bundle) -> Result:
    """Both drivers must give each mistake the same answer."""
    program = bundle.compile("gpu-check/error-cases.c")

    def answers(gpu: str) -> list[list[str]]:
        output = bundle.run_on(gpu, program)
        if output.code != 0 or not output.stdout:
            raise StepError(f"the cases did not finish with --gpu {gpu}\n{output.text}")
        return [line.split("\t") for line in output.stdout.splitlines()]

    pairs = list(zip(answers(bundle.gpu), answers("virtual"), strict=True))
    differences = [
        f"{call}: {checked} with --gpu {bundle.gpu}, {virtual} on the virtual GPU"
        for (call, checked), (_, virtual) in pairs
        if checked != virtual
    ]
    summary = f"{len(pairs) - len(differences)} of {len(pairs)} answers agree"
    return Result(verdict(not differences), summary, "\n".join(differences))


def compare_runs(
    bundle: Bundle,
    names: Sequence[str],
    command_for: Callable[[str], Sequence[str | Path]],
) -> Result:
    """Self-checking programs must pass on both drivers, and print the same."""

    def check(name: str) -> tuple[bool, str]:
        command = command_for(name)
        checked, virtual = (
            bundle.run_on(gpu, *command) for gpu in (bundle.gpu, "virtual")
        )
        if checked.code == virtual.code == 0 and checked.stdout == virtual.stdout:
            last_line = checked.stdout.strip().rpartition("\n")[2]
            return True, f"{name}: agree. {last_line}"
        sides = [(f"--gpu {bundle.gpu}", checked), ("the virtual GPU", virtual)]
        told = (
            f"-- {side} (exit {output.code})\n{output.text}" for side, output in sides
        )
        return False, "\n".join([f"{name}: FAILED", *told])

    if not names:
        raise StepError("the bundle holds none of these tests")
    with ThreadPoolExecutor(bundle.jobs) as pool:
        checks = list(pool.map(check, names[:1] if bundle.quick else names))
    agreed = sum(passed for passed, _ in checks)
    summary = f"{agreed} of {len(checks)} pass on both drivers and agree"
    return Result(
        verdict(agreed == len(checks)), summary, "\n".join(text for _, text in checks)
    )


def kernel_tests(bundle: Bundle) -> Result:
    """The executor's tests, each of which holds kernels to the same functions on the host."""
    sources = {path.name: path.read_text() for path in sorted(KERNELS.glob("*.cu"))}
    names = [name for name, text in sources.items() if SELF_CHECKING.search(text)]
    names.remove("speed.cu")

    def command_for(name: str) -> list[Path]:
        flags = " ".join(
            re.findall("^// nvcc: (.*)", sources[name], re.MULTILINE)
        ).split()
        flags = [
            flag if flag.startswith("-") else str(KERNELS / flag) for flag in flags
        ]
        return [bundle.compile(KERNELS / name, *flags)]

    return compare_runs(bundle, names, command_for)


def driver_tests(bundle: Bundle) -> Result:
    """Those of the virtual driver's tests that must hold on any driver."""
    names = re.findall(
        r"^CASE\((\w+)\)", (DRIVER_TESTS / "portable.h").read_text(), re.MULTILINE
    )
    ptx = bundle.compile(DRIVER_TESTS / "kernels.cu", "-ptx", "-DNO_MANAGED_VARIABLE")
    program = bundle.compile(DRIVER_TESTS / "cases.cpp", "-std=c++17", "-pthread")
    return compare_runs(bundle, names, lambda name: [program, ptx, name])


def run_scenarios(bundle: Bundle, *arguments: str) -> Result:
    results = bundle.scratch / "scenarios.json"
    results.unlink(missing_ok=True)
    options = ["--gpu", bundle.gpu, "-j", str(bundle.jobs), "--json", str(results)]
    output = bundle.run("shakedown", "run", *options, *arguments)
    if not results.exists():
        raise StepError(f"shakedown run exited with {output.code}\n{output.text}")
    counts = Counter(
        "skipped"
        if it["outcome"] == "skipped"
        else "passed"
        if it["passed"]
        else "failed"
        for it in json.loads(results.read_text())["scenarios"]
    )
    summary = ", ".join(
        f"{counts[kind]} {kind}" for kind in ("passed", "failed", "skipped")
    )
    if output.code == 0 and not counts["passed"]:
        return Result(Verdict.SKIPPED, summary, output.text)
    return Result(verdict(output.code == 0), summary, output.text)


def scenarios(bundle: Bundle) -> Result:
    if bundle.quick:
        paths = [
            "scenarios/mini-solver/device-ordinal.yaml",
            "tests/scenarios/gpu/ecc-error.yaml",
        ]
    else:
        paths = ["tests/scenarios/gpu", "scenarios", "scenarios/incidents"]
    without_mpi = [] if bundle.has_mpi else ["--skip-tag", "mpi"]
    result = run_scenarios(bundle, *without_mpi, *paths)
    note = "" if bundle.has_mpi else "; those that need MPI were left out"
    return replace(result, summary=result.summary + note)


def frameworks(bundle: Bundle) -> Result:
    """Programs with NVIDIA's runtime linked in, which only a real driver can serve."""
    return run_scenarios(bundle, "gpu-check/frameworks.yaml")


def benchmarks(bundle: Bundle) -> Result:
    forwarding = bundle.compile("gpu-check/forwarding.c", "-O2", "-ldl")
    # A quick check may share its machine with other tests, so it only catches a gross slowdown.
    bar = ["50"] if bundle.quick else []
    runs: dict[str, Output] = {
        "forwarding": bundle.run_on(bundle.gpu, forwarding, *bar)
    }
    small = ["--grid", "32", "32", "--per-cell", "4", "--warm-up", "1", "--steps", "1"]
    size = small if bundle.quick or bundle.gpu == "virtual" else []
    runs["mini-pic bench"] = bundle.run_on(bundle.gpu, "mini-pic", "bench", *size)
    if not bundle.quick:
        launch = bundle.compile("harness/gpu/vgpu/benches/launch.cu", "-O2")
        runs["an empty launch"] = bundle.run(
            "shakedown", "exec", "--gpu", bundle.gpu, "--", launch
        )
        speed = bundle.compile(KERNELS / "speed.cu", "-O2")
        runs["the virtual GPU"] = bundle.run(
            "shakedown", "exec", "--gpu", "virtual", "--", speed
        )
    failed = [name for name, output in runs.items() if output.code != 0]
    summary = f"failed: {', '.join(failed)}" if failed else f"ran: {', '.join(runs)}"
    details = "\n\n".join(f"-- {name}\n{output.text}" for name, output in runs.items())
    return Result(verdict(not failed), summary, details)
