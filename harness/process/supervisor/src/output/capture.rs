//! The pipes of a captured run. They are pipes, and not files, as under a batch system's
//! launcher: no fault reaches them, and reopening `/dev/stdout` cannot empty them.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::Path;

use super::StreamFiles;
use crate::Error;

/// The tree's ends. Dropping them tells the [`Drain`] that the tree is gone.
pub struct Pipes {
    input: File,
    stdout: PipeWriter,
    stderr: PipeWriter,
    _running: PipeWriter,
}

pub struct Drain<'a> {
    path: &'a Path,
    files: StreamFiles,
    /// The pipes for standard output and standard error, and one that closes when the tree is gone.
    pipes: [PipeReader; 3],
}

pub fn capture(path: &Path) -> Result<(Pipes, Drain<'_>), Error> {
    let files = StreamFiles::create(path)?;
    let (out, err, running) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let ends = Pipes {
        input: File::open("/dev/null")?,
        stdout: out.1,
        stderr: err.1,
        _running: running.1,
    };
    let pipes = [out.0, err.0, running.0];
    Ok((ends, Drain { path, files, pipes }))
}

impl Pipes {
    pub fn descriptors(&self) -> [BorrowedFd<'_>; 3] {
        [self.input.as_fd(), self.stdout.as_fd(), self.stderr.as_fd()]
    }
}

impl Drain<'_> {
    /// Empties the pipes until the tree is gone, and returns whether the output was cut.
    /// After a failed write it goes on emptying them, so that the run can end.
    pub fn run(mut self) -> Result<bool, Error> {
        let mut watched = self.pipes.each_ref().map(|pipe| libc::pollfd {
            fd: pipe.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        });
        let mut buffer = vec![0; 64 << 10];
        let mut stored = Ok(());
        loop {
            // SAFETY: the pointer is to that many live entries.
            if unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, -1) } < 0 {
                match io::Error::last_os_error() {
                    error if error.kind() == io::ErrorKind::Interrupted => continue,
                    error => return Err(error.into()),
                }
            }
            let [stdout, stderr, _] = watched.map(|pipe| pipe.revents & libc::POLLIN != 0);
            for (stream, _) in [(0, stdout), (1, stderr)].into_iter().filter(|it| it.1) {
                let read = self.pipes[stream].read(&mut buffer)?;
                stored = stored.and_then(|()| self.files.append(stream, &buffer[..read]));
            }
            if !stdout && !stderr && watched[2].revents != 0 {
                stored.map_err(Error::writing(self.path))?;
                return Ok(self.files.are_truncated());
            }
            for stream in &mut watched[..2] {
                // A pipe that is closed and empty would end every later `poll` at once.
                if stream.revents == libc::POLLHUP {
                    stream.fd = -1;
                }
            }
        }
    }
}
