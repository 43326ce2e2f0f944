//! Compiles CUDA C to PTX at run time, and finds the cause when that fails.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, fs};

use cudarc::nvrtc::{self, CompileError, CompileOptions};
use tempfile::TempPath;

use crate::output::{close, draft_in};
use crate::{Budget, Cannot, Cause, Error, Limit, Result, Size, library};

const WITHOUT_NVCC: &str =
    "or fill the cache on the login node first (--precompile), or pass --fallback nvrtc";

const SHORT_OF_MEMORY: &str =
    "ask for more memory, or fill the cache on the login node first (--precompile)";

/// About what nvcc takes for a small source.
const NVCC_MEMORY: u64 = 96 << 20;
/// Under a limit lower than this, memory is the likely cause of an unexplained failure.
const TIGHT_LIMIT: u64 = 256 << 20;
/// About what nvcc's temporary files take.
const NVCC_SCRATCH: u64 = 2 << 20;

/// A program's kernels.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The program's name, which is also its cache folder's.
    pub program: &'a str,
    /// CUDA C that includes no header, so that NVRTC can compile it too.
    pub code: &'a str,
    /// Options that both nvcc and NVRTC take.
    pub options: &'a [&'a str],
}

pub(crate) fn with_nvcc(source: &Source, capability: u32) -> Result<String> {
    // It counts against the job's limit, and going over would get the whole job killed.
    Budget::detect(1)
        .require("compiling the kernels with nvcc", NVCC_MEMORY)
        .map_err(|error| error.help(SHORT_OF_MEMORY))?;
    let input = scratch_file(".cu", source.code.as_bytes())?;
    let output = scratch_file(".ptx", io::empty())?;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-ptx", &format!("-arch=compute_{capability}")]);
    nvcc.args(source.options).arg(&input).arg("-o").arg(&output);
    let ran = run(nvcc);
    if matches!(ran, Err(NvccError::Failed { .. })) {
        // With no room for its files, nvcc blames the host compiler.
        scratch_file(".probe", io::repeat(b' ').take(NVCC_SCRATCH))?;
    }
    ran.cannot("compile the kernels")?;
    fs::read_to_string(&output).cannot(format_args!("read nvcc's output {}", output.display()))
}

/// A file in the folder where nvcc works too.
fn scratch_file(suffix: &str, mut contents: impl Read) -> Result<TempPath> {
    let dir = env::temp_dir();
    let written = draft_in(&dir, suffix, 0o600).and_then(|(mut file, path)| {
        io::copy(&mut contents, &mut file)?;
        close(file).map(|()| path)
    });
    written
        .cannot(format_args!("write nvcc's files in {}", dir.display()))
        .map_err(|error| error.help("set TMPDIR to a writable folder with free space"))
}

#[derive(Debug)]
enum NvccError {
    Start(io::Error),
    Failed { status: ExitStatus, log: String },
}

fn run(mut nvcc: Command) -> Result<(), NvccError> {
    // Not `output()`, which panics if a pipe cannot be read.
    nvcc.stdin(Stdio::null()).stdout(Stdio::null());
    nvcc.stderr(Stdio::piped()).env("LC_ALL", "C");
    let mut child = nvcc.spawn().map_err(NvccError::Start)?;
    let mut log = Vec::new();
    let read = child
        .stderr
        .take()
        .map(|mut pipe| pipe.read_to_end(&mut log));
    let status = child.wait().map_err(NvccError::Start)?;
    if status.success() {
        return Ok(());
    }
    read.transpose().map_err(NvccError::Start)?;
    let log = String::from_utf8_lossy(&log).into_owned();
    Err(NvccError::Failed { status, log })
}

impl Cause for NvccError {
    fn explain(&self) -> Error {
        match self {
            Self::Start(error) if error.kind() == io::ErrorKind::NotFound => Error::new(
                "nvcc was not found on PATH",
                format!("load the CUDA toolkit (module load cuda), {WITHOUT_NVCC}"),
            ),
            Self::Start(error) => Error::new(
                format!("nvcc could not be run: {}", error.explain().message),
                format!("check the CUDA toolkit on this node, {WITHOUT_NVCC}"),
            ),
            Self::Failed { status, log } => diagnose(*status, log, Budget::detect(1).tightest()),
        }
    }
}

