//! Every system call that names a file, by path or by descriptor.

use syscalls::Sysno;

use super::{Arg, Edit, Fcntl, SocketAddress, Syscall};
use crate::{Remote, Trap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Open,
    /// The call makes a folder, a node, a symbolic link or a socket.
    Create,
    Remove,
    /// The first file is moved to the second.
    Rename,
    /// The first file gets the second as another name.
    Link,
    /// The call changes a mode, an owner, a time or an attribute.
    Modify,
    Truncate,
    /// The call asks whether something would be permitted.
    Access,
    /// The call looks at a file, or enters a folder.
    Inspect,
    InspectFileSystem,
    Execute,
    List,
    Read,
    /// The call puts data in the first file, or reserves room for some.
    Write,
    Sync,
    Lock,
}

impl Operation {
    /// Whether the operation finds its file by a path, at least in some of its forms.
    pub fn takes_path(self) -> bool {
        use Operation::{List, Lock, Read, Sync, Write};
        !matches!(self, List | Read | Write | Sync | Lock)
    }
}

/// One of the files that a call names. `follow` says whether a link at its end is followed, unless
/// the flags of an open forbid that.
#[derive(Clone, Copy)]
pub enum Operand {
    Descriptor(i32),
    Path {
        /// A relative path starts at this descriptor, or at `AT_FDCWD`.
        folder: i32,
        path: Arg<Remote>,
        follow: bool,
        /// With no path, the call is about `folder` itself.
        is_optional: bool,
    },
    Socket {
        address: SocketAddress,
        follow: bool,
    },
}

/// Where a call has a file among its arguments, which are counted from 0.
#[derive(Clone, Copy)]
enum Slot {
    Path(usize, Follow),
    /// A folder's descriptor is here, and the path is the next argument.
    At(usize, Follow),
    Fd(usize),
    Socket(Follow),
}

/// Whether a symbolic link at the end of the path is followed.
#[derive(Clone, Copy)]
enum Follow {
    Yes,
    No,
    /// It is followed unless this argument has `AT_SYMLINK_NOFOLLOW`.
    Unless(usize),
    /// It is followed if this argument has `AT_SYMLINK_FOLLOW`.
    If(usize),
}

type Row = (Operation, &'static [Slot], &'static [Sysno]);

#[rustfmt::skip]
const TABLE: &[Row] = {
    use {Follow::*, Operation::*, Slot::*, Sysno::*};
    &[
        (Open, &[Path(0, Yes)], &[open, creat]),
        (Open, &[At(0, Yes)], &[openat, openat2]),
        (Write, &[Fd(0)], &[write, writev, pwrite64, pwritev, pwritev2, fallocate]),
        (Write, &[Fd(0), Fd(1)], &[sendfile]),
        (Write, &[Fd(2), Fd(0)], &[copy_file_range, splice]),
        (Read, &[Fd(0)], &[read, readv, pread64, preadv, preadv2]),
        (Create, &[Path(0, No)], &[mkdir, mknod]),
        (Create, &[At(0, No)], &[mkdirat, mknodat]),
        (Create, &[Path(1, No)], &[symlink]),
        (Create, &[At(1, No)], &[symlinkat]),
        (Create, &[Socket(No)], &[bind]),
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
        (Inspect, &[Socket(Yes)], &[connect, sendto]),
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
const LOCK_COMMANDS: [i32; 6] = [
    libc::F_GETLK,
    libc::F_SETLK,
    libc::F_SETLKW,
    libc::F_OFD_GETLK,
    libc::F_OFD_SETLK,
    libc::F_OFD_SETLKW,
];

impl Syscall {
    /// Returns what the call does to files, and to which, or `None` if it names none.
    pub fn file_operation(&self) -> Option<(Operation, Vec<Operand>)> {
        if Fcntl::of(self).is_some_and(|fcntl| !LOCK_COMMANDS.contains(&fcntl.command)) {
            return None;
        }
        let (operation, slots, _) = TABLE.iter().find(|row| row.2.contains(&self.number))?;
        let operands = slots.iter().filter_map(|&slot| self.operand(slot));
        Some((*operation, operands.collect()))
    }

    /// Turns a call that changes a file by its descriptor into the one that takes `path`.
    pub fn by_path(&self, path: Vec<u8>) -> Option<Vec<Edit>> {
        let call = match self.number {
            Sysno::fchmod => Sysno::chmod,
            Sysno::fchown => Sysno::chown,
            Sysno::fsetxattr => Sysno::setxattr,
            Sysno::fremovexattr => Sysno::removexattr,
            _ => return None,
        };
        Some(vec![Edit::Call(call), self.arg::<Remote>(0).point_at(path)])
    }

    fn operand(&self, slot: Slot) -> Option<Operand> {
        let has = |position, flag| *self.arg::<i32>(position) & flag != 0;
        let follows = |follow| match follow {
            Follow::Yes => true,
            Follow::No => false,
            Follow::Unless(flags) => !has(flags, libc::AT_SYMLINK_NOFOLLOW),
            Follow::If(flags) => has(flags, libc::AT_SYMLINK_FOLLOW),
        };
        let (folder, path, follow): (_, Arg<Remote>, _) = match slot {
            Slot::Path(path, follow) => (libc::AT_FDCWD, self.arg(path), follow),
            Slot::At(folder, follow) => (*self.arg(folder), self.arg(folder + 1), follow),
            Slot::Fd(fd) => return Some(Operand::Descriptor(*self.arg(fd))),
            Slot::Socket(follow) => {
                let (address, follow) = (SocketAddress::of(self)?, follows(follow));
                return Some(Operand::Socket { address, follow });
            }
        };
        let is_optional = match (self.number, follow) {
            (Sysno::utimensat | Sysno::futimesat, _) if *path == Remote(0) => {
                folder != libc::AT_FDCWD
            }
            (Sysno::readlinkat, _) => true,
            (_, Follow::Unless(flags) | Follow::If(flags)) => has(flags, libc::AT_EMPTY_PATH),
            _ => false,
        };
        Some(Operand::Path {
            folder,
            path,
            follow: follows(follow),
            is_optional,
        })
    }
}

/// Traps every call that does one of the wanted operations.
pub fn traps_for(wanted: impl Fn(Operation) -> bool) -> Vec<Trap> {
    let calls = TABLE
        .iter()
        .filter(|row| wanted(row.0))
        .flat_map(|row| row.2);
    let traps = calls.flat_map(|&call| match call {
        Sysno::fcntl => LOCK_COMMANDS
            .map(|lock| Fcntl::traps(|it| it.command.when_equal(lock)))
            .concat(),
        // Most sends are on a connected socket, and have no address.
        Sysno::sendto => {
            let mut addressed = SocketAddress::traps(|it| it.length.when_any_bit(!0));
            addressed.retain(|trap| trap.call == call);
            addressed
        }
        _ => vec![Trap::always(call)],
    });
    traps.collect()
}
