//! A folder in which a test runs a script, and the launchers that the script can use.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launchers");

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a script, which must succeed, and returns its output. In the script, `judge FILE
    /// ARGUMENTS…` saves the report of a `shakedown run`, whatever its verdict.
    pub fn run(&self, script: &str) -> String {
        self.finish(testkit::command("bash"), script)
    }

    pub fn run_beside_slurm(&self, script: &str) -> String {
        let mut cluster = testkit::command(testkit::root().join("scripts/private-slurm"));
        cluster.arg("bash");
        self.finish(cluster, script)
    }

    fn finish(&self, mut bash: Command, script: &str) -> String {
        let own = Path::new(env!("CARGO_BIN_EXE_shakedown")).parent().unwrap();
        let judge = r#"judge() { shakedown run --json "$@" >&2 || test -s "$1"; }"#;
        bash.args(["-euc", &format!("PATH=$OWN:$PATH; {judge}\n{script}")]);
        bash.current_dir(self.0.path())
            .env("OWN", own)
            .env("FILES", FILES);
        bash.env("TMPDIR", self.path("tmp"))
            .env("SHAKEDOWN_GPU", "virtual");
        testkit::succeed(&mut bash)
    }

    pub fn json(&self, file: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap()
    }

    /// Checks the outcome of the first scenario in a report, and returns its result.
    #[track_caller]
    pub fn expect(&self, file: &str, outcome: &str) -> Value {
        let result = self.json(file)["scenarios"][0].take();
        assert_eq!(result["outcome"], outcome, "{file}: {result:#}");
        result
    }
}

/// The folder into which `scripts/setup --tests` put a launcher.
pub fn installed(name: &str) -> String {
    let folder = testkit::root().join(".toolchain/launchers").join(name);
    assert!(
        folder.exists(),
        "{name} is missing: run scripts/setup --tests with micromamba or conda on PATH"
    );
    folder.display().to_string()
}

/// An MPI's launcher, and a specimen that is built for it. With `None` it is the default MPI.
pub fn mpi(name: Option<&str>, specimen: &str) -> [String; 2] {
    let source = format!("{FILES}/{specimen}");
    let (launcher, program) = match name.map(installed) {
        None => ("mpiexec".into(), testkit::compile("mpicc", source, &[])),
        // The `mpicc` there asks for a compiler of conda's.
        Some(home) => {
            let flags = [
                format!("-I{home}/include"),
                format!("-L{home}/lib"),
                format!("-Wl,-rpath,{home}/lib"),
            ];
            let flags = [
                &flags[0],
                &flags[1],
                &flags[2],
                "-Wl,--allow-shlib-undefined",
                "-lmpi",
            ];
            (
                format!("{home}/bin/mpiexec"),
                testkit::compile("cc", source, &flags),
            )
        }
    };
    [launcher, program.display().to_string()]
}
