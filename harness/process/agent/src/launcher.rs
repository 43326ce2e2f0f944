//! The launcher's process. It is not traced, so that the agents below it can trace.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use shakedown_evidence::End;
use shakedown_supervisor::{Job, StreamFiles};

use crate::board::PERIOD;

/// How much of the end of standard error is kept.
const STDERR_BYTES: usize = 256 << 10;

/// How long the launcher gets to cancel its step.
const TIME_TO_CANCEL: Duration = Duration::from_secs(20);

/// A running launcher, whose step is cancelled when this is dropped.
pub struct Launcher {
    child: Child,
    /// Standard output and error, while they are open.
    pipes: [Option<PipeReader>; 2],
    /// Without these, the output goes on to the harness's own streams.
    files: Option<StreamFiles>,
    stderr: Vec<u8>,
}

impl Launcher {
    pub fn start(argv: &[OsString], job: &Job, files: Option<StreamFiles>) -> io::Result<Self> {
        let (out, err) = (io::pipe()?, io::pipe()?);
        let mut command = Command::new(&argv[0]);
        command
            .args(&argv[1..])
            .env_clear()
            .envs(&job.env)
            .current_dir(&job.dir);
        // The launcher gets a process group of its own, since `srun` would take the terminal's
        // Ctrl-C for a question.
        command
            .stdin(Stdio::null())
            .stdout(out.1)
            .stderr(err.1)
            .process_group(0);
        // SAFETY: this is one system call, which is async-signal-safe.
        unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGTERM)?)) };
        let pipes = [Some(out.0), Some(err.0)];
        Ok(Self {
            child: command.spawn()?,
            pipes,
            files,
            stderr: Vec::new(),
        })
    }

    /// Takes in output for one period. Returns how the launcher ended, once it has.
    pub fn watch(&mut self) -> io::Result<Option<End>> {
        let status = self.child.try_wait()?;
        let until = Instant::now() + PERIOD;
        let mut buffer = vec![0; 64 << 10];
        loop {
            let left = until.saturating_duration_since(Instant::now());
            let read = self.read(
                if status.is_some() {
                    Duration::ZERO
                } else {
                    left
                },
                &mut buffer,
            )?;
            if !read || (left.is_zero() && status.is_none()) {
                break;
            }
        }
        let signalled = status
            .and_then(|status| status.signal())
            .map(End::Signalled);
        Ok(signalled.or(status.and_then(|status| status.code()).map(End::Exited)))
    }

    /// Returns whether there was anything to read.
    fn read(&mut self, patience: Duration, buffer: &mut [u8]) -> io::Result<bool> {
        let open = self
            .pipes
            .iter()
            .enumerate()
            .filter_map(|(index, pipe)| Some((index, pipe.as_ref()?)));
        let (indices, mut watched): (Vec<_>, Vec<_>) = open
            .map(|(index, pipe)| (index, PollFd::new(pipe.as_fd(), PollFlags::POLLIN)))
            .unzip();
        match poll(
            &mut watched,
            PollTimeout::try_from(patience).unwrap_or(PollTimeout::ZERO),
        ) {
            Ok(_) | Err(nix::Error::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready = indices
            .into_iter()
            .zip(&watched)
            .filter(|(_, pipe)| pipe.any() == Some(true));
        let ready: Vec<_> = ready.map(|(index, _)| index).collect();
        for &index in &ready {
            let length = self.pipes[index]
                .as_mut()
                .map_or(Ok(0), |pipe| pipe.read(buffer))?;
            if length == 0 {
                self.pipes[index] = None;
            }
            let bytes = &buffer[..length];
            match (&mut self.files, index) {
                (Some(files), _) => files.append(index, bytes)?,
                (None, 0) => io::stdout().write_all(bytes).and(io::stdout().flush())?,
                (None, _) => io::stderr().write_all(bytes)?,
            }
            if index == 1 {
                self.stderr.extend(bytes);
                self.stderr
                    .drain(..self.stderr.len().saturating_sub(STDERR_BYTES));
            }
        }
        Ok(!ready.is_empty())
    }

    /// Call this only while [`Self::watch`] finds it running, when the id is still its own.
    pub fn signal(&self, signal: i32) {
        let _ = kill(
            Pid::from_raw(self.child.id() as i32),
            Signal::try_from(signal).ok(),
        );
    }

    /// Has the launcher end its step, and waits for that.
    pub fn cancel(&mut self) -> End {
        let pid = Pid::from_raw(self.child.id() as i32);
        if let Ok(None) = self.child.try_wait() {
            // It is our child and has not been reaped, so the id is still its own.
            let _ = kill(pid, Signal::SIGTERM);
            let deadline = Instant::now() + TIME_TO_CANCEL;
            while Instant::now() < deadline {
                match self.watch() {
                    Ok(Some(end)) => return end,
                    Ok(None) => {}
                    Err(_) => thread::sleep(PERIOD),
                }
            }
            if let Ok(None) = self.child.try_wait() {
                let _ = killpg(pid, Signal::SIGKILL);
                let _ = self.child.wait();
            }
        }
        End::Signalled(Signal::SIGKILL as i32)
    }

    pub fn streams_truncated(&self) -> bool {
        self.files.as_ref().is_some_and(StreamFiles::are_truncated)
    }

    pub fn stderr(&self) -> Vec<String> {
        String::from_utf8_lossy(&self.stderr)
            .lines()
            .map(String::from)
            .collect()
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.cancel();
    }
}
