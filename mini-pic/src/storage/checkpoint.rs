//! Checkpoints. Apart from the fields and particles, the file's numbers have 64 bits:
//!
//! 1. `mini-pic`, the format's version, the header's length and its checksum.
//! 2. The header: the step, the initial energy, the number of ranks, each rank's number of
//!    particles, and the set-up's flags as text.
//! 3. For each rank: a checksum, the fields and the particles.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec};
use mini_common::{Budget, Error, Result};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::shared_file::{Locking, SharedFile, Writer};
use super::{Disk, Gathered};
use crate::device::{Loose, Snapshot};
use crate::setup::Setup;
use crate::world::World;

const MAGIC: u64 = u64::from_le_bytes(*b"mini-pic");
const VERSION: u64 = 1;
const WORD: u64 = 8;
/// Where the header's contents start, after its length and checksum.
const HEADER: u64 = 4 * WORD;
const LONGEST_HEADER: u64 = 16 << 20;

/// How far a run has come.
#[derive(Clone, Copy)]
pub struct Milestone {
    pub step: u64,
    pub initial_energy: f64,
}

pub struct Checkpoint<'a>(SharedFile<'a>);

impl<'a> Checkpoint<'a> {
    pub fn new(disk: &'a Disk, world: &'a World, path: &Path) -> Self {
        Self(SharedFile {
            disk,
            world,
            what: "checkpoint",
            path: path.to_owned(),
            locking: Locking::Off,
        })
    }

    pub fn name(&self) -> impl Display {
        self.0.path.display()
    }

    pub fn probe(&self) -> Result<()> {
        self.0.probe()
    }

    pub fn write(&self, milestone: Milestone, state: &Arc<Gathered>) -> Result<()> {
        let (aggregates, state) = (!state.snapshots.is_empty(), state.clone());
        let part = move |writer: &mut Writer| {
            let Gathered {
                setup,
                counts,
                snapshots,
            } = &*state;
            let run = [
                milestone.step,
                milestone.initial_energy.to_bits(),
                counts.len() as u64,
            ];
            let header = [
                cast_slice(&run),
                cast_slice(counts),
                setup.to_string().as_bytes(),
            ]
            .concat();
            let (first, length) = (snapshots[0].0, header.len() as u64);
            if first == 0 {
                writer.append(cast_slice(&[MAGIC, VERSION, length, xxh3_64(&header)]))?;
                writer.append(&header)?;
            }
            writer.write_at(offset(setup, length, &counts[..first]), &[])?;
            for (_, snapshot) in snapshots {
                writer.append(&checksum(snapshot).to_le_bytes())?;
                writer.append(cast_slice(&snapshot.fields))?;
                writer.append(cast_slice(&snapshot.particles))?;
            }
            Ok(())
        };
        self.0.write(aggregates.then_some(part))
    }

    /// Reads this rank's part.
    pub fn read(&self, setup: &Setup) -> Result<(Milestone, Snapshot)> {
        let path = self.0.path.clone();
        let (size, file) = self.load(move || {
            let file = File::open(path)?;
            Ok((file.metadata()?.len(), Arc::new(file)))
        })?;
        let header = self.read_header(&file, size)?;
        let words: Vec<u64> = pod_collect_to_vec(&header);
        let [step, energy, ranks, ref rest @ ..] = words[..] else {
            return Err(self.damaged("its header is too short"));
        };
        let counts = rest.get(..ranks as usize).unwrap_or_default();
        let flags = header
            .get((3 + counts.len()) * WORD as usize..)
            .unwrap_or_default();
        if flags != setup.to_string().as_bytes() || counts.len() != setup.rank_count() {
            let flags = String::from_utf8_lossy(flags);
            return Err(self.refusal(
                format!("it is from a run with {flags}, and this one has {setup}"),
                "pass the same flags, and start as many ranks",
            ));
        }
        let length = header.len() as u64;
        if counts.iter().any(|&count| count > u32::MAX.into()) {
            return Err(self.damaged("its header counts too many particles"));
        }
        let expected = offset(setup, length, counts);
        if size != expected {
            return Err(self.damaged(format!("it has {size} bytes instead of {expected}")));
        }
        let rank = self.0.world.rank;
        let start = offset(setup, length, &counts[..rank]);
        let snapshot = self.read_snapshot(file, start, setup, counts[rank])?;
        Ok((
            Milestone {
                step,
                initial_energy: f64::from_bits(energy),
            },
            snapshot,
        ))
    }

