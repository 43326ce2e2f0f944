"""Builds two kernels into a cache, in the way that the first argument names, and uses them."""

import contextlib
import fcntl
import json
import os
import shutil
import sys
import time
from pathlib import Path

way = sys.argv[1]
cache = Path(os.environ.get("CACHE", Path.home() / ".cache/jit"))
cache.mkdir(parents=True, exist_ok=True)


def build():
    time.sleep(0.2)
    return json.dumps(list(range(100)))


def in_place(path):
    if not path.exists():
        text = build()
        path.write_text(text)
        return text
    return path.read_text()


def if_not_empty(path):
    with contextlib.suppress(FileNotFoundError):
        if text := path.read_text():
            return text
    text = build()
    path.write_text(text)
    return text


def header_first(path):
    with contextlib.suppress(FileNotFoundError):
        if (text := path.read_text()).startswith("JSON"):
            return text[4:]
    text = build()
    with path.open("wb", buffering=0) as file:
        file.write(b"JSON")
        os.writev(file.fileno(), [text[:9].encode(), text[9:].encode()])
    return text


def split_calls_arrive_whole(path):
    text = build().encode()
    draft, copy = (path.with_suffix(f".{os.getpid()}{end}") for end in "ab")
    with draft.open("wb", buffering=0) as file:
        assert os.pwritev(file.fileno(), [text[:9], text[9:]], 0) == len(text)
    if not path.exists():
        shutil.copyfile(draft, copy)
        copy.rename(path)
    draft.unlink()
    return path.read_text()


def by_folder(path):
    if not path.exists():
        path.mkdir()
        (path / "source").write_text(build())
        (path / "code").write_text(build())
    return (path / "code").read_text()


def always(path):
    path.write_text(build())
    return path.read_text()


def copied(path):
    if not path.exists() or path.stat().st_size == 0:
        draft = Path(os.environ["TMPDIR"], str(os.getpid()))
        draft.write_text(build())
        shutil.copyfile(draft, path)
    return path.read_text()


def renamed(path, draft=None):
    if not path.exists():
        draft = path.with_suffix(draft or f".{os.getpid()}")
        draft.write_text(build())
        draft.rename(path)
    return path.read_text()


def one_draft(path):
    return renamed(path, ".tmp")


def locked(path):
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return in_place(path)


def polled(path):
    lock = path.with_suffix(".lock")
    for _ in range(300):
        with contextlib.suppress(FileExistsError):
            lock.mkdir()
            text = in_place(path)
            lock.rmdir()
            return text
        time.sleep(0.1)
    sys.exit("gave up")


def second_only(path):
    return renamed(path) if path.stem == "first" else in_place(path)


def after_a_nap(path):
    if path.exists():
        time.sleep(0.5)
    return in_place(path)


def checked(path):
    text = in_place(path)
    if not text.endswith("]"):
        sys.exit(f"the cache entry {path} is incomplete: delete it")
    return text


for name in ["first.json", "second.json"]:
    print(sum(json.loads(globals()[way](cache / name))))
