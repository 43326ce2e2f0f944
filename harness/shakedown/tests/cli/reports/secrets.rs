//! No secret is shown or stored, and what names its variable still works.

use std::fs;

use super::{finish, on_github, read};
use crate::project::{Project, Ran};

/// It checks its secrets, and then spills them. It ignores a failed write, and gives a wrong sum.
const JOB: &str = r#"#!/bin/sh
[ "$1 $SMTP_PASS $2" = "--token=hf_9planted7x planted 'pass' db://me:planted\$pw@host" ] || exit 9
[ "$DATA_KEY" = planted-key ] || exit 8
env true --password=planted-by-the-script
echo "as $1 with $SMTP_PASS and $DATA_KEY" >&2
printf '%s\n' "$@" > "note-${1#*=}"
printf '\001%s' "$1" > binary
sum=0
echo 7 > ~/sum && read -r sum < ~/sum
echo "at $2 by $1 the sum is $sum"
"#;
const FLAGS: &str = r#"--env "SMTP_PASS=planted 'pass'" --set DATA_KEY=planted-key"#;
const COMMAND: &str = "-- ./job.sh --token=hf_9planted7x 'db://me:planted$pw@host'";
const REPORTS: &str = "-v --json r.json --junit r.xml --html r.html --record record";

/// The caller has the first. A report names the others for the user to set.
const VARIABLES: [(&str, &str); 4] = [
    ("HF_TOKEN", "hf_9planted7x"),
    ("SMTP_PASS", "planted 'pass'"),
    ("DATA_KEY", "planted-key"),
    ("URL_PASSWORD", "planted$pw"),
];

fn project() -> Project {
    let project = Project::new();
    project.write("job.sh", JOB);
    testkit::succeed(
        testkit::command("chmod")
            .arg("+x")
            .arg(project.path("job.sh")),
    );
    project
}

/// Runs with the first so many variables, and checks all that was shown or stored.
#[track_caller]
fn run(project: &Project, arguments: &str, variables: usize) -> Ran {
    let ran = finish(on_github(project, arguments).envs(VARIABLES[..variables].to_vec()));
    let mut all = format!("{}{}", ran.stdout, ran.stderr);
    let saved = fs::read_dir(project.path("saved")).into_iter().flatten();
    let reports = ["r.json", "r.xml", "r.html", "record", "summary.md"].map(|it| project.path(it));
    for file in saved.map(|file| file.unwrap().path()).chain(reports) {
        all += &fs::read_to_string(file).unwrap_or_default();
    }
    assert_eq!(
        all.lines().find(|line| line.contains("plant")),
        None,
        "{arguments}"
    );
    ran
}

fn first_result(project: &Project) -> serde_json::Value {
    let mut json: serde_json::Value = serde_json::from_str(&read(project, "r.json")).unwrap();
    json["scenarios"][0].take()
}

#[test]
fn reports_and_records_hold_none_and_the_replay_works() {
    let project = project();
    let ran = run(
        &project,
        &format!("run {REPORTS} --fault read-only-dir {FLAGS} {COMMAND}"),
        1,
    );
    let result = first_result(&project);
    assert_eq!(result["outcome"], "wrong-result", "{}", ran.stdout);
    assert!(
        ran.stdout
            .contains("as --token=$HF_TOKEN with $SMTP_PASS and $DATA_KEY"),
        "{}",
        ran.stdout
    );
    assert!(read(&project, "record").contains(r"\u0001--token=*************"));

    run(&project, "judge record --json r.json", 0);
    for field in ["outcome", "reason", "replay", "output"] {
        assert_eq!(first_result(&project)[field], result[field]);
    }

    let mut shell = testkit::command("sh");
    shell.args(["-c", result["replay"].as_str().unwrap()]);
    let replayed = finish(shell.current_dir(project.path("")).envs(VARIABLES));
    assert!(
        replayed.stdout.contains("wrong-result"),
        "{}",
        replayed.stdout
    );
}

