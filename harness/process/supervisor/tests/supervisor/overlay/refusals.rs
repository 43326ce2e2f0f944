//! What can have no copy ends the run before the call.

use super::user::UsersFolder;
use crate::case::{Case, Inspect, as_each_user};

#[track_caller]
fn is_stopped(case: &mut Case, script: &str, flag: &str) {
    let folder = UsersFolder::new(case, "mkdir d; echo old >f; mkfifo pipe");
    let evidence = folder.survives(case, &format!("cd $U; {script}; echo went on"));
    let flag = flag.replace("$U", folder.path.to_str().unwrap());
    let [gap] = &evidence.gaps[..] else {
        panic!("{script}: {evidence:#?}");
    };
    assert!(gap.what.ends_with(&flag) && !gap.tolerable, "{gap:?}");
    assert_eq!(evidence.texts(), [""; 0]);
}

#[test]
fn a_refused_change_is_a_gap_that_names_the_file_and_the_flag() {
    let python = |code| format!("/usr/bin/python3 -Ic 'import fcntl, os; {code}'");
    let set_flags = python(r#"fcntl.ioctl(open("f"), 0x40086602, bytes(8))"#);
    let change_removed = python(r#"f = open("f"); os.unlink("f"); os.fchmod(f.fileno(), 0)"#);
    let change_replaced = python(
        r#"f = open("f"); os.symlink(os.path.abspath("d"), "l"); os.rename("l", "f"); os.fchmod(f.fileno(), 0)"#,
    );
    as_each_user(|case| {
        is_stopped(case, &change_replaced, "--writable $U/f");
        is_stopped(case, "mv pipe other", "--writable $U/pipe");
        is_stopped(case, "cd d; mv $U/d $U/e", "--writable $U/d");
        is_stopped(case, &set_flags, "--writable $U/f");
        is_stopped(case, &change_removed, "--writable $U/f");
        is_stopped(case, "exec 3<f; rm f; : >/dev/fd/3", "--writable $U/f");
        is_stopped(case, &python(r#"os.chroot("d")"#), "--writable /");
    });
}

#[test]
fn a_process_that_cannot_be_read_changes_nothing() {
    as_each_user(|case| {
        let folder = UsersFolder::new(case, "echo old >f");
        let evidence = folder.survives(case, "./do hide create $U/f put new");
        let stopped = evidence
            .gaps
            .iter()
            .any(|gap| gap.what.contains("--writable"));
        assert_eq!(stopped, !case.is_root(), "{:?}", evidence.gaps);
    });
}
