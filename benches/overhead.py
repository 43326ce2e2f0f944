"""Times shakedown beside its peers, and exits 1 if it misses a bar."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Comparison:
    what: str
    seconds: float
    peer: str
    peer_seconds: float
    bar: float | None
    """The most that `seconds` may be, as a multiple of `peer_seconds`."""

    @property
    def met(self) -> bool:
        return self.bar is None or self.seconds <= self.bar * self.peer_seconds

    def __str__(self) -> str:
        figures = (
            f"{self.what}: {duration(self.seconds)}; "
            f"{self.peer}: {duration(self.peer_seconds)}; "
            f"ratio {self.seconds / self.peer_seconds:.3f}"
        )
        if self.bar is None:
            return f"{'':<7}{figures}"
        return f"{'met' if self.met else 'MISSED':<7}{figures} (bar: {self.bar})"


def duration(seconds: float) -> str:
    return f"{seconds:.3f} s" if seconds >= 0.1 else f"{seconds * 1000:.2f} ms"


def wall_time(command: Command) -> float:
    # Found beforehand, so that a long PATH costs neither side.
    words = [shutil.which(command[0]) or command[0], *command[1:]]
    start = time.perf_counter()
    subprocess.run(
        words, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - start


def medians(rounds: int, *commands: Command) -> list[float]:
    """The commands take turns, so that a change in the machine's load meets them all."""
    times = [[wall_time(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def trivial_scenarios(count: int) -> Command:
    """Writes a file for each, and returns a command that fails unless all of them pass."""
    folder = Path(f"scenarios-{count}")
    folder.mkdir(exist_ok=True)
    for number in range(count):
        # No two commands are the same, so no two scenarios share a control.
        (folder / f"{number}.yaml").write_text(
            f"command: ['true', '{number}']\n"
            "faults: [read-only-dir]\n"
            "expect: { outcome: not-triggered }\n"
        )
    return ["shakedown", "run", folder]


def suite() -> Iterator[Comparison]:
    tests = Path("trivial.bats")
    tests.write_text("".join(f'@test "{n}" {{\n  true\n}}\n' for n in range(100)))
    run = trivial_scenarios(100)
    bats, parallel, serial = medians(5, ["bats", tests], run, [*run, "-j1"])
    peer = "100 bats tests"
    yield Comparison(f"100 scenarios, {CORES} jobs", parallel, peer, bats, 0.25)
    yield Comparison("100 scenarios, one job", serial, peer, bats, None)


def scaling() -> Iterator[Comparison]:
    large, small = medians(3, trivial_scenarios(10_000), trivial_scenarios(1_000))
    yield Comparison("10,000 scenarios", large, "1,000 scenarios", small, 11)


def compute() -> Iterator[Comparison]:
    source = Path(__file__).with_name("compute.c")
    subprocess.run(["cc", "-O2", "-pthread", source, "-o", "compute"], check=True)
    program = ["./compute", str(CORES)]
    faults = [
        "read-only-dir",
        "host-memory: {limit: 1G, mode: kill}",
        "missing-nvcc",
        "device-ordinal",
        "managed-access",
    ]
    flags = [f"--fault={fault}" for fault in faults]
    traced, bare = medians(21, ["shakedown", "exec", *flags, "--", *program], program)
    yield Comparison("arithmetic under five faults", traced, "bare", bare, 1.02)


BENCHMARKS: dict[str, Callable[[], Iterator[Comparison]]] = {
    "suite": suite,
    "scaling": scaling,
    "compute": compute,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"only these, of: {', '.join(BENCHMARKS)}",
    )
    names = parser.parse_args().names
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    print(f"{CORES} cores, load average {os.getloadavg()[0]:.2f}", flush=True)
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in names or BENCHMARKS:
            for comparison in BENCHMARKS[name]():
                print(comparison, flush=True)
                all_met &= comparison.met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
