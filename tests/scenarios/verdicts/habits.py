"""Small programs, careless and careful. The argument names the one to run."""

import contextlib
import logging
import multiprocessing
import os
import random
import signal
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

CACHE = Path.home() / "cache"


def raises():
    CACHE.write_text("1")


def failure():
    """The error of a write to the home, if there is one."""
    try:
        raises()
    except OSError as error:
        return error


def save(name, text):
    try:
        Path(name).write_text(text)
    except OSError as error:
        sys.exit(f"cannot write {name}: {error.strerror}")


def appends_again():
    for _ in range(3):
        with contextlib.suppress(OSError), open("table", "a") as table:
            table.writelines(f"{row} {row * row}\n" for row in range(10))
            table.flush()
            return os.fsync(table.fileno())


def long_table():
    factor = int(Path("factor").read_text()) if Path("factor").exists() else 3
    rows = (
        f"{row} {(factor if row == 19_000 else 2) * row} {time.time_ns()}\n"
        for row in range(20_000)
    )
    save("table", "".join(rows))


def checkpoints_in_place():
    for step in range(3):
        save("state", f"step {step}\n")


def rotates_checkpoints():
    for step in range(3):
        Path(f"state{step - 1}").unlink(missing_ok=True)
        save(f"state{step}", f"step {step}\n")


def checkpoints_atomically():
    for step in range(3):
        save("draft", f"step {step}\n")
        os.rename("draft", "state")


def trusts_its_cache():
    table = CACHE.read_bytes() if CACHE.exists() else bytes(range(200)) * 20
    with contextlib.suppress(OSError):
        CACHE.write_bytes(table)
    print("sum", sum(table))


def leaves_its_lock():
    if Path("running").exists():
        sys.exit("another run holds the lock")
    Path("running").touch()
    save(CACHE, "1")
    Path("running").unlink()


def never_overwrites():
    if Path("output").exists():
        sys.exit("output is there already")
    save("output", "42\n")
    save(CACHE, "1")


def numbers_its_runs():
    save(f"out{len(os.listdir())}.dat", "42\n")


def appends_before_it_saves():
    first = int(Path("state").read_text()) if Path("state").exists() else 0
    for step in range(first, 4):
        with open("frames", "a") as frames:
            print(step, step * 1.5, file=frames)
        save("draft", str(step + 1))
        os.rename("draft", "state")


def resumes():
    stop = []
    signal.signal(signal.SIGTERM, lambda *_: stop.append(True))
    first = int(Path("state").read_text()) if Path("state").exists() else 0
    print("starting at step", first)
    for step in range(first, 6):
        print("step", step, "energy", step * 1.5, flush=True)
        save("state", str(step + 1))
        if stop:
            sys.exit("stopped by SIGTERM; run again to go on from the checkpoint")


def samples_a_mean():
    failure()
    print(f"mean = {statistics.mean(random.gauss(5, 1) for _ in range(1000)):.8f}")


def counts_small_numbers():
    failure()
    for step in range(20):
        print(
            f"step {step}: accepted {sum(random.random() < 0.5 for _ in range(10))} of 10"
        )


def times_itself():
    start = time.monotonic()
    save("output", "42\n")
    taken = time.monotonic() - start
    print(
        f"energy 42\nWall time (s): {taken:.1f}\nPerformance: {1 / (0.3 + taken):.0f} ns/day"
    )
    print(
        f"Section | time | %total\nOutput | {taken:.2f} | {100 * taken / (1 + taken):.0f}"
    )


def passes_it_on():
    ran = subprocess.run(
        ["./prog", "clear"], capture_output=True, text=True, check=False
    )
    print(f"solver: {ran.stderr}", end="")
    sys.exit(ran.returncode)


def swallows_it():
    sys.exit(
        subprocess.run(["./prog", "clear"], capture_output=True, check=False).returncode
    )


def loses_a_thread():
    threading.Thread(target=raises).start()


def loses_a_worker():
    worker = multiprocessing.Process(target=raises)
    worker.start()
    worker.join()


def logs_the_exception():
    try:
        raises()
    except OSError:
        logging.getLogger(__name__).exception("cannot write the cache")
        sys.exit(1)


def writes_its_own_log():
    error = failure()
    save("OUTCAR", f"started\n{error or 'finished'}\n")
    if error:
        sys.exit("fatal error, see OUTCAR")


def draws_a_box():
    if error := failure():
        text = f"Could not write the restart file of this run: {error.strerror}"
        sys.exit("\n".join(f" * {text[at : at + 48]:48} *" for at in (0, 48)))


def survives_then_fails():
    if error := failure():
        print(f"warning: {error.strerror}, falling back to memory")
        sys.exit("ERROR: invalid mesh")


def lists_every_cause():
    if failure():
        sys.exit(
            "Run failed. Common causes: bad input, a read-only home, a full disk, or a bug."
        )


def prints_its_usage():
    if failure():
        sys.exit(
            "usage: sim [options]\n  --cache DIR   where to cache, if the home is read-only"
        )


def quotes_its_input():
    if failure():
        sys.exit(
            "Abandoned. The input was:\n > # The tables are on a read-only file system.\n > steps 3"
        )


def explains_and_raises():
    if error := failure():
        print(f"cannot write the cache: {error.strerror}", file=sys.stderr)
        raise error


def raises_its_own():
    class CacheError(OSError):
        pass

    if error := failure():
        raise CacheError(error.strerror)


def raises_a_group():
    if error := failure():
        raise ExceptionGroup("the workers failed", [error, error])


globals()[sys.argv[1]]()