#[test]
fn saved_scenarios_hold_none_and_work() {
    let project = project();
    run(
        &project,
        &format!("audit {REPORTS} --save saved {FLAGS} {COMMAND}"),
        1,
    );
    let ran = run(&project, &format!("init saved/first.yaml {COMMAND}"), 3);
    assert!(
        ran.stdout.contains(r#"--token="$HF_TOKEN""#),
        "{}",
        ran.stdout
    );
    let first = read(&project, "saved/first.yaml");
    assert!(
        first.contains("--token=${HF_TOKEN}") && first.contains("result:"),
        "{first}"
    );

    run(&project, "run saved/first.yaml --json r.json", 4);
    assert_eq!(first_result(&project)["outcome"], "wrong-result");
    fs::remove_file(project.path("saved/first.yaml")).unwrap();
    let ran = run(&project, "run saved", 4);
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    let ran = run(&project, "run saved", 0);
    assert!(
        ran.code == Some(2) && ran.stderr.contains("is not set"),
        "{}",
        ran.stderr
    );
}

#[test]
fn no_other_command_shows_one() {
    let project = project();
    project
        .write(
            "s.yaml",
            "{command: [prog, --api-key=planted-1], faults: []}",
        )
        .write(
            "log",
            "CUDA error: out of memory at https://me:planted@host hf_9planted7x\n",
        )
        .write("batch", "#!/bin/sh\n#SBATCH --exprot=MY_TOKEN=planted-2\n");
    for (arguments, shown) in [
        (
            &*format!("run --list --json - --fault no-gpu {COMMAND}"),
            "$HF_TOKEN",
        ),
        (
            &format!("run --list --fault no-gpu {COMMAND}"),
            "$URL_PASSWORD",
        ),
        ("run s.yaml --list --json -", "--api-key=$API_KEY"),
        ("run --fault '{hf_9planted7x' -- true", "$HF_TOKEN"),
        (
            "exec --json - --fault read-only-dir -- sh -c 'exec 2>&-; : > ~/$HF_TOKEN'",
            "/$HF_TOKEN",
        ),
        ("explain log", "me:$URL_PASSWORD@host $HF_TOKEN"),
        ("explain log --json -", "$HF_TOKEN"),
        ("lint batch", "$MY_TOKEN"),
    ] {
        let ran = run(&project, arguments, 1);
        let all = ran.stdout + &ran.stderr;
        assert!(all.contains(shown), "{arguments}: {all}");
    }
}

#[test]
fn a_check_for_a_secret_sees_the_real_output() {
    let project = project();
    for (absent, is_faithful) in [("$HF_TOKEN", true), ("hf_9", false)] {
        let expect = format!("{{outcome: not-triggered, absent: {absent}}}");
        project.write(
            "s.yaml",
            &format!("command: echo $HF_TOKEN\nfaults: []\nexpect: {expect}"),
        );
        let ran = run(&project, "run s.yaml --record record", 1);
        assert_eq!(ran.code, Some(1));
        assert_eq!(ran.stderr.contains("depends on a secret"), !is_faithful);
        assert_eq!(project.run("judge record").code == Some(1), is_faithful);
    }
}

#[test]
fn a_secret_in_a_scenarios_env_is_masked() {
    let project = Project::new();
    let scenario = "env: {API_KEY: planted-in-env}\ncommand: true > ~/x || { echo with $API_KEY; exit 1; }\nfaults: [read-only-dir]\n";
    let ran = project
        .write("s.yaml", scenario)
        .run("run -v s.yaml --json r.json --record record");
    assert!(ran.stdout.contains("│ with $API_KEY"), "{}", ran.stdout);
    let stored = ["r.json", "record"].map(|name| fs::read_to_string(project.path(name)).unwrap());
    assert!(!(ran.stdout + &stored.concat()).contains("planted"));
}
