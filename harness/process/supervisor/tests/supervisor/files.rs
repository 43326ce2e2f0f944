use std::time::Duration;

use shakedown_evidence::End;
use shakedown_faults::Effect;

use crate::case::{Case, Inspect, as_each_user};

fn install_tool(case: &mut Case) {
    case.bare(
        "mkdir bin empty; cp /bin/echo bin/tool; cp /bin/echo bin/other; ln -s tool bin/alias
         echo \"#!$PWD/bin/tool\" >script; chmod +x script; mkdir -p docs/tool; echo text >tool",
    );
    case.fault(Effect::HideExecutables {
        names: vec!["tool".into()],
    });
}

#[test]
fn a_hidden_tool_cannot_be_found_by_any_route() {
    as_each_user(|case| {
        install_tool(case);
        for script in [
            "PATH=empty:bin tool",
            "$PWD/bin/tool",
            "bin/alias",
            "./script",
            "test -x bin/tool",
            "cat bin/tool",
        ] {
            let evidence = case.sh(script);
            assert_ne!(evidence.end, End::Exited(0), "{script}");
            let hit = evidence.faults[0].first_hit.as_ref().expect(script);
            assert_eq!(hit.object, case.path("bin/tool").to_str().unwrap());
        }
        case.job.argv = vec!["bin/tool".into()];
        assert_eq!(case.run().end, End::Exited(127));
    });
}

#[test]
fn only_the_tool_itself_is_hidden_and_only_finding_it_is_a_hit() {
    as_each_user(|case| {
        install_tool(case);
        let evidence =
            case.sh("bin/other here; cat tool; ls docs; PATH=empty:docs command -v tool");
        assert_eq!(
            (evidence.texts(), evidence.met()),
            (vec!["here", "text", "tool"], (0, 0))
        );
        let evidence = case.sh("echo bin/*");
        assert_eq!(
            (evidence.texts(), evidence.met()),
            (vec!["bin/alias bin/other"], (0, 1))
        );
    });
}

#[test]
fn nothing_exists_at_or_below_a_hidden_path() {
    as_each_user(|case| {
        case.bare("mkdir data; touch data/f kept; ln -s data/f in; ln -s ../kept data/out");
        case.fault(Effect::HidePath {
            path: case.path("data"),
        });
        let evidence = case
            .sh("./do open data/f open in open data/out create data/new open data/no open kept");
        assert_eq!(
            evidence.texts(),
            ["ENOENT", "ENOENT", "ENOENT", "ENOENT", "ENOENT", "0"]
        );
        assert_eq!(evidence.met(), (4, 0));
        assert_eq!(case.sh("echo *").texts(), ["do in kept"]);
    });
}

fn with_free_space(case: &mut Case, free: u64, actions: &str) -> String {
    let (path, errno) = (case.path("."), libc::ENOSPC);
    case.bare("rm -f a b; head -c 50 /dev/zero >old");
    case.fault(Effect::LimitSpace { path, free, errno })
        .sh(actions)
        .texts()
        .join(" ")
}

#[test]
fn a_full_disk_gives_a_short_write_and_then_the_errno() {
    as_each_user(|case| {
        for (actions, results) in [
            ("./do create a write 60 write 60 write 60", "60 40 ENOSPC"),
            ("./do create a writev 70 writev 70", "100 ENOSPC"),
            ("./do create a write 80; ./do create b write 80", "80 20"),
            (
                "./do create a allocate 101 allocate 100 write 100 write 1",
                "ENOSPC 0 100 ENOSPC",
            ),
            // Overwriting is free, and a hole is paid for when it is filled.
            ("./do create old write 150 seek 0 write 150", "150 150"),
            ("./do create a seek 1000 write 60 seek 0 write 60", "60 40"),
            ("./do create ../elsewhere write 200", "200"),
            ("cat old old >a; cp old b 2>&- || echo full", "full"),
        ] {
            assert_eq!(with_free_space(case, 100, actions), results, "{actions}");
        }
    });
}

#[test]
fn room_comes_back_when_a_file_is_cut_replaced_or_deleted_and_closed() {
    as_each_user(|case| {
        for (actions, results) in [
            ("./do unlink old create a write 200", "150"),
            (
                "./do create a write 100 truncate 30 create b write 200",
                "100 70",
            ),
            (": >old; ./do create a write 200", "150"),
            (
                "./do create a write 100; mv a old; ./do create b write 200",
                "100 50",
            ),
            ("./do create old unlink old create a write 200", "100"),
            ("ln old b; ./do unlink old create a write 200", "100"),
        ] {
            assert_eq!(with_free_space(case, 100, actions), results, "{actions}");
        }
        assert_eq!(with_free_space(case, 1 << 20, "./do space"), "1048576");
    });
}

#[test]
fn both_kinds_of_lock_fail_below_the_path_only() {
    as_each_user(|case| {
        case.fault(Effect::NoLocks {
            path: case.path("."),
        });
        let evidence = case.sh("./do create a flock lockf create ../b flock lockf");
        assert_eq!(
            (evidence.texts(), evidence.met()),
            (vec!["ENOLCK", "ENOLCK", "0", "0"], (2, 0))
        );
    });
}

#[test]
fn a_slow_mount_delays_each_call() {
    as_each_user(|case| {
        let delay = Duration::from_millis(100);
        case.fault(Effect::Delay {
            path: case.path("slow"),
            delay: Some(delay),
        });
        let evidence = case.sh("./do create slow write 1 fsync");
        assert_eq!((evidence.texts(), evidence.met()), (vec!["1", "0"], (3, 0)));
        assert!(evidence.duration >= 3 * delay);
    });
}

#[test]
fn a_stuck_mount_holds_one_thread_until_a_fatal_signal() {
    let mut case = Case::new();
    case.fault(Effect::Delay {
        path: case.path("stuck"),
        delay: None,
    });
    let script =
        "mkfifo pipe; ./do tick create stuck say never >pipe & read tick <pipe; kill $!; wait $!";
    let evidence = case.sh(script);
    assert_eq!((evidence.texts()[0], evidence.met()), ("42", (1, 0)));
    assert_eq!(evidence.named("do").end, End::Signalled(libc::SIGTERM));
    assert!(!evidence.texts().contains(&"never") && !case.path("stuck").exists());
}

#[test]
fn a_system_call_fails_by_its_c_name_and_close_still_closes() {
    as_each_user(|case| {
        let failing = |call: &str, path| Effect::FailSyscall {
            call: call.into(),
            errno: libc::EIO,
            loses_data: false,
            path,
        };
        assert_eq!(
            case.fault(failing("open", None)).sh("./do open do").texts(),
            ["EIO"]
        );
        case.fault(failing("close", Some(case.path("a"))));
        let evidence = case.sh("./do create b close create a close close");
        assert_eq!(evidence.texts(), ["0", "EIO", "EBADF"]);
        let evidence = case
            .fault(failing("fork", None))
            .sh("./do threads 1 spawn true");
        assert_ne!(evidence.texts(), ["0"]);
        assert_eq!(evidence.end, End::Exited(0));
    });
}

#[test]
fn io_uring_cannot_go_round_the_filter() {
    assert_eq!(Case::new().sh("./do io_uring").texts(), ["ENOSYS"]);
}

#[test]
fn the_user_has_no_passwd_entry() {
    as_each_user(|case| {
        let evidence = case.fault(Effect::UnknownUser).sh("./do whoami");
        assert_eq!(
            (evidence.texts(), evidence.met()),
            (vec!["unknown"], (1, 0))
        );
        assert_eq!(case.sh("./do").met(), (0, 0));
    });
}
