//! What the first release's users stored still opens. The fixtures must never be made anew.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::project::Project;

fn fixture(name: &str) -> PathBuf {
    testkit::root()
        .join("harness/shakedown/tests/cli")
        .join(name)
}

#[test]
fn every_scenario_of_the_first_release_opens() {
    let project = Project::new();
    let mut tar = testkit::command("tar");
    tar.arg("-xf")
        .arg(fixture("first-release-scenarios.tar.gz"));
    testkit::succeed(tar.current_dir(project.path(".")));
    let ran = project.run(
        "run --list --json - --set CUDA_HOME=/cuda --set PYTHON=python \
         scenarios scenarios/incidents scenarios/upstream tests/scenarios",
    );
    assert_eq!((ran.code, &*ran.stderr), (Some(0), ""));
    assert_eq!(ran.json()["scenarios"].as_array().unwrap().len(), 362);
}

#[test]
fn a_report_has_every_field_that_the_first_releases_had() {
    let old = fs::read(fixture("reports/first-release/run.json")).unwrap();
    let old: Value = serde_json::from_slice(&old).unwrap();
    let command = "run --json - --fault read-only-dir -- true";
    assert_holds(&Project::new().run(command).json(), &old, "the report");
}

fn assert_holds(new: &Value, old: &Value, name: &str) {
    match old {
        Value::Object(fields) => {
            for (name, old) in fields {
                assert_holds(new.get(name).expect(name), old, name);
            }
        }
        Value::Array(items) => {
            assert_eq!(new.as_array().map(Vec::len), Some(items.len()), "{name}");
            let pairs = items.iter().enumerate();
            pairs.for_each(|(index, old)| assert_holds(&new[index], old, name));
        }
        _ if name == "seconds" => assert!(new.is_number()),
        // The sentences for people may be reworded.
        _ if ["advice", "reason"].contains(&name) => assert!(new.is_string()),
        _ => assert_eq!(new, old, "{name}"),
    }
}
