//! The names that a scenario may give a system call.

use syscalls::Sysno;

/// The system calls that a C programmer means by each name.
#[rustfmt::skip]
const FAMILIES: &[(&str, &[Sysno])] = {
    use Sysno::*;
    &[
        ("accept", &[accept, accept4]),
        ("access", &[access, faccessat, faccessat2]),
        ("chmod", &[chmod, fchmodat, fchmodat2]),
        ("chown", &[chown, fchownat]),
        ("clone", &[clone, clone3]),
        ("fork", &[fork, vfork, clone, clone3]),
        ("fstat", &[fstat, newfstatat, statx]),
        ("link", &[link, linkat]),
        ("lstat", &[lstat, newfstatat, statx]),
        ("mkdir", &[mkdir, mkdirat]),
        ("open", &[open, openat, openat2, creat]),
        ("pipe", &[pipe, pipe2]),
        ("pread", &[pread64, preadv, preadv2]),
        ("pwrite", &[pwrite64, pwritev, pwritev2]),
        ("read", &[read, readv, pread64, preadv, preadv2]),
        ("readlink", &[readlink, readlinkat]),
        ("rename", &[rename, renameat, renameat2]),
        ("stat", &[stat, newfstatat, statx]),
        ("symlink", &[symlink, symlinkat]),
        ("unlink", &[unlink, unlinkat]),
        ("write", &[write, writev, pwrite64, pwritev, pwritev2]),
    ]
};

/// `None` if the name is no system call's.
pub fn calls_named(name: &str) -> Option<Vec<Sysno>> {
    match FAMILIES.iter().find(|(family, _)| *family == name) {
        Some((_, calls)) => Some(calls.to_vec()),
        None => Some(vec![name.parse().ok()?]),
    }
}

#[test]
fn a_call_is_known_by_its_own_name_or_its_familys() {
    assert_eq!(calls_named("fsync"), Some(vec![Sysno::fsync]));
    assert!(calls_named("pwrite").unwrap().contains(&Sysno::pwrite64));
    assert_eq!(calls_named("fsnyc"), None);
}
