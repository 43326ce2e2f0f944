//! The folder in which the manual's examples run: a copy of `project/`, with `./solver` built.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

pub struct Sandbox(TempDir);

pub struct Ran {
    pub succeeded: bool,
    /// Both streams, as a terminal would show them.
    pub output: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        let (cuda, driver) = (testkit::cuda_home(), testkit::virtual_gpu());
        let include = format!("-I{}/include", cuda.display());
        let libraries = format!("-L{}", driver.display());
        let flags = ["-g", &include, &libraries, "-lcuda"];
        let solver = testkit::compile("cc", "tests/user/project/solver.c", &flags);
        let project = testkit::root().join("tests/user/project/.");
        let mut copy = testkit::command("cp");
        testkit::succeed(copy.arg("-r").args([&project, &solver, sandbox.path()]));
        fs::create_dir(sandbox.path().join(".home")).unwrap();
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Runs a script on what seems to be a machine with a GPU.
    pub fn run(&self, script: &str) -> Ran {
        let mut bash = testkit::command("bash");
        let script = format!("exec 2>&1\n[ ! -e ~/.variables ] || . ~/.variables\n{script}");
        bash.args(["-eo", "pipefail", "-c", &script])
            .current_dir(self.path())
            .env("HOME", self.path().join(".home"))
            .env("CHECKOUT", testkit::root())
            .env("PROGRAMS", testkit::programs())
            .env("CUDA_HOME", testkit::cuda_home())
            .env("LD_LIBRARY_PATH", testkit::virtual_gpu())
            .env("XDG_CACHE_HOME", testkit::target_dir().join("kernels"))
            .env("SHAKEDOWN_GPU", "virtual")
            .env("NO_COLOR", "1")
            .env("OMPI_ALLOW_RUN_AS_ROOT", "1")
            .env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
            .env("OMPI_MCA_rmaps_base_oversubscribe", "1")
            .env_remove("CUDA_VISIBLE_DEVICES")
            .env_remove("RUST_BACKTRACE");
        let output = bash.output().unwrap();
        Ran {
            succeeded: output.status.success(),
            output: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }

    /// Runs a script whose exported variables the later ones see.
    pub fn prepare(&self, script: &str) -> Result<(), String> {
        self.succeed(&format!("{script}\nexport -p >~/.variables"))
    }

    pub fn succeed(&self, script: &str) -> Result<(), String> {
        match self.run(script) {
            ran if ran.succeeded => Ok(()),
            ran => Err(format!("this failed:\n{script}\n{}", ran.output)),
        }
    }
}
