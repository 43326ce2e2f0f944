//! The flags that every workload takes, and the frame of its `main`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::{Result, Source, cache, guard, say};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "GPU options")]
#[group(id = "gpu-options")]
pub struct Options {
    /// Which of the visible GPUs to use [default: one for each rank on the node]
    #[arg(long, value_name = "ORDINAL")]
    pub device: Option<u16>,

    /// Where compiled kernels are kept [default: the program's folder in ~/.cache]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,

    /// Only fill the kernel cache, for a compute capability such as 90; needs no GPU
    #[arg(long, value_name = "CAPABILITY")]
    pub precompile: Option<u32>,

    /// Work around these problems, with a warning, instead of stopping
    #[arg(long, value_delimiter = ',', conflicts_with = "unguarded")]
    pub fallback: Vec<Fallback>,

    /// Read progress from managed memory while kernels run
    #[arg(long)]
    pub managed: bool,

    /// Give up on a GPU that has not answered for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub gpu_timeout: u32,

    /// Drop every check, and fail as a careless program does
    #[arg(long)]
    pub unguarded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Fallback {
    /// Keep kernels under $TMPDIR when the cache cannot be written
    TempCache,
    /// Compile with the NVRTC library when nvcc is missing or fails
    Nvrtc,
}

impl Options {
    /// Sets the process up. Call it first, unless [`run`](Self::run) does.
    pub fn apply(&self) {
        guard::set(!self.unguarded);
        if !self.unguarded {
            // SAFETY: no handler is installed. A write past `ulimit -f` now fails with EFBIG,
            // which can be explained, instead of dumping core.
            unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
        }
    }

    /// Does what `--precompile` asks.
    pub fn fill_cache(&self, source: &Source, capability: u32) -> Result<()> {
        cache::ptx(self, source, capability)?;
        say!("the kernels for compute capability {capability} are in the cache")
    }

    /// The `main` of a program without ranks: runs `work`, and reports its error.
    pub fn run(&self, source: &Source, work: impl FnOnce() -> Result<ExitCode>) -> ExitCode {
        self.apply();
        let result = match self.precompile {
            Some(capability) => self
                .fill_cache(source, capability)
                .map(|()| ExitCode::SUCCESS),
            None => work(),
        };
        result.unwrap_or_else(|error| error.report())
    }
}
