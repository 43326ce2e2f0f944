//! A task that a daemon starts is traced by an agent, or else its run is no pass.

use std::fs;

use crate::folder::Folder;

/// The traced script meets the fault and recovers, so only its task can keep a run from passing.
const RECOVERS: &str = "mkdir ~/.cache 2>/dev/null";

/// Runs a script beside the daemon, whose client is on `PATH` under several names.
fn beside_the_daemon(script: &str) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("script"), script).unwrap();
    let python = testkit::python().display().to_string();
    folder.run(&format!(
        r#"mkdir bin
        for name in flux ibrun mpiexec submit; do
            {{ echo '#!{python}'; cat "$FILES/daemon.py"; }} >bin/$name && chmod +x bin/$name
        done
        export -f judge
        PATH=$PWD/bin:$PATH {python} "$FILES/daemon.py" --serve bash -eu script"#
    ));
    folder
}

#[track_caller]
fn expect_unsupported(folder: &Folder, file: &str, words: &str) {
    let result = folder.expect(file, "unsupported");
    assert!(
        result["reason"].as_str().unwrap().contains(words),
        "{result:#}"
    );
}

#[test]
fn a_launcher_that_is_known_to_use_a_daemon_gets_agents() {
    let folder = beside_the_daemon(
        "judge out.json --ranks 2 --launcher flux --fault 'read-only-dir: {rank: 1}' -- sh -c 'echo >~/note'",
    );
    let result = folder.json("out.json")["scenarios"][0].take();
    assert_eq!(result["faults"][0]["first_hit"]["rank"], 1, "{result:#}");
}

#[test]
fn a_launcher_below_which_no_rank_starts_is_unsupported() {
    let folder = beside_the_daemon(&format!(
        r#"export FORGETFUL=1
        for name in 'flux run' ibrun mpiexec; do
            judge "${{name% *}}.json" --fault read-only-dir -- sh -c "{RECOVERS}; $name -n 2 true"
        done
        judge own.json --fault read-only-dir --ranks 2 --launcher submit -- true
        shakedown exec --fault read-only-dir --ranks 2 -- true 2>exec.txt || echo $? >>exec.txt"#
    ));
    expect_unsupported(&folder, "flux.json", "`launcher: flux`");
    expect_unsupported(&folder, "ibrun.json", "`launcher: ibrun`");
    expect_unsupported(
        &folder,
        "mpiexec.json",
        "mpiexec succeeded, but started only 0",
    );
    expect_unsupported(&folder, "own.json", "0 of 2 ranks");
    let said = fs::read_to_string(folder.path("exec.txt")).unwrap();
    assert!(
        said.contains("0 of 2 ranks") && said.ends_with("125\n"),
        "{said}"
    );
}

#[test]
fn a_task_of_a_launcher_that_nobody_knows_is_noticed_however_short() {
    let folder = beside_the_daemon(&format!(
        "judge one.json --fault read-only-dir -- sh -c '{RECOVERS}; submit -n 1 true'
        judge none.json --fault read-only-dir -- sh -c '{RECOVERS}; submit -n 0 true'"
    ));
    expect_unsupported(&folder, "one.json", "a daemon started a task");
    folder.expect("none.json", "recovered");
}

#[test]
fn to_ask_a_launcher_for_its_version_starts_no_task() {
    let folder = Folder::new();
    folder.run(&format!(
        "judge out.json --fault read-only-dir -- sh -c '{RECOVERS}; mpiexec --version'"
    ));
    folder.expect("out.json", "recovered");
}
