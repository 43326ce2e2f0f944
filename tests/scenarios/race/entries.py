"""Makes cache entries in the way that the first argument names, and uses them.

A second argument gives the entries names that differ from run to run.
"""

import contextlib
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

TEXT = "KRN1" + "x" * 1000
cache = Path.home() / "cache"
cache.mkdir(exist_ok=True)
Move = Callable[[Path, Path], object]


def part(entry: Path, name: str) -> Path:
    return entry.with_name(f"{entry.name}.{name}")


def put(path: Path, move: Move = os.rename) -> None:
    draft = part(path, str(os.getpid()))
    draft.write_text(TEXT)
    move(draft, path)


def in_order(entry: Path, *names: str, move: Move = os.rename) -> str:
    if not part(entry, "index").exists():
        for name in names:
            put(part(entry, name), move)
    return part(entry, "data").read_text()


def index_first(entry: Path) -> str:
    return in_order(entry, "index", "data")


def index_last(entry: Path) -> str:
    return in_order(entry, "data", "index")


def index_between(entry: Path) -> str:
    return in_order(entry, "source", "index", "data")


def index_second_time(entry: Path) -> str:
    return index_last(entry) if entry.name.startswith("first") else index_first(entry)


def index_moved(entry: Path) -> str:
    if not part(entry, "index").exists():
        part(entry, "data").unlink(missing_ok=True)
    return in_order(entry, "index", "data", move=shutil.move)


def index_moved_last(entry: Path) -> str:
    return in_order(entry, "data", "index", move=shutil.move)


def index_listed(entry: Path) -> str:
    if part(entry, "index").name not in os.listdir(cache):
        put(part(entry, "index"))
        put(part(entry, "data"))
    return part(entry, "data").read_text()


def index_polled(entry: Path) -> str:
    with contextlib.suppress(FileExistsError):
        part(entry, "claim").mkdir()
        return index_first(entry)
    while not part(entry, "index").exists():
        time.sleep(0.05)
    return part(entry, "data").read_text()


def index_in_place(entry: Path) -> str:
    index = part(entry, "index")
    if not index.exists() or index.read_text() != TEXT:
        with index.open("r+" if index.exists() else "w") as file:
            file.write(TEXT)
        put(part(entry, "data"))
    return part(entry, "data").read_text()


def index_inside(entry: Path) -> str:
    if not entry.exists():
        index_first(part(entry, "inner"))
        put(entry)
    return entry.read_text()


def both_checked(entry: Path) -> str:
    if not (part(entry, "index").exists() and part(entry, "data").exists()):
        put(part(entry, "index"))
        put(part(entry, "data"))
    return part(entry, "data").read_text()


def marked(entry: Path, mark: Callable[[Path], None]) -> str:
    if not part(entry, "done").exists():
        mark(part(entry, "done"))
        put(entry)
    return entry.read_text()


def empty_marker(entry: Path) -> str:
    return marked(entry, lambda marker: marker.open("a").close())


def folder_marker(entry: Path) -> str:
    return marked(entry, lambda marker: marker.mkdir(exist_ok=True))


def folder_as_index(entry: Path) -> str:
    if not entry.exists():
        entry.mkdir(exist_ok=True)
        put(entry / "data")
    return (entry / "data").read_text()


def with_header(entry: Path, length: int) -> str:
    with contextlib.suppress(FileNotFoundError):
        if (text := entry.read_text()).startswith(TEXT[:length]):
            return text
    with entry.open("wb", buffering=0) as file:
        file.write(TEXT[:length].encode())
        file.write(TEXT[length:].encode())
    return TEXT


def header_only(entry: Path) -> str:
    return with_header(entry, 4)


def long_header(entry: Path) -> str:
    return with_header(entry, 900)


def checked(entry: Path, make: Callable[[Path], None]) -> str:
    if not os.path.lexists(entry):
        make(entry)
    return TEXT


def checked_mkdir(entry: Path) -> str:
    return checked(entry, Path.mkdir)


def checked_link(entry: Path) -> str:
    return checked(entry, lambda link: link.symlink_to("."))


def checked_exclusive(entry: Path) -> str:
    return checked(entry, lambda file: file.open("x").close())


def folder_renamed(entry: Path) -> str:
    if not (entry / "data").exists():
        draft = part(entry, str(os.getpid()))
        draft.mkdir()
        (draft / "data").write_text(TEXT)
        draft.rename(entry)
    return (entry / "data").read_text()


def folder_offered(entry: Path) -> str:
    try:
        return folder_renamed(entry)
    except OSError:
        shutil.rmtree(part(entry, str(os.getpid())))
        return (entry / "data").read_text()


digest = hashlib.sha256(bytes(cache.resolve())).hexdigest()
spelled = digest.translate(str.maketrans("0123456789", "ghijklmnop"))
ending = {"": "", "hashed": f"-{digest}", "spelled": f"-{spelled}"}[
    "".join(sys.argv[2:])
]
for name in ["first", "second"]:
    assert globals()[sys.argv[1]](cache / (name + ending)) == TEXT
print("ok")
