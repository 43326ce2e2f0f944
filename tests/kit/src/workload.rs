//! A workload on the virtual GPU, in a folder of its own.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub struct Workload {
    dir: TempDir,
    driver: PathBuf,
}

impl Workload {
    /// Builds the workloads, which are then on `PATH`.
    #[track_caller]
    pub fn new(package: &str) -> Self {
        assert!(crate::programs().join(package).exists(), "no {package}");
        let workload = Self {
            dir: tempfile::tempdir().expect("TMPDIR is writable"),
            driver: crate::virtual_gpu(),
        };
        // So that no test depends on whether another has filled the cache.
        crate::succeed(workload.command(package).args(["--precompile", "86"]));
        workload
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.dir.path().join(name), text).expect("TMPDIR is writable");
    }

    /// A command in the folder. All tests share one kernel cache, which spares them nvcc.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = crate::command(program);
        command.current_dir(&self.dir);
        command.env("LD_LIBRARY_PATH", &self.driver);
        command.env("XDG_CACHE_HOME", crate::target_dir().join("kernels"));
        command.env("VGPU_CAPABILITY", "8.6");
        command.env_remove("CUDA_VISIBLE_DEVICES");
        command
    }

    /// Runs a shell script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn succeed(&self, script: &str) -> String {
        crate::succeed(self.command("sh").args(["-c", script]))
    }

    /// Runs a shell script that must exit with 1, and returns its standard error.
    /// The memory that is left differs between runs, so it is masked.
    #[track_caller]
    pub fn fail(&self, script: &str) -> String {
        let output = self.command("sh").args(["-c", script]).output();
        let output = output.expect("sh is installed");
        assert_eq!(output.status.code(), Some(1), "{script}: {output:?}");
        let error = String::from_utf8_lossy(&output.stderr);
        let masked = error
            .split_once(" is left of ")
            .and_then(|(before, after)| {
                Some(format!(
                    "{}, and [SIZE] is left of {after}",
                    before.rsplit_once(", and ")?.0
                ))
            });
        masked.unwrap_or_else(|| error.into_owned())
    }

    /// A closed pipe is no error for `--help`, and a full disk is one.
    #[track_caller]
    pub fn check_help(&self, program: &str) {
        let (_, closed) = std::io::pipe().expect("a pipe can be made");
        let output = self.command(program).arg("--help").stdout(closed).output();
        let output = output.expect("the workload is built");
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
        let error = self.fail(&format!("{program} --help > /dev/full"));
        assert!(error.contains("no space left"), "{error}");
    }

    /// Each script with its error, for a snapshot.
    #[track_caller]
    pub fn transcript(&self, scripts: &[&str]) -> String {
        let entries = scripts
            .iter()
            .map(|script| format!("$ {script}\n{}", self.fail(script)));
        entries.collect::<Vec<_>>().join("\n")
    }
}
