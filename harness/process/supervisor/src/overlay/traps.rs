//! The calls that an overlay must see.

use libc::AT_EMPTY_PATH;
use shakedown_tracer::{Sysno, Trap, sys};

use crate::calls::{Operation, traps_for};

/// After one of these, a path may mean another file to the program than to the harness. The last
/// three have the kernel write to a file that no open names.
pub const UNFOLLOWED: [Sysno; 9] = {
    use Sysno::*;
    [
        chroot,
        pivot_root,
        mount,
        move_mount,
        open_tree,
        setns,
        open_by_handle_at,
        acct,
        swapon,
    ]
};

/// The `ioctl` requests that change a file through a descriptor that is only for reading.
pub const CHANGING_REQUESTS: [u32; 6] = [
    libc::FS_IOC_SETFLAGS as u32,
    libc::FS_IOC_SETVERSION as u32,
    0x401c_5820, // FS_IOC_FSSETXATTR
    0x4080_6685, // FS_IOC_ENABLE_VERITY
    0x800c_6613, // FS_IOC_SET_ENCRYPTION_POLICY
    0x4008_669a, // Lustre's LL_IOC_LOV_SETSTRIPE
];

pub fn all() -> Vec<Trap> {
    use Sysno::{ftruncate, getcwd, newfstatat, statx};
    let mut traps = traps_for(|it| it.takes_path() || it == Operation::List);
    // With this flag they are the C library's `fstat`, which is frequent and needs no help.
    let needless = [newfstatat, statx, ftruncate, Sysno::fstatfs].map(Trap::always);
    traps.retain(|trap| !needless.contains(trap));
    traps.extend(sys::StatAt::traps(|it| it.flags.when_no_bit(AT_EMPTY_PATH)));
    traps.push(Trap::always(getcwd));
    traps.extend(UNFOLLOWED.map(Trap::always));
    for request in CHANGING_REQUESTS {
        traps.extend(sys::Ioctl::traps(|it| {
            it.request.when_equal(request as i32)
        }));
    }
    traps
}
