//! One job in a folder of its own, and ways to look at its evidence.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, process, thread};

use shakedown_evidence::{Evidence, Frame, Process};
use shakedown_faults::{Effect, Injection, Schedule};
use shakedown_supervisor::{Job, Streams, interrupt, run};
use tempfile::TempDir;

pub const SPECIMENS: &str = "harness/process/supervisor/tests/supervisor/specimens";
pub const MIB: u64 = 1 << 20;
const NOBODY: u32 = 65534;

pub struct Case {
    pub job: Job,
    /// The user that the job runs as, if it is not the test's own.
    user: Option<u32>,
    folder: TempDir,
}

/// Runs a test as the current user and, if that is root, as `nobody` too.
pub fn as_each_user(test: impl Fn(&mut Case)) {
    test(&mut Case::new());
    if is_root() {
        test(&mut Case::of(Some(NOBODY)));
    }
}

fn is_root() -> bool {
    // SAFETY: the call has no argument and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

impl Case {
    /// Its folder holds the specimen, as `./do`.
    pub fn new() -> Self {
        Self::of(None)
    }

    fn of(user: Option<u32>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for dir in [top.clone(), top.join("run"), top.join("scratch")] {
            fs::create_dir_all(&dir).unwrap();
            fs::set_permissions(dir, Permissions::from_mode(0o777)).unwrap();
        }
        let env = [
            ("PATH", testkit::path()),
            ("HOME", top.clone().into()),
            ("TMPDIR", top.clone().into()),
            ("OMPI_ALLOW_RUN_AS_ROOT", "1".into()),
            ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1".into()),
        ];
        let job = Job {
            env: env.map(|(name, value)| (name.into(), value)).into(),
            dir: top.join("run"),
            streams: Streams::Capture {
                stdout: top.join("stdout"),
            },
            timeout: Some(Duration::from_secs(120)),
            scratch: top.join("scratch"),
            ..Job::default()
        };
        let case = Self { job, user, folder };
        case.build("cc", "do.c", &["-g", "-pthread", "-ldl"]);
        case
    }

    pub fn is_root(&self) -> bool {
        self.user.is_none() && is_root()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.job.dir.join(relative)
    }

    /// Compiles a specimen into the folder.
    pub fn build(&self, compiler: &str, source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
        let built = testkit::compile(compiler, Path::new(SPECIMENS).join(source), flags);
        let copy = self.job.dir.join(built.file_name().unwrap());
        // Another process copies the file, since a fork on another thread must not inherit it open
        // for writing.
        testkit::succeed(Command::new("cp").arg(built).arg(&copy));
        copy
    }

    /// Runs a script that must succeed, as the case's user and without the supervisor.
    #[track_caller]
    pub fn bare(&self, script: &str) -> String {
        testkit::succeed(self.command("sh").args(["-ec", script]))
    }

    pub fn fault(&mut self, effect: Effect) -> &mut Self {
        self.scheduled(effect, Schedule::default())
    }

    /// Makes this the job's only fault.
    pub fn scheduled(&mut self, effect: Effect, schedule: Schedule) -> &mut Self {
        let effects = vec![effect];
        self.job.faults = vec![Injection { effects, schedule }];
        self
    }

    pub fn script(&mut self, script: &str) -> &mut Self {
        self.job.argv = ["sh", "-c", script].map(Into::into).into();
        self
    }

    /// Runs a script that the supervisor must be able to follow.
    #[track_caller]
    pub fn sh(&mut self, script: &str) -> Evidence {
        let evidence = self.script(script).run();
        assert_eq!(evidence.gaps, []);
        evidence
    }

    pub fn run(&self) -> Evidence {
        if self.user.is_none() {
            return run(&self.job).unwrap();
        }
        testkit::succeed(&mut self.harness());
        self.evidence().unwrap()
    }

    pub fn stdout(&self) -> String {
        fs::read_to_string(self.folder.path().join("stdout")).unwrap()
    }

    /// A process that runs the job, and takes `SIGVTALRM` as an interrupt.
    pub fn harness(&self) -> Command {
        let job = self.folder.path().join("job.json");
        fs::write(&job, serde_json::to_vec(&self.job).unwrap()).unwrap();
        fs::set_permissions(&job, Permissions::from_mode(0o644)).unwrap();
        // That link works even if the user cannot reach the file.
        let mut harness = self.command("/proc/self/exe");
        harness.env("HARNESS_FOLDER", self.folder.path());
        harness
    }

    /// The result that [`Self::harness`] wrote.
    pub fn evidence(&self) -> Result<Evidence, String> {
        serde_json::from_slice(&fs::read(self.folder.path().join("result.json")).unwrap()).unwrap()
    }

    /// The most memory that the harness had resident.
    pub fn harness_memory(&self) -> u64 {
        let status = fs::read_to_string(self.folder.path().join("status")).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
            << 10
    }

    fn command(&self, program: &str) -> Command {
        let mut command = testkit::command(program);
        command.current_dir(&self.job.dir);
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

/// Turns this binary into [`Case::harness`], before the test runner starts.
#[used]
#[unsafe(link_section = ".init_array")]
static BECOME_HARNESS: extern "C" fn() = {
    extern "C" fn on_signal(_: i32) {
        interrupt();
    }
    extern "C" fn become_harness() {
        let Some(folder) = env::var_os("HARNESS_FOLDER").map(PathBuf::from) else {
            return;
        };
        // SAFETY: the handler is async-signal-safe.
        unsafe { libc::signal(libc::SIGVTALRM, on_signal as *const () as usize) };
        let job = serde_json::from_slice(&fs::read(folder.join("job.json")).unwrap()).unwrap();
        let result = run(&job).map_err(|error| error.to_string());
        fs::write(
            folder.join("status"),
            fs::read("/proc/self/status").unwrap(),
        )
        .unwrap();
        fs::write(
            folder.join("result.json"),
            serde_json::to_vec(&result).unwrap(),
        )
        .unwrap();
        process::exit(0);
    }
    become_harness
};

pub trait Inspect {
    fn texts(&self) -> Vec<&str>;
    /// The only process of that name.
    fn named(&self, name: &str) -> &Process;
    /// The hits and notices of the first fault.
    fn met(&self) -> (u64, u64);
}

impl Inspect for Evidence {
    fn texts(&self) -> Vec<&str> {
        self.lines.iter().map(|line| line.text.as_str()).collect()
    }

    #[track_caller]
    fn named(&self, name: &str) -> &Process {
        let found: Vec<_> = self.processes.iter().filter(|it| it.name == name).collect();
        assert_eq!(found.len(), 1, "{name} in {self:#?}");
        found[0]
    }

    fn met(&self) -> (u64, u64) {
        (self.faults[0].hits, self.faults[0].notices)
    }
}

pub fn functions(backtrace: &[Frame]) -> Vec<&str> {
    backtrace
        .iter()
        .filter_map(|frame| frame.function.as_deref())
        .collect()
}

/// A process's state as `ps` shows it, or `None` if it is gone or only waits to be reaped.
pub fn state_of(pid: &str) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit(") ")
        .next()?
        .chars()
        .next()
        .filter(|state| !"ZX".contains(*state))
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