    fn read_header(&self, file: &Arc<File>, size: u64) -> Result<Vec<u8>> {
        let read = |start: u64, length: u64| {
            if start + length > size {
                return Err(self.damaged(format!("it ends after {size} bytes")));
            }
            let (file, mut bytes) = (file.clone(), vec![0; length as usize]);
            self.load(move || file.read_exact_at(&mut bytes, start).map(|()| bytes))
        };
        let [magic, version, length, sum]: [u64; 4] =
            bytemuck::pod_read_unaligned(&read(0, HEADER)?);
        if magic != MAGIC {
            return Err(self.refusal("it is not a mini-pic checkpoint", "check the path"));
        }
        if version != VERSION {
            return Err(self.refusal(
                format!("its format has version {version}, and this mini-pic reads {VERSION}"),
                "restart with the mini-pic that wrote it",
            ));
        }
        let header = read(HEADER, length.min(LONGEST_HEADER))?;
        if xxh3_64(&header) != sum {
            return Err(self.damaged("its header has a wrong checksum"));
        }
        Ok(header)
    }

    fn read_snapshot(
        &self,
        file: Arc<File>,
        start: u64,
        setup: &Setup,
        count: u64,
    ) -> Result<Snapshot> {
        let domain = setup.domain(self.0.world.rank);
        Budget::detect(1).require("the checkpoint", Snapshot::bytes(&domain, count))?;
        let mut snapshot = Snapshot::blank("the checkpoint", &domain, count)?;
        let (sum, snapshot) = self.load(move || {
            let (mut sum, mut position) = ([0; WORD as usize], start);
            let Snapshot { fields, particles } = &mut snapshot;
            for part in [
                &mut sum[..],
                cast_slice_mut(fields),
                cast_slice_mut(particles),
            ] {
                file.read_exact_at(part, position)?;
                position += part.len() as u64;
            }
            Ok((u64::from_le_bytes(sum), snapshot))
        })?;
        if checksum(&snapshot) != sum {
            return Err(self.damaged("its data has a wrong checksum"));
        }
        // The kernels rely on this to stay within their arrays.
        let inside = |p: &Loose| {
            (0..2).all(|axis| domain.spans(axis, p) && (0.0..1.0).contains(&p.offset[axis]))
        };
        if !snapshot.particles.iter().all(inside) {
            return Err(self.damaged("a particle lies outside its domain"));
        }
        Ok(snapshot)
    }

    fn load<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.0
            .disk
            .run(format_args!("read the checkpoint {}", self.name()), work)
    }

    fn damaged(&self, how: impl Display) -> Error {
        self.refusal(
            format!("the checkpoint is damaged: {how}"),
            "restore it from a backup, or delete it and drop --restart to start again",
        )
    }

    pub fn refusal(&self, reason: impl Display, help: &str) -> Error {
        Error::new(
            format!("cannot restart from {}: {reason}", self.name()),
            help,
        )
    }
}

/// Where the snapshots of the first ranks end, which have `counts` particles.
fn offset(setup: &Setup, header: u64, counts: &[u64]) -> u64 {
    let size = |(rank, &count)| WORD + Snapshot::bytes(&setup.domain(rank), count);
    HEADER + header + counts.iter().enumerate().map(size).sum::<u64>()
}

fn checksum(snapshot: &Snapshot) -> u64 {
    xxh3_64_with_seed(
        cast_slice(&snapshot.particles),
        xxh3_64(cast_slice(&snapshot.fields)),
    )
}
