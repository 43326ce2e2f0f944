use std::fs;
use std::path::Path;

use shakedown_faults::{Effect, Schedule, When};

use crate::case::{Case, Inspect, as_each_user, functions};

/// Calls and their results, as root and as the files' owner, on a real read-only bind mount.
const TABLE: &str = include_str!("read-only-mount.tsv");

const FILES: &str = "mkdir ro rw ro/d ro/d555; echo text | tee ro/f ro/f444 rw/g
    chmod 444 ro/f444; chmod 555 ro/d555; mkfifo ro/fifo; ln -s ../rw/g ro/lnk_out
    ln -s ../ro/f rw/lnk_in; ln -s ../ro/new rw/dangling_in";

fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    TABLE.lines().skip(1).map(|row| row.split('\t').collect())
}

fn read_only(case: &mut Case) -> &mut Case {
    case.fault(Effect::ReadOnly {
        path: case.path("ro"),
    })
}

#[test]
fn a_static_binary_gets_the_results_of_a_real_mount() {
    let calls = rows().map(|row| match row[0] {
        "statvfs ST_RDONLY" => "read_only_flag();\n".into(),
        call => format!("report((long)({call}));\n"),
    });
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mount.c");
    let text = include_str!("specimens/mount.c").replace("// CALLS", &calls.collect::<String>());
    fs::write(&source, text).unwrap();

    as_each_user(|case| {
        case.build("cc", &source, &["-static"]);
        case.bare(FILES);
        let listing = "ls -lR --full-time ro";
        let before = case.bare(listing);
        let evidence = read_only(case).sh("./mount");
        assert_eq!(evidence.lines.len(), rows().count());
        for (row, result) in rows().zip(evidence.texts()) {
            assert_eq!(
                result,
                row[if case.is_root() { 1 } else { 2 }],
                "{}",
                row[0]
            );
        }
        let refusals = evidence
            .texts()
            .into_iter()
            .filter(|it| ["EROFS", "EXDEV", "EBUSY"].contains(it));
        assert_eq!(evidence.met(), (refusals.count() as u64, 1));
        assert_eq!(case.bare(listing), before);
    });
}

#[test]
fn a_write_is_refused_just_when_its_path_ends_in_the_mount() {
    as_each_user(|case| {
        case.bare("mkdir -p ro/d rw rook; ln -s ro/d deep; ln -s $PWD/ro absolute; ln -s ../rw ro/out; ln -s loop loop");
        for (script, result) in [
            ("./do create rw/../ro/new", "EROFS"),
            ("./do create deep/../new", "EROFS"),
            ("./do create absolute//./new", "EROFS"),
            ("cd ro; ../do create /proc/self/cwd/new", "EROFS"),
            ("./do create /dev/fd/7/new 7<ro", "EROFS"),
            ("./do open rw create-at ../ro/new", "0 EROFS"),
            ("./do open ro create-at ../rw/new", "0 0"),
            (
                "./do create ro/../free create ro/out/new create rook/new",
                "",
            ),
            ("./do create loop", "ELOOP"),
        ] {
            let evidence = read_only(case).sh(script);
            assert_eq!(evidence.texts().join(" "), result, "{script}");
            assert_eq!(
                evidence.met().0,
                u64::from(result.contains("EROFS")),
                "{script}"
            );
        }
    });
}

#[test]
fn a_read_only_path_need_not_exist_and_its_first_hit_says_who_and_where() {
    let mut case = Case::new();
    let evidence = read_only(&mut case).sh("./do create ro; mkdir -p ro/cache");
    let hit = evidence.faults[0].first_hit.as_ref().unwrap();
    assert_eq!(
        (hit.process, hit.call.as_str()),
        (evidence.named("do").id, "openat")
    );
    assert_eq!(Path::new(&hit.object), case.path("ro"));
    assert!(functions(&hit.backtrace).contains(&"main"));
    assert!(evidence.texts()[1].ends_with("Read-only file system") && !case.path("ro").exists());
}

#[test]
fn a_mount_that_turns_read_only_fails_writes_to_open_files() {
    let mut case = Case::new();
    let schedule = Schedule {
        when: Some(When::Line("^now$".into())),
        ..Schedule::default()
    };
    case.scheduled(
        Effect::ReadOnly {
            path: case.path("."),
        },
        schedule,
    );
    assert_eq!(
        case.sh("./do create f write 1 say now write 1").texts(),
        ["1", "now", "EROFS"]
    );
}
