//! The arguments that anything reads, by name and type.

use syscalls::Sysno;

use super::{Arg, Syscall};
use crate::filter::Condition;
use crate::{Remote, Stopped, Trap};

/// Declares structs, each with the calls that have its fields and where each call has them.
macro_rules! views {
    ($(
        $(#[$doc:meta])*
        $view:ident { $($field:ident: $type:ty),+ } = $($call:ident($($param:tt),+))|+;
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $view {
            $(pub $field: Arg<$type>),+
        }

        impl $view {
            pub fn of(call: &Syscall) -> Option<Self> {
                match (call.number, [0, 1, 2, 3, 4, 5]) {
                    $((Sysno::$call, [$($param,)+ ..]))|+ => Some(Self { $($field: call.arg($field)),+ }),
                    _ => None,
                }
            }

            /// Traps each of these calls when the condition holds.
            pub fn traps(condition: impl Fn(Self) -> Condition) -> Vec<Trap> {
                let trap = |call| {
                    let blank = Self::of(&Syscall { number: call, args: [0; 6] })?;
                    Some(Trap { call, condition: condition(blank) })
                };
                [$(Sysno::$call),+].into_iter().filter_map(trap).collect()
            }
        }
    )+};
}

views! {
    Open { flags: i32 } = open(_, flags) | openat(_, _, flags);
    /// `how` points at the flags, the mode and the rules for following the path.
    OpenHow { how: Remote } = openat2(_, _, how);
    Close { fd: i32 } = close(fd);
    Access { mode: i32 } = access(_, mode) | faccessat(_, _, mode) | faccessat2(_, _, mode);
    Truncate { length: u64 } = truncate(_, length) | ftruncate(_, length);
    Unlink { flags: i32 } = unlinkat(_, _, flags);
    Rename { flags: i32 } = renameat2(_, _, _, _, flags);
    SetTimes { times: Remote } =
        utime(_, times) | utimes(_, times) | futimesat(_, _, times) | utimensat(_, _, times);
    Stat { buffer: Remote } = stat(_, buffer) | lstat(_, buffer) | fstat(_, buffer)
        | newfstatat(_, _, buffer) | statx(_, _, _, _, buffer);
    StatAt { flags: i32 } = newfstatat(_, _, _, flags) | statx(_, _, flags);
    /// The C library makes its `fstat` by one of these.
    StatDescriptor { fd: i32 } = fstat(fd) | newfstatat(fd);
    StatFileSystem { buffer: Remote } = statfs(_, buffer) | fstatfs(_, buffer);
    List { fd: i32, buffer: Remote, capacity: i32 } =
        getdents(fd, buffer, capacity) | getdents64(fd, buffer, capacity);
    GetFolder { buffer: Remote, capacity: u64 } = getcwd(buffer, capacity);
    ReadLink { buffer: Remote, capacity: i32 } =
        readlink(_, buffer, capacity) | readlinkat(_, _, buffer, capacity);
    SocketAddress { address: Remote, length: i32 } = bind(_, address, length)
        | connect(_, address, length) | sendto(_, _, _, _, address, length);
    /// `header` points at a struct that begins with an address and its length.
    SendMessage { header: Remote } = sendmsg(_, header) | sendmmsg(_, header);

    /// These act on a descriptor and have no [`Operation`](super::Operation), unless they lock it.
    OnDescriptor { fd: i32 } = close(fd) | dup(fd) | fadvise64(fd) | fchdir(fd) | fcntl(fd)
        | fstat(fd) | ioctl(fd) | lseek(fd) | mmap(_, _, _, _, fd);
    Duplicate { fd: i32 } = dup(fd) | dup2(fd) | dup3(fd);
    DuplicateTo { copy: i32 } = dup2(_, copy) | dup3(_, copy);
    Fcntl { fd: i32, command: i32, argument: Remote } = fcntl(fd, command, argument);
    Ioctl { fd: i32, request: i32, argument: Remote } = ioctl(fd, request, argument);
    Flock { operation: i32 } = flock(_, operation);

    /// These write at the descriptor's own position, as writes to a stream do.
    StreamWrite { fd: i32 } = write(fd) | writev(fd);
    Write { fd: i32, buffer: Remote, length: u64 } =
        write(fd, buffer, length) | pwrite64(fd, buffer, length);
    WriteVectors { fd: i32, vectors: Remote, count: u64 } =
        writev(fd, vectors, count) | pwritev(fd, vectors, count) | pwritev2(fd, vectors, count);
    WriteAt { offset: u64 } =
        pwrite64(_, _, _, offset) | pwritev(_, _, _, offset) | pwritev2(_, _, _, offset);
    /// These move data into or out of the caller's memory.
    Buffer { address: Remote, length: u64 } = read(_, address, length) | pread64(_, address, length)
        | write(_, address, length) | pwrite64(_, address, length)
        | recvfrom(_, address, length) | sendto(_, address, length);
    Buffers { vectors: Remote, count: u64 } = readv(_, vectors, count) | preadv(_, vectors, count)
        | preadv2(_, vectors, count) | writev(_, vectors, count) | pwritev(_, vectors, count)
        | pwritev2(_, vectors, count) | process_vm_readv(_, vectors, count);
    Message { header: Remote } = recvmsg(_, header) | sendmsg(_, header);
    Submit { count: u64, requests: Remote } = io_submit(_, count, requests);
    Events { events: Remote } = io_getevents(_, _, _, events) | io_pgetevents(_, _, _, events);
    Allocate { fd: i32, mode: i32, offset: u64, length: u64 } = fallocate(fd, mode, offset, length);
    Transfer { to: i32, from: i32, from_offset: Remote, length: u64 } =
        sendfile(to, from, from_offset, length) | splice(from, from_offset, to, _, length)
        | copy_file_range(from, from_offset, to, _, length);
    TransferTo { offset: Remote } = splice(_, _, _, offset) | copy_file_range(_, _, _, offset);

    Map { address: u64, length: u64, protection: i32, flags: i32, fd: i32, offset: u64 } =
        mmap(address, length, protection, flags, fd, offset);
    Protect { address: u64, length: u64, protection: i32 } = mprotect(address, length, protection);
    Remap { address: u64, old_length: u64, length: u64 } = mremap(address, old_length, length);
    Unmap { address: u64, length: u64 } = munmap(address, length);
    Lock { address: u64, length: u64 } = mlock(address, length) | mlock2(address, length);
    LockAll { flags: i32 } = mlockall(flags);
    Break { end: u64 } = brk(end);
    GetLimit { resource: i32, answer: Remote } =
        getrlimit(resource, answer) | prlimit64(_, resource, _, answer);
    SetLimit { resource: i32, wanted: Remote } =
        setrlimit(resource, wanted) | prlimit64(_, resource, wanted);
    LimitOf { pid: i32 } = prlimit64(pid);

    Fork { flags: i32 } = clone(flags);
    /// `arguments` points at a struct that begins with the flags.
    ForkWith { arguments: Remote } = clone3(arguments);
    /// `target` is a process, a thread or a negated group, or for the last call a descriptor.
    Kill { target: i32, signal: i32 } = kill(target, signal) | tkill(target, signal)
        | tgkill(target, _, signal) | pidfd_send_signal(target, signal);
}

impl Syscall {
    /// Returns the `CLONE_` flags of a call that starts a process or a thread, and otherwise 0.
    pub fn clone_flags(&self, thread: &Stopped) -> i32 {
        if let Some(fork) = ForkWith::of(self) {
            let flags = thread.read_words(*fork.arguments);
            return flags.map_or(0, |[flags]| flags as i32);
        }
        match self.number {
            Sysno::vfork => libc::CLONE_VM,
            _ => Fork::of(self).map_or(0, |fork| *fork.flags),
        }
    }
}
