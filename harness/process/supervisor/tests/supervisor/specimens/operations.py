"""Does file operations in a folder, and prints each result and then all that the folder holds.

operations.py FOLDER 'OPERATION ROUTE PATH OTHER'...
"""

import errno
import mmap
import os
import stat
import sys
from pathlib import Path

top, own = sys.argv[1], os.getcwd()
top_fd = os.open(top, os.O_RDONLY)
os.symlink(top, "way")
os.chdir(top)

ROUTES = {
    "absolute": lambda path: (f"{top}/{path}", None),
    "relative": lambda path: (path, None),
    "descriptor": lambda path: (path, top_fd),
    "link": lambda path: (f"{own}/way/{path}", None),
    "proc": lambda path: (f"/proc/self/fd/{top_fd}/{path}", None),
    "parent": lambda path: (f"../{os.path.basename(top)}/{path}", None),
}


def opened(flags, use):
    def operation(path, _, at):
        fd = os.open(path, flags, 0o644, dir_fd=at)
        try:
            return use(fd)
        finally:
            os.close(fd)

    return operation


def put(fd):
    return os.write(fd, b"new data")


def store(fd):
    with mmap.mmap(fd, 1) as pages:
        pages[0] = ord("M")


def reopen(fd):
    with open(f"/proc/self/fd/{fd}", "r+") as file:
        file.write("R")


def carry(move):
    """Moves or links a file into the run's own folder, changes it there, and removes it."""

    def operation(path, _, at):
        if stat.S_ISREG(os.lstat(path, dir_fd=at).st_mode):
            move(path, f"{own}/held", src_dir_fd=at)
            try:
                with open(f"{own}/held", "a") as file:
                    file.write("carried")
            finally:
                os.unlink(f"{own}/held")

    return operation


def describe(file):
    size = file.st_size if stat.S_ISREG(file.st_mode) else None
    return stat.filemode(file.st_mode), size, file.st_mtime < 1e9 and file.st_mtime


def visit(path, _, at):
    fd = os.open(path, os.O_RDONLY | os.O_DIRECTORY, dir_fd=at)
    try:
        os.fchdir(fd)
        open("visited", "w").close()
        return os.path.relpath(os.getcwd(), top), sorted(
            os.listdir("..")
        ) if os.getcwd() != top else None
    finally:
        os.close(fd)
        os.chdir(top)


OPERATIONS = {
    "write": opened(os.O_WRONLY | os.O_CREAT | os.O_TRUNC, put),
    "append": opened(os.O_WRONLY | os.O_APPEND, put),
    "patch": opened(os.O_RDWR | os.O_NOFOLLOW, put),
    "create": opened(os.O_WRONLY | os.O_CREAT | os.O_EXCL, put),
    "empty": opened(os.O_RDONLY | os.O_TRUNC, lambda fd: None),
    "map": opened(os.O_RDWR, store),
    "read": opened(os.O_RDONLY, lambda fd: os.read(fd, 99)),
    "reopen": opened(os.O_RDONLY, reopen),
    "fchmod": opened(os.O_RDONLY, lambda fd: os.fchmod(fd, 0o750)),
    "futimes": opened(os.O_RDONLY, lambda fd: os.utime(fd, (7, 7))),
    "list": opened(
        os.O_RDONLY,
        lambda fd: sorted((it.name, it.is_symlink()) for it in os.scandir(fd)),
    ),
    "truncate": lambda path, _, at: os.truncate(path, 3),
    "unlink": lambda path, _, at: os.unlink(path, dir_fd=at),
    "rmdir": lambda path, _, at: os.rmdir(path, dir_fd=at),
    "mkdir": lambda path, _, at: os.mkdir(path, dir_fd=at),
    "mknod": lambda path, _, at: os.mknod(path, dir_fd=at),
    "rename": lambda path, other, at: os.rename(
        path, other, src_dir_fd=at, dst_dir_fd=at
    ),
    "link": lambda path, other, at: os.link(
        path, other, src_dir_fd=at, dst_dir_fd=at, follow_symlinks=False
    ),
    "symlink": lambda path, other, at: os.symlink(
        os.path.basename(other), path, dir_fd=at
    ),
    "link-in": carry(os.link),
    "move-in": carry(os.rename),
    "protect": lambda path, _, at: os.chmod(path, 0o555, dir_fd=at),
    "unprotect": lambda path, _, at: os.chmod(path, 0o755, dir_fd=at),
    "utimes": lambda path, _, at: os.utime(
        path, (5, 5), dir_fd=at, follow_symlinks=False
    ),
    "stat": lambda path, _, at: describe(os.stat(path, dir_fd=at)),
    "access": lambda path, _, at: os.access(path, os.W_OK, dir_fd=at),
    "visit": visit,
}

for words in sys.argv[2:]:
    name, route, path, other = words.split()
    (path, at), (other, _) = ROUTES[route](path), ROUTES[route](other)
    try:
        print(words, OPERATIONS[name](path, other, at))
    except OSError as error:
        print(words, errno.errorcode[error.errno])
    except ValueError:
        print(words, "too short to map")

for folder, folders, files in sorted(os.walk(top)):
    for path in sorted(f"{folder}/{name}" for name in folders + files):
        data = (
            os.readlink(path)
            if os.path.islink(path)
            else os.path.isfile(path) and Path(path).read_text()
        )
        print(os.path.relpath(path, top), describe(os.lstat(path)), repr(data))
