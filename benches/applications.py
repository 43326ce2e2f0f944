"""Times applications on the virtual GPU beside their CPU back ends. It exits 1 if a bar is missed.

Each takes part if its variables are set: LAMMPS (lmp, with Kokkos for CUDA), GROMACS (gmx, with
CUDA), and LLAMA (llama.cpp's llama-completion, with CUDA) with LLAMA_MODEL (a GGUF file).
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from overhead import Comparison

ROUNDS = 3

# A Lennard-Jones liquid of 4 x 14^3 atoms.
LIQUID = """\
units lj
lattice fcc 0.8442
region cube block 0 14 0 14 0 14
create_box 1 cube
create_atoms 1 box
mass 1 1
velocity all create 1.5 1 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
neigh_modify every 20 delay 0 check no
fix 1 all nve
run 100
"""
WATER = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
DYNAMICS = "nsteps = 200\ndt = 0.001\ncoulombtype = PME\n"
PROMPT = "A cluster is a set of computers that work together. To run a program on one,"


def cpu_time(command: list[str]) -> float:
    """Both sides run under shakedown, since a program may need a driver even to start."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    run(["shakedown", "exec", "--gpu", "virtual", "--", *command])
    return used() - before


def run(command: list[str]) -> None:
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"error: {command} failed:\n{result.stderr.decode(errors='replace')}")


def compare(name: str, bar: float, gpu: list[str], cpu: list[str]) -> Comparison:
    rounds = [(cpu_time(gpu), cpu_time(cpu)) for _ in range(ROUNDS)]
    on_gpu, on_cpu = (statistics.median(side) for side in zip(*rounds, strict=True))
    return Comparison(name, on_gpu, "its CPU back end", on_cpu, bar)


def lammps(program: str) -> Comparison:
    Path("liquid.in").write_text(LIQUID)
    command = [program, "-in", "liquid.in"]
    kokkos = ["-k", "on", "g", "1", "-sf", "kk"]
    return compare("LAMMPS", 2.5, [*command, *kokkos], command)


def gromacs(program: str) -> Comparison:
    Path("topol.top").write_text(WATER)
    Path("grompp.mdp").write_text(DYNAMICS)
    run([program, "solvate", "-cs", "-box", "3", "-p", "topol.top", "-o", "conf.gro"])
    run([program, "grompp"])
    command = [program, "mdrun", "-nt", "1", "-notunepme", "-noconfout", "-nobackup"]
    gpu, cpu = ([*command, "-nb", on, "-pme", on] for on in ("gpu", "cpu"))
    return compare("GROMACS", 3, gpu, cpu)


def llama(program: str) -> Comparison:
    command = [program, "-m", os.environ["LLAMA_MODEL"], "-p", PROMPT, "-no-cnv"]
    command += ["-n", "32", "-c", "512", "-t", "1", "--temp", "0", "--ignore-eos"]
    return compare(
        "llama.cpp", 15, [*command, "-ngl", "all"], [*command, "-dev", "none"]
    )


BENCHMARKS: dict[str, Callable[[str], Comparison]] = {
    "LAMMPS": lammps,
    "GROMACS": gromacs,
    "LLAMA": llama,
}


def main() -> int:
    chosen = [variable for variable in BENCHMARKS if variable in os.environ]
    if not chosen:
        sys.exit(__doc__)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"CPU time on one core, load average {os.getloadavg()[0]:.2f}", flush=True)
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for variable in chosen:
            comparison = BENCHMARKS[variable](os.environ[variable])
            print(comparison, flush=True)
            all_met &= comparison.met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
