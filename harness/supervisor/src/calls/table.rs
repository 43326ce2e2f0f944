//! Every system call that names a file, by path or by descriptor.

use shakedown_tracer::{Sysno, Trap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Open,
    /// Makes a folder, a node, a symbolic link or a socket.
    Create,
    Remove,
    /// From the first target to the second.
    Rename,
    /// From the first target to the second.
    Link,
    /// Changes a mode, an owner, a time or an attribute.
    Modify,
    Truncate,
    /// Asks whether something would be permitted.
    Access,
    /// Looks at a file, or enters a folder.
    Inspect,
    InspectFileSystem,
    Execute,
    List,
    Read,
    /// Puts data in the first target, or reserves room for some.
    Write,
    Sync,
    Lock,
}

impl Operation {
    /// It finds its file by a path, at least in some of its forms.
    pub fn takes_path(self) -> bool {
        use Operation::{List, Lock, Read, Sync, Write};
        !matches!(self, List | Read | Write | Sync | Lock)
    }
}

/// Where a call has a file among its arguments, which are counted from 0.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Path(usize, Follow),
    /// A folder's descriptor, and the path in the argument after it.
    At(usize, Follow),
    Fd(usize),
    SocketAddress(usize),
}

/// Whether a symbolic link at the end of the path is followed.
#[derive(Clone, Copy, Debug)]
pub enum Follow {
    Yes,
    No,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    Unless(usize),
    /// If this argument has `AT_SYMLINK_FOLLOW`.
    If(usize),
    AsOpenFlagsSay,
}

pub type Row = (Operation, &'static [Operand], &'static [Sysno]);

#[rustfmt::skip]
const TABLE: &[Row] = {
    use {Follow::*, Operand::*, Operation::*, Sysno::*};
    &[
        (Open, &[Path(0, AsOpenFlagsSay)], &[open, creat]),
        (Open, &[At(0, AsOpenFlagsSay)], &[openat, openat2]),
        (Write, &[Fd(0)], &[write, writev, pwrite64, pwritev, pwritev2, fallocate]),
        (Write, &[Fd(0), Fd(1)], &[sendfile]),
        (Write, &[Fd(2), Fd(0)], &[copy_file_range, splice]),
        (Read, &[Fd(0)], &[read, readv, pread64, preadv, preadv2]),
        (Create, &[Path(0, No)], &[mkdir, mknod]),
        (Create, &[At(0, No)], &[mkdirat, mknodat]),
        (Create, &[Path(1, No)], &[symlink]),
        (Create, &[At(1, No)], &[symlinkat]),
        (Create, &[SocketAddress(1)], &[bind]),
        (Remove, &[Path(0, No)], &[unlink, rmdir]),
        (Remove, &[At(0, No)], &[unlinkat]),
        (Rename, &[Path(0, No), Path(1, No)], &[rename]),
        (Rename, &[At(0, No), At(2, No)], &[renameat, renameat2]),
        (Link, &[Path(0, No), Path(1, No)], &[link]),
        (Link, &[At(0, If(4)), At(2, No)], &[linkat]),
        (Modify, &[Path(0, Yes)], &[chmod, chown, utime, utimes, setxattr, removexattr]),
        (Modify, &[Path(0, No)], &[lchown, lsetxattr, lremovexattr]),
        (Modify, &[Fd(0)], &[fchmod, fchown, fsetxattr, fremovexattr]),
        (Modify, &[At(0, Yes)], &[fchmodat, futimesat]),
        (Modify, &[At(0, Unless(2))], &[setxattrat, removexattrat]),
        (Modify, &[At(0, Unless(3))], &[fchmodat2, utimensat]),
        (Modify, &[At(0, Unless(4))], &[fchownat]),
        (Truncate, &[Path(0, Yes)], &[truncate]),
        (Truncate, &[Fd(0)], &[ftruncate]),
        (Access, &[Path(0, Yes)], &[access]),
        (Access, &[At(0, Yes)], &[faccessat]),
        (Access, &[At(0, Unless(3))], &[faccessat2]),
        (Inspect, &[Path(0, Yes)], &[stat, chdir, getxattr, listxattr]),
        (Inspect, &[Path(0, No)], &[lstat, readlink, lgetxattr, llistxattr]),
        (Inspect, &[At(0, No)], &[readlinkat]),
        (Inspect, &[Path(1, Yes)], &[inotify_add_watch]),
        (Inspect, &[SocketAddress(1)], &[connect]),
        (Inspect, &[SocketAddress(4)], &[sendto]),
        (Inspect, &[At(0, If(4))], &[name_to_handle_at]),
        (Inspect, &[At(0, Unless(2))], &[statx, getxattrat, listxattrat]),
        (Inspect, &[At(0, Unless(3))], &[newfstatat]),
        (InspectFileSystem, &[Path(0, Yes)], &[statfs]),
        (InspectFileSystem, &[Fd(0)], &[fstatfs]),
        (Execute, &[Path(0, Yes)], &[execve]),
        (Execute, &[At(0, Unless(4))], &[execveat]),
        (List, &[Fd(0)], &[getdents, getdents64]),
        (Sync, &[Fd(0)], &[fsync, fdatasync, syncfs, sync_file_range]),
        (Lock, &[Fd(0)], &[flock, fcntl]),
    ]
};

/// The commands that make `fcntl` a lock.
pub const LOCK_COMMANDS: [i32; 6] = [
    libc::F_GETLK,
    libc::F_SETLK,
    libc::F_SETLKW,
    libc::F_OFD_GETLK,
    libc::F_OFD_SETLK,
    libc::F_OFD_SETLKW,
];

/// The dynamic loader opens libraries with exactly these flags.
pub const LOADER_OPENS: [Trap; 2] = [
    Trap::when_equal(Sysno::open, 1, libc::O_RDONLY | libc::O_CLOEXEC),
    Trap::when_equal(Sysno::openat, 2, libc::O_RDONLY | libc::O_CLOEXEC),
];

pub fn row_of(call: Sysno) -> Option<&'static Row> {
    TABLE.iter().find(|(_, _, calls)| calls.contains(&call))
}

/// Traps every call that does one of the wanted operations.
pub fn traps_for(wanted: impl Fn(Operation) -> bool) -> Vec<Trap> {
    let mut traps = Vec::new();
    for (_, _, calls) in TABLE.iter().filter(|row| wanted(row.0)) {
        for &call in *calls {
            match call {
                Sysno::fcntl => traps.extend(LOCK_COMMANDS.map(|c| Trap::when_equal(call, 1, c))),
                // Most sends are on a connected socket, and have no address.
                Sysno::sendto => traps.push(Trap::when_any_bit(call, 5, !0)),
                _ => traps.push(Trap::always(call)),
            }
        }
    }
    traps
}

/// Traps opens that may have one of these flags.
pub fn opens_with(flags: i32) -> [Trap; 4] {
    [
        Trap::when_any_bit(Sysno::open, 1, flags),
        Trap::when_any_bit(Sysno::openat, 2, flags),
        Trap::always(Sysno::openat2),
        Trap::always(Sysno::creat),
    ]
}
