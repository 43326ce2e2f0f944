//! Gives the user's passwd entry the run's home. Java and OpenSSH look there, and not at `HOME`.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::unistd::{User, getuid};
use shakedown_tracer::{Sysno, Trap, sys};

use crate::Job;
use crate::calls::{Call, Operation, Target, traps_for};
use crate::overlay::Layer;
use crate::run_state::RunState;

const PASSWD: &str = "/etc/passwd";
const SOURCES: &str = "/etc/nsswitch.conf";

pub fn traps(job: &Job) -> Vec<Trap> {
    let mut traps = traps_for(|it| it == Operation::Open);
    traps.push(Trap::always(Sysno::connect));
    job.home.as_ref().map_or(Vec::new(), |_| traps)
}

/// The cache daemon would answer with the real entry, so it must seem to be absent.
pub fn asks_the_daemon(call: &Call<'_>, job: &Job) -> bool {
    let is_nscd = |path: PathBuf| path.ends_with("nscd/socket");
    job.home.is_some() && call.number == Sysno::connect && call.socket_path().is_some_and(is_nscd)
}

/// The file that stands in for the one that the call reads, if that is one of our two.
pub fn stand_in(call: &Call<'_>, run: &mut RunState<'_>) -> Option<PathBuf> {
    let home = run.job.home.as_ref()?;
    let reads = match call.operation()? {
        Operation::Open => call.open_flags() & (libc::O_ACCMODE | libc::O_TRUNC) == 0,
        // `cp` checks that it has opened the file that it looked at.
        _ => sys::Stat::of(call).is_some(),
    };
    let path = reads.then(|| call.written_path()?.to_str())??;
    let is_real = |it: &Target| it.is_file() && it.layer != Layer::Copy;
    ([PASSWD, SOURCES].contains(&path) && call.target().is_some_and(is_real)).then_some(())?;
    let name = path.trim_start_matches('/');
    match run.job.scratch.join(name) {
        made if made.exists() => Some(made),
        _ if path == PASSWD => run.make_file(name, entries(home)?),
        _ => run.make_file(name, sources()),
    }
}

/// The user's entry may come from a directory service, and so is added if the file lacks it.
fn entries(home: &Path) -> Option<Vec<u8>> {
    let user = User::from_uid(getuid()).ok()??;
    let (uid, gid) = (user.uid.to_string(), user.gid.to_string());
    let fields = [
        user.name.as_bytes(),
        b"x",
        uid.as_bytes(),
        gid.as_bytes(),
        user.gecos.as_bytes(),
        home.as_os_str().as_bytes(),
        user.shell.as_os_str().as_bytes(),
    ];
    let mut entries = fields.join(&b':');
    entries.push(b'\n');
    let (real, own) = (fs::read(PASSWD).ok()?, format!("{}:", user.name));
    let others = real.split_inclusive(|&byte| byte == b'\n');
    entries.extend(
        others
            .filter(|it| !it.starts_with(own.as_bytes()))
            .flatten(),
    );
    Some(entries)
}

/// The file must be asked before any other source.
fn sources() -> String {
    let real = fs::read_to_string(SOURCES).unwrap_or_default();
    let lines = real
        .lines()
        .map(|line| match line.trim_start().strip_prefix("passwd:") {
            Some(rest) if !rest.trim_start().starts_with("files") => {
                format!("passwd: files {rest}\n")
            }
            _ => format!("{line}\n"),
        });
    lines.collect()
}