/// "nvcc failed" sends people looking for nvcc, when the cause is usually something it needs.
fn diagnose(status: ExitStatus, log: &str, memory: Limit) -> Error {
    let line_with = |clues: &[&str]| {
        let has_clue = |line: &&str| clues.iter().any(|clue| line.to_lowercase().contains(clue));
        log.lines().find(has_clue).map(str::trim)
    };
    let out_of_memory = |certainty: &str, evidence: &str| {
        let (limit, source) = (Size(memory.bytes), memory.source);
        Error::new(
            format!(
                "nvcc {certainty} out of host memory, under a limit of {limit} ({source}): \
                 {evidence}"
            ),
            SHORT_OF_MEMORY,
        )
    };
    let ending = status.to_string();
    let complaint = line_with(&["error", "fatal"]).or(log.lines().next());
    let complaint = complaint.unwrap_or(&ending);

    if let Some(line) = line_with(&["no space left", "quota exceeded", "read-only file"]) {
        Error::new(
            format!("nvcc cannot write its temporary files: {line}"),
            "set TMPDIR to a writable folder with free space",
        )
    } else if let Some(line) = line_with(&["out of memory", "memory exhausted", "bad_alloc"]) {
        out_of_memory("ran", line)
    } else if memory.bytes < TIGHT_LIMIT || status.signal() == Some(libc::SIGKILL) {
        out_of_memory("probably ran", complaint)
    } else if line_with(&["host compiler", "cc1plus", "unsupported gnu version"]).is_some() {
        let line = line_with(&["no such file", "not found"]).unwrap_or(complaint);
        Error::new(
            format!("the host C++ compiler that nvcc needs is missing or unusable: {line}"),
            format!("load a g++ that this nvcc supports (module load gcc), {WITHOUT_NVCC}"),
        )
    } else {
        Error::new(
            format!("nvcc failed: {complaint}"),
            format!("check that this CUDA toolkit supports the GPU, {WITHOUT_NVCC}"),
        )
    }
}

pub(crate) fn with_nvrtc(source: &Source, capability: u32) -> Result<String> {
    load_nvrtc()?;
    let mut options: Vec<_> = source.options.iter().map(ToString::to_string).collect();
    options.push(format!("-arch=compute_{capability}"));
    let options = CompileOptions {
        options,
        ..CompileOptions::default()
    };
    let ptx = nvrtc::compile_ptx_with_opts(source.code, options);
    Ok(ptx.cannot("compile the kernels with NVRTC")?.to_src())
}

/// Toolkits often keep NVRTC off the loader's path, so look beside their `bin` too.
fn load_nvrtc() -> Result<()> {
    const NAME: &str = "libnvrtc.so.13";
    let Err(reason) = library::load(NAME) else {
        return Ok(());
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let beside_path = env::split_paths(&path).filter_map(|bin| bin.parent().map(Path::to_owned));
    let named = env::var_os("CUDA_HOME").map(PathBuf::from);
    let toolkits = named.into_iter().chain(beside_path);
    for lib in toolkits
        .filter(|toolkit| toolkit.is_absolute())
        .map(|toolkit| toolkit.join("lib64"))
    {
        // NVRTC asks for its builtins by name alone, which works once they are loaded.
        let builtins = |minor| library::load(lib.join(format!("libnvrtc-builtins.so.13.{minor}")));
        if library::load(lib.join(NAME)).is_ok() && (0..10).any(|minor| builtins(minor).is_ok()) {
            return Ok(());
        }
    }
    Err(Error::new(
        format!("cannot compile the kernels without nvcc or NVRTC: {reason}"),
        "load the CUDA toolkit (module load cuda), or set CUDA_HOME to it",
    ))
}

impl Cause for CompileError {
    fn explain(&self) -> Error {
        let reason = match self {
            Self::CompileError { log, .. } => log.to_string_lossy().trim().to_owned(),
            other => other.to_string(),
        };
        Error::new(reason, "check that this CUDA toolkit supports the GPU")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_of_nvcc_is_traced_to_its_cause() {
        let no_gcc = "gcc: No such file or directory\n\
                      nvcc fatal   : Failed to preprocess host compiler properties.";
        let cases = [
            (1 << 8, no_gcc, 4096),
            (1 << 8, "gcc: fatal error: cannot execute 'cc1plus'", 4096),
            (
                1 << 8,
                "cc1plus: out of memory allocating 65536 bytes",
                4096,
            ),
            (1 << 8, "Segmentation fault", 48),
            (libc::SIGKILL, "", 4096),
            (
                1 << 8,
                "fatal error: when writing output: No space left on device",
                48,
            ),
            (
                1 << 8,
                "nvcc fatal   : Unsupported gpu architecture 'compute_35'",
                4096,
            ),
        ];
        let errors = cases.map(|(status, log, mib): (i32, &str, u64)| {
            let limit = Limit {
                bytes: mib << 20,
                used: 0,
                source: "ulimit -d",
            };
            diagnose(ExitStatus::from_raw(status), log, limit).to_string()
        });
        insta::assert_snapshot!(errors.join("\n"));
    }
}
