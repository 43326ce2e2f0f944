//! A user's folder, with a small C program in it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// `./prog HABIT` is `tests/scenarios/outcomes/cache.c`.
    pub fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        let program = testkit::compile("cc", "tests/scenarios/outcomes/cache.c", &["-g"]);
        std::os::unix::fs::symlink(program, project.path("prog")).unwrap();
        ["tmp", "home"]
            .iter()
            .for_each(|dir| fs::create_dir(project.path(dir)).unwrap());
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    /// The arguments are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = testkit::command(env!("CARGO_BIN_EXE_shakedown"));
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.0.path());
        command
            .env("TMPDIR", self.path("tmp"))
            .env("HOME", self.path("home"));
        command.env("SHAKEDOWN_GPU", "virtual").env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The exit code and the result of one command under a read-only home.
    pub fn judge(&self, arguments: &str) -> (i32, Value) {
        let ran = self.run(&format!("run --json - --fault read-only-dir {arguments}"));
        (ran.code.unwrap(), ran.json()["scenarios"][0].take())
    }

    pub fn leftovers(&self) -> usize {
        fs::read_dir(self.path("tmp")).unwrap().count()
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}
