//! Messages between nodes, which are empty files in one folder.
//!
//! The folder is always listed. To ask for a name that is not there yet would make NFS remember,
//! for up to a minute, that it is not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// How often the board is read.
pub const PERIOD: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Debug)]
pub enum Message {
    /// This rank's agent is ready to start it.
    Ready(u32),
    /// All agents were ready, so the run's time counts from now.
    Started,
    /// This late fault has begun.
    Begun(usize),
    /// This rank knows that this fault has begun.
    Heard(usize, u32),
    /// This fault has struck this rank.
    Struck(usize, u32),
    /// A rank is about to fail, and asks who is still there. Such calls are numbered from 0.
    Roll(usize),
    /// This rank's agent has answered the roll call of this number.
    Present(usize, u32),
    /// The time is up.
    Stop,
    /// This rank has ended, or was stopped for good.
    Done(u32),
}

impl Message {
    fn name(self) -> String {
        match self {
            Self::Ready(rank) => format!("ready.{rank}"),
            Self::Started => "started".into(),
            Self::Begun(fault) => format!("begun.{fault}"),
            Self::Heard(fault, rank) => format!("heard.{fault}.{rank}"),
            Self::Struck(fault, rank) => format!("struck.{fault}.{rank}"),
            Self::Roll(call) => format!("roll.{call}"),
            Self::Present(call, rank) => format!("present.{call}.{rank}"),
            Self::Stop => "stop".into(),
            Self::Done(rank) => format!("done.{rank}"),
        }
    }
}

pub struct Board(PathBuf);

pub struct Messages(HashSet<String>);

impl Board {
    pub fn open(shared: &Path) -> io::Result<Self> {
        let folder = shared.join("board");
        fs::create_dir_all(&folder)?;
        Ok(Self(folder))
    }

    pub fn post(&self, message: Message) -> io::Result<()> {
        fs::write(self.0.join(message.name()), "")
    }

    pub fn read(&self) -> io::Result<Messages> {
        let names =
            fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into()));
        names.collect::<io::Result<_>>().map(Messages)
    }

    /// Returns whether the condition came true in time.
    pub fn wait(
        &self,
        patience: Duration,
        mut condition: impl FnMut(&Messages) -> io::Result<bool>,
    ) -> io::Result<bool> {
        let began = Instant::now();
        while !condition(&self.read()?)? {
            if began.elapsed() > patience {
                return Ok(false);
            }
            thread::sleep(PERIOD);
        }
        Ok(true)
    }
}

impl Messages {
    pub fn has(&self, message: Message) -> bool {
        self.0.contains(&message.name())
    }

    /// Whether the run has started, and each rank has been struck by this fault or has ended.
    pub fn has_struck_all(&self, fault: usize) -> bool {
        let mut ranks = (0..).take_while(|&rank| self.has(Message::Ready(rank)));
        let is_struck = |rank| self.has(Message::Struck(fault, rank));
        self.has(Message::Started)
            && ranks.clone().any(is_struck)
            && ranks.all(|rank| is_struck(rank) || self.has(Message::Done(rank)))
    }

    pub fn roll_calls(&self) -> usize {
        (0..)
            .take_while(|&call| self.has(Message::Roll(call)))
            .count()
    }
}
