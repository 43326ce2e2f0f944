//! A full disk and a small `/dev/shm`, by every route.

use std::path::Path;
use std::process;

use shakedown_faults::{Effect, Schedule, When};

use crate::case::{Case, Inspect, as_each_user, functions};

const SIZE: u64 = 256 << 10;

/// What a disk and a tmpfs do alike. `F` stands for a file, and the sizes are in KiB.
const ON_ANY: [&str; 15] = [
    "open F map 1024 truncate 1024 store 4 truncate 64 free",
    "open F write 200 write 200 write 4",
    "open F allocate 260 allocate 256 write 256 write 4",
    "open F submit 0 200 submit 200 200 submit 256 4 submit 0 4",
    "open F write 256 punch 64 free write 100",
    "open F truncate 1024 map 1024 store 4 free",
    "open F truncate 1024 map 1024 store 32 free write 4",
    "open F write 200 truncate 1024 map 1024 store 4 store 4",
    "open F allocate 256 map 256 store 4",
    "open F truncate 1024 map 1024 fork store 4",
    "open F truncate 256 map 256 threads free",
    "open F truncate 1024 map 128 store 4 remap 1024 store 4",
    "open F truncate 1024 map-closed 1024 protect store 4",
    "open F truncate 1024 map 1024 read-in 128 free read-in 1024",
    "open F truncate 200 map 200 close store 4 open F free unmap free",
];

const ON_A_TMPFS: [&str; 4] = [
    "open F truncate 1024 map-read 1024 load 4",
    "open F total truncate 1024 map 1024 load 4",
    "open F write 1 open F write 1 free",
    "open F write 1 write 300 write 1",
];

fn full_disk(case: &mut Case, free: u64) -> &mut Case {
    case.build("cc", "room.c", &["-g", "-pthread"]);
    let (path, errno) = (case.path("."), libc::ENOSPC);
    case.fault(Effect::LimitSpace { path, free, errno })
}

fn assert_as_on_a_real_tmpfs(case: &mut Case, folder: &Path, scripts: &[&str]) {
    let file = folder.join(format!("room-{}", process::id()));
    for script in scripts {
        let script = format!("./room {}", script.replace('F', file.to_str().unwrap()));
        let mut real = testkit::command("sh");
        real.args(["-c", &script]).current_dir(&case.job.dir);
        let real = testkit::succeed(&mut testkit::with_tmpfs(&real, &[(folder, "size=256k")]));
        let is_refused = real.contains("ENOSPC") || real.contains("SIGBUS");
        let hits = case.sh(&script).met().0;
        assert_eq!(case.stdout(), real, "{script}");
        assert!(hits > 0 || !is_refused, "{script}");
    }
}

testkit::tests_in_namespaces!(
    a_full_disk_gives_the_results_of_a_real_one,
    a_small_shm_gives_the_results_of_a_real_one,
);

fn a_full_disk_gives_the_results_of_a_real_one() {
    as_each_user(|case| {
        case.bare("mkdir -m 777 disk");
        let folder = case.path("disk");
        assert_as_on_a_real_tmpfs(full_disk(case, SIZE), &folder, &ON_ANY);
    });
}

fn a_small_shm_gives_the_results_of_a_real_one() {
    let mut case = Case::new();
    case.build("cc", "room.c", &["-g", "-pthread"]);
    case.fault(Effect::SmallShm { size: SIZE });
    let scripts = [&ON_ANY[..], &ON_A_TMPFS].concat();
    assert_as_on_a_real_tmpfs(&mut case, Path::new("/dev/shm"), &scripts);
}

#[test]
fn what_a_tmpfs_cannot_show_meets_a_full_disk_too() {
    let mut case = Case::new();
    for (actions, results) in [
        ("open f direct write 16 write 16", "8192 ENOSPC"),
        ("open f direct submit 0 16 submit 8 8", "8192 ENOSPC"),
        ("open f zero 16", "ENOSPC"),
        (
            "mkdir a open f write 16 mkdir b mkdir a",
            "0 10000 ENOSPC EEXIST",
        ),
        ("open f truncate 64 map 64 load 4", "0 touched"),
    ] {
        let evidence = full_disk(&mut case, 10_000).sh(&format!("./room {actions}"));
        assert_eq!(evidence.texts().join(" "), results, "{actions}");
    }
}

#[test]
fn a_large_mapping_is_refused_at_the_first_page_without_room() {
    let evidence =
        full_disk(&mut Case::new(), 20 << 20).sh("./room open f truncate 40960 map 40960 store 4");
    assert_eq!(evidence.texts(), ["0", "SIGBUS@20480"]);
    let hit = evidence.faults[0].first_hit.as_ref().unwrap();
    assert_eq!(functions(&hit.backtrace)[..2], ["touch", "main"]);
}

#[test]
fn a_disk_that_fills_late_refuses_the_holes_of_an_earlier_mapping() {
    let mut case = Case::new();
    full_disk(&mut case, 0).job.faults[0].schedule = Schedule {
        when: Some(When::Line("^touched$".into())),
        ..Schedule::default()
    };
    let evidence = case.sh("./room open f truncate 64 map 64 store 8 store 8 store 4");
    assert_eq!(evidence.texts(), ["0", "touched", "touched", "SIGBUS@4"]);
}

#[test]
fn a_rehearsal_counts_the_mapped_pages_that_are_touched() {
    let mut case = Case::new();
    case.build("cc", "room.c", &["-g", "-pthread"]);
    case.fault(Effect::SmallShm { size: SIZE }).job.rehearsal = true;
    let file = format!("/dev/shm/rehearsed-{}", process::id());
    for (stride, is_hit) in [(4, true), (512, false)] {
        let evidence = case.sh(&format!(
            "./room open {file} truncate 1024 map 1024 store {stride}"
        ));
        assert_eq!(evidence.texts(), ["0", "touched"]);
        assert_eq!(evidence.met().0 > 0, is_hit);
    }
}

#[test]
fn a_route_that_cannot_be_followed_is_a_gap() {
    let mut case = Case::new();
    for (script, words) in [
        ("./do io_uring", "io_uring"),
        (
            "./room open f truncate 8 map 8 store 4 truncate 0 truncate 8",
            "holes again",
        ),
    ] {
        let evidence = full_disk(&mut case, SIZE).script(script).run();
        let [gap] = &evidence.gaps[..] else {
            panic!("{script}: {:?}", evidence.gaps);
        };
        assert!(gap.what.contains(words) && !gap.tolerable);
    }
}
