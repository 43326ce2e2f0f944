//! Other people's text stays text, and the caller's variables stay out of the reports.

use std::fs;

use serde_json::json;

use super::{check, finish, on_github, read};
use crate::project::{Project, Ran};

const AWKWARD: [&str; 8] = [
    "::error::a",
    " ::stop-commands::b ##[error]c ##vso[task.complete] ##teamcity[buildStop]",
    "</pre></details></td><script>document.title='d'</script><img src=e onerror=alert(1)>",
    "",
    "[f](g) **h** `i` ``` | ![j](k) @l &amp; ]]> %0A",
    "\x1b]0;m\x07\x1b[2J\u{9b}2J\x7f n\r::warning::o",
    "\u{202e}p\u{2066}q\u{2028}\u{ffff}",
    "it's \"$(touch r)\" `touch r` $s \\ * ~ !!",
];

/// The lines that GitHub's runner would take for commands. No control character is left either.
#[track_caller]
fn commands_in(ran: &Ran) -> Vec<String> {
    let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    let log = colour
        .replace_all(&(ran.stdout.clone() + &ran.stderr), "")
        .into_owned();
    let is_obeyed = |c: char| c != '\n' && c.is_control() || "\u{202e}\u{2066}\u{2028}".contains(c);
    assert!(
        !log.contains(is_obeyed)
            && !["##[", "##vso[", "##teamcity["]
                .iter()
                .any(|it| log.contains(it)),
        "{log:?}"
    );
    let commands = log
        .lines()
        .filter(|line| line.trim_start().starts_with("::"));
    commands.map(String::from).collect()
}

fn awkward_project() -> Project {
    let project = Project::new();
    let text = AWKWARD.join("\n");
    let literal = text.replace('$', "$$");
    let scenario = json!({
        "name": literal,
        "about": literal,
        "command": format!("cat $SCENARIO_DIR/lines; exit 1\n{text}"),
        "under-test": "<img src=e>",
        "faults": [],
    });
    // YAML allows these only as escapes.
    let yaml = ['\x7f', '\u{9b}', '\u{2028}', '\u{ffff}']
        .iter()
        .fold(scenario.to_string(), |yaml, &c| {
            yaml.replace(c, &format!("\\u{:04x}", u32::from(c)))
        });
    project.write("s.yaml", &yaml);
    fs::write(
        project.path("lines"),
        [text.as_bytes(), b"\n\xff\xfe\n"].concat(),
    )
    .unwrap();
    project
}

#[test]
fn a_programs_output_stays_text_in_every_report() {
    let project = awkward_project();
    let mut command = on_github(
        &project,
        "run s.yaml --html r.html --junit r.xml --json r.json",
    );
    let ran = finish(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
    assert!(
        ran.stdout.contains(r"\u{1b}]0;m\u{7}"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    let commands = commands_in(&ran);
    assert!(commands.len() == 1 && commands[0].starts_with("::error title=control-failed"));
    check(&project, "text");

    for format in ["json", "junit", "html"] {
        let ran = project.run(&format!("run s.yaml --{format} -"));
        assert_eq!(commands_in(&ran), [""; 0], "{format}");
        if format == "json" {
            assert_eq!(ran.json()["scenarios"][0]["name"], AWKWARD.join("\n"));
        }
    }
}

#[test]
fn no_subcommand_prints_a_workflow_command() {
    let project = awkward_project();
    let text = AWKWARD.join("\n");
    let tail = text.replace('\n', " ");
    project
        .write(
            "::error::log",
            &format!("::error::CUDA error: out of memory {tail}"),
        )
        .write(
            "::error::job",
            &format!("#!/bin/sh\n#SBATCH --tiem={tail}\n"),
        )
        .write("::error::bad.yaml", &format!("command: x\n{text}: 1"));
    for arguments in [
        "run s.yaml --list",
        "run s.yaml --list --json",
        "explain ::error::log",
        "explain ::error::log --json -",
        "lint ::error::job",
        "lint ::error::job --json -",
        "check ::error::bad.yaml",
        "check ::error::bad.yaml --json -",
        "explain 'absent\n::error::x'",
        "run --fault 'no-gpu\n::error::x' -- true",
    ] {
        let ran = finish(
            project
                .command(arguments)
                .env_remove("NO_COLOR")
                .env("CLICOLOR_FORCE", "1"),
        );
        assert!(
            ran.stdout.contains("::error::") || ran.stderr.contains("::error::"),
            "{arguments}"
        );
        assert_eq!(commands_in(&ran), [""; 0], "{arguments}");
    }
}

#[test]
fn the_printed_replay_command_passes_the_same_arguments() {
    let project = Project::new();
    let script = format!(
        "printf '%s\\0' \"$@\" >{}",
        project.path("arguments").display()
    );
    let mut command = project.command("run --fault no-gpu --writable arguments -- sh -c");
    let ran = finish(command.args([&script, "sh"]).args(AWKWARD));
    let expected = AWKWARD.join("\0") + "\0";
    assert_eq!(read(&project, "arguments"), expected);
    fs::remove_file(project.path("arguments")).unwrap();

    let replay = ran
        .stdout
        .lines()
        .find_map(|line| line.split_once("replay │ "));
    let mut shell = testkit::command("bash");
    shell
        .args(["-c", replay.unwrap().1])
        .current_dir(project.path(""));
    assert_eq!(finish(&mut shell).code, ran.code);
    assert_eq!(read(&project, "arguments"), expected);
    assert!(!project.path("r").exists());
}

#[test]
fn no_report_holds_an_inherited_variable() {
    let project = Project::new();
    project.write(
        "s.yaml",
        "\
command: [$SCENARIO_DIR/prog, segv, $PLAIN]
env: {COPY: $PLAIN}
faults: [read-only-dir]
---
command: env | grep -e ^PLAIN -e ^OWN; echo \"bad key $DEPLOY_TOKEN\"; exit 1
env: {OWN: shown}
faults: []
",
    );
    let reports = "-v --json r.json --junit r.xml --html r.html";
    let mut all = String::new();
    for arguments in [
        format!("run s.yaml {reports}"),
        format!("audit {reports} --save saved -- ./prog segv"),
        "run s.yaml --list --json".into(),
    ] {
        let mut command = on_github(&project, &arguments);
        let ran = finish(
            command
                .env("PLAIN", "planted-1")
                .env("DEPLOY_TOKEN", "planted-2"),
        );
        all.extend([ran.stdout, ran.stderr]);
        all.extend(["r.json", "r.xml", "r.html", "summary.md"].map(|name| read(&project, name)));
    }
    let saved = fs::read_dir(project.path("saved")).unwrap();
    all.extend(saved.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()));
    assert_eq!(all.lines().find(|line| line.contains("planted")), None);
    for kept in [
        "OWN=shown",
        "PLAIN=…",
        "bad key $DEPLOY_TOKEN",
        "known: crash",
    ] {
        assert!(all.contains(kept), "{kept}");
    }
}
