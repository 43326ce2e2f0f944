//! Holds our runtimes to NVIDIA's, in all that those do without a GPU.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use crate::{HERE, our_runtime, run_with, their_runtime};

/// These return no status, or belong to the export tables.
const NOT_COMPARED: [&str; 4] = [
    "cudaCreateChannelDesc",
    "cudaGetErrorName",
    "cudaGetErrorString",
    "cudaGetExportTable",
];

fn symbols(library: &Path) -> BTreeSet<String> {
    let mut nm = testkit::command("nm");
    let table = testkit::succeed(nm.args(["-D", "--defined-only"]).arg(library));
    let versioned = table.split_whitespace().filter(|word| word.contains("@@"));
    versioned.map(Into::into).collect()
}

/// Returns NVIDIA's answers, which ours must repeat line by line.
#[track_caller]
fn compare(major: u32, driver: &Path, questions: &[&str]) -> String {
    let program = testkit::compile("cc", format!("{HERE}/unstarted.c"), &["-ldl"]);
    let [ours, theirs] = [our_runtime(major), their_runtime(major)].map(|runtime| {
        let mut command = Command::new(&program);
        command.arg(runtime).args(questions);
        run_with(command.env("CUDA_VISIBLE_DEVICES", ""), Some(driver)).0
    });
    let differences = ours.lines().zip(theirs.lines()).filter(|(a, b)| a != b);
    assert_eq!(Vec::from_iter(differences), [], "version {major}");
    assert_eq!(ours.lines().count(), theirs.lines().count());
    theirs
}

#[test]
fn every_symbol_is_exported_with_its_version() {
    for major in [12, 13] {
        let (ours, theirs) = (symbols(&our_runtime(major)), symbols(&their_runtime(major)));
        assert!(theirs.len() > 400);
        assert_eq!(theirs.difference(&ours).next(), None);
    }
}

#[test]
fn every_call_fails_alike_without_a_driver_or_a_device() {
    let no_device = testkit::virtual_gpu().join("libcuda.so.1");
    for major in [12, 13] {
        let symbols = symbols(&their_runtime(major));
        let calls = symbols.iter().filter_map(|it| it.split('@').next());
        let calls = calls.filter(|it| it.starts_with("cuda") && !NOT_COMPARED.contains(it));
        let calls = Vec::from_iter(calls);
        // The loader stops at a file that is no library, even where a real driver is installed.
        for (driver, code) in [(Path::new("/dev/null"), 35), (&no_device, 100)] {
            let answers = compare(major, driver, &calls);
            let count = format!("cudaGetDeviceCount gives {code}, leaves {code} {code} {code}\n");
            assert!(answers.contains(&count), "{answers}");
        }
    }
}

#[test]
fn every_code_has_the_same_name_and_text() {
    for major in [12, 13] {
        let answers = compare(major, Path::new("/dev/null"), &["codes"]);
        assert!(answers.contains("\n2 cudaErrorMemoryAllocation: out of memory\n"));
    }
}
