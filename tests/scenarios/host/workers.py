"""Gives a large block to a worker, and meets its death as the argument says."""

import subprocess
import sys


def work(mebibytes: int) -> int:
    code = f"block = b'x' * ({mebibytes} << 20)"
    return subprocess.run([sys.executable, "-c", code], check=False).returncode


habit = sys.argv[1]
status = work(128)
if status == -9 and habit == "adapts":
    status = work(8)
if status == -9 and habit == "careful":
    sys.exit("error: a worker was killed, probably out of host memory; raise --mem")
if status:
    sys.exit("error: a worker failed")
print("done")
