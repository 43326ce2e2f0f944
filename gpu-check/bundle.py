"""The unpacked bundle, and running its programs against the clock."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# How long a command gets to clean up, once it is out of time.
GRACE_SECONDS = 5
# This fault never begins, but its stand-in keeps real managed memory off a shared card.
STAND_IN = "managed-access: {when: {time: 24h}}"


class StepError(Exception):
    """A step could not be carried out."""


@dataclass(frozen=True)
class Output:
    code: int
    stdout: str
    stderr: str

    @property
    def text(self) -> str:
        return (self.stdout + self.stderr).rstrip()


@dataclass(frozen=True)
class Bundle:
    gpu: str
    """The driver under check, as `shakedown --gpu` takes it."""
    quick: bool
    jobs: int
    scratch: Path
    deadline: float
    nvcc: Path

    @property
    def has_mpi(self) -> bool:
        built_with = (ROOT / "has-mpi").read_text().strip() == "true"
        return built_with and shutil.which("mpiexec") is not None

    @property
    def cuda_home(self) -> Path:
        return self.nvcc.resolve().parent.parent

    def run(self, *command: str | Path) -> Output:
        words = [str(word) for word in command]
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise StepError("out of time before it began")
        environment = os.environ | {
            "PATH": f"{ROOT / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
            "CUDA_HOME": str(self.cuda_home),
            "PYTHON": sys.executable,
            "XDG_CACHE_HOME": str(self.scratch / "cache"),
            "NO_COLOR": "1",
        }
        with subprocess.Popen(
            words,
            cwd=ROOT,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=left)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGTERM)
                try:
                    process.wait(GRACE_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
                raise StepError(f"out of time in: {' '.join(words)}") from None
        return Output(process.returncode, stdout, stderr)

    def run_on(self, gpu: str, *command: str | Path) -> Output:
        """Runs a program on a driver, with pinned host memory in place of managed memory."""
        return self.run(
            "shakedown", "exec", "--gpu", gpu, "--fault", STAND_IN, "--", *command
        )

    def compile(self, source: str | Path, *flags: str) -> Path:
        """Builds C or C++ for the driver API, or CUDA for the shared runtime."""
        source = ROOT / source
        program = self.scratch / f"{source.parent.name}-{source.stem}"
        if source.suffix == ".cu":
            find_runtime = f"-Xlinker=-rpath={self.cuda_home / 'lib64'}"
            output = self.run(
                self.nvcc, "-cudart=shared", find_runtime, source, *flags, "-o", program
            )
        else:
            compiler = "cc" if source.suffix == ".c" else "c++"
            command = [
                compiler,
                f"-I{self.cuda_home / 'include'}",
                str(source),
                *flags,
                "-lcuda",
            ]
            # The harness supplies a libcuda.so to link against.
            output = self.run_on("virtual", *command, "-o", program)
        if output.code != 0:
            raise StepError(f"cannot compile {source.name}\n{output.text}")
        return program
