//! What the reports look like.

use crate::project::Project;

const SCENARIOS: &str = "\
name: careful
command: [$SCENARIO_DIR/prog, clear]
faults: [read-only-dir, missing-nvcc]
---
name: careless
command: [$SCENARIO_DIR/prog, segv]
faults: [read-only-dir]
---
name: elsewhere
command: [prog]
faults: [no-gpu]
requires: {gpu: real}
";

/// Leaves out what differs between runs and machines.
fn steady(text: &str) -> String {
    let filters = [
        (r"/[^\s:]*/run[[:alnum:]]{8}/", "/RUN/"),
        (r"/[^\s:\x22]*/cache\.c", "cache.c"),
        (r"\d+\.\d+ s", "T s"),
        (r#"("seconds": |time=")[\d.e-]+"#, "${1}0"),
        (r"(?m)^.*#\d+ (__libc|_start|\?).*\n", ""),
    ];
    filters
        .iter()
        .fold(text.into(), |text: String, (from, to)| {
            regex::Regex::new(from)
                .unwrap()
                .replace_all(&text, *to)
                .into()
        })
}

#[test]
fn terminal_json_and_junit() {
    let project = Project::new();
    let ran = project
        .write("s.yaml", SCENARIOS)
        .run("run s.yaml -j1 --json out/r.json --junit r.xml");
    insta::assert_snapshot!("terminal", steady(&ran.stdout));

    let read = |name| std::fs::read_to_string(project.path(name)).unwrap();
    insta::assert_snapshot!("junit", steady(&read("r.xml")));
    let mut json: serde_json::Value = serde_json::from_str(&read("out/r.json")).unwrap();
    for scenario in json["scenarios"].as_array_mut().unwrap() {
        // How deep libc's frames go, and at which offsets, depends on the machine.
        scenario["backtrace"].as_array_mut().unwrap().truncate(1);
        scenario["backtrace"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|frame| frame["offset"] = 0.into());
        if let Some(frames) = scenario.pointer_mut("/faults/0/first_hit/backtrace") {
            frames.as_array_mut().unwrap().clear();
        }
    }
    insta::assert_snapshot!("json", steady(&format!("{json:#}")));
}

#[test]
fn the_replay_command_gives_the_same_result() {
    let project = Project::new();
    project.write("it's.yaml", SCENARIOS);
    for arguments in [
        r#""it's.yaml" --name careless"#,
        "--fault 'read-only-dir: {path: ~}' --exit-ok 3,4 -- sh -c './prog segv; exit 0'",
    ] {
        let first = project.run(&format!("run --json - {arguments}")).json();
        let replay = first["scenarios"][0]["replay"].as_str().unwrap();
        let again = project
            .run(&replay.replacen("shakedown run", "run --json -", 1))
            .json();
        assert_eq!(again["scenarios"].as_array().unwrap().len(), 1, "{replay}");
        assert_eq!(again["scenarios"][0]["outcome"], "crash", "{replay}");
    }
}

#[test]
fn a_programs_output_stays_text() {
    let project = Project::new();
    project.write(
        "s.yaml",
        r"{command: 'printf ''::error::<b>\033]0;x\007\377##[a]\n''; exit 1', faults: []}",
    );
    let ran = project
        .command("run s.yaml --junit r.xml")
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap();
    let shown = String::from_utf8(ran.stdout).unwrap();
    assert!(
        shown.contains(r"::error::<b>\u{1b}]0;x\u{7}") && !shown.contains("##["),
        "{shown}"
    );
    assert!(
        !shown
            .lines()
            .any(|line| line.trim_start().starts_with("::"))
    );
    let xml = std::fs::read_to_string(project.path("r.xml")).unwrap();
    assert!(xml.contains("&lt;b&gt;") && !xml.contains('\x1b'));
}
