//! What a command finds when it starts under `exec`, and the help of each subcommand.

use std::fs;
use std::process::Stdio;

use crate::project::Project;

#[test]
fn exec_serves_the_whole_driver_library() {
    let project = Project::new();
    let copy = r#"exec -- sh -c 'cp "${LIBRARY_PATH%%:*}/libcuda.so" copy'"#;
    assert_eq!(project.run(copy).code, Some(0));
    let built = fs::read(testkit::libraries().join("libshakedown_cuda.so")).unwrap();
    assert!(fs::read(project.path("copy")).unwrap() == built);
}

#[test]
fn exec_can_make_up_a_file_and_leaves_none() {
    let project = Project::new();
    let read = "cat /sys/fs/cgroup/$(cut -d: -f3 /proc/self/cgroup)/../memory.max";
    let ran = project.run(&format!(
        "exec --fault 'host-memory: {{limit: 1G}}' -- sh -c '{read}'"
    ));
    assert_eq!(ran.stdout, "1073741824\n");
    assert_eq!(project.leftovers(), 0);
}

#[test]
fn exec_does_not_wait_for_a_child_that_it_inherited() {
    // `cat` ends only when the test closes its input.
    let script = r#"exec 3<&0; cat <&3 & exec "$0" exec --gpu virtual -- sh -c 'exit 7'"#;
    let mut shell = testkit::command("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_shakedown")])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let _input = shell.stdin.take();
    assert_eq!(shell.wait().unwrap().code(), Some(7));
}

#[test]
fn each_subcommands_help_begins_as_the_overview_describes_it() {
    let project = Project::new();
    let overview = project.run("--help").stdout;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1);
    let listed: Vec<_> = listed
        .map_while(|line| line.trim().split_once(' '))
        .collect();
    assert!(listed.len() > 10);
    for (name, about) in listed.into_iter().filter(|(name, _)| *name != "help") {
        let help = project.run(&format!("{name} -h")).stdout;
        assert_eq!(help.lines().next(), Some(about.trim()));
    }
}
