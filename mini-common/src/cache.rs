//! Compiled kernels on disk.
//!
//! An entry is named by all that went into it, starts with a checksum, and appears by a rename.
//! So ranks that start together need no lock, which many cluster file systems would refuse, and
//! a warm cache needs no compiler and no write.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use crate::{AtomicFile, Cannot, Cause, Error, Fallback, Options, Result, Source, compiler, warn};

/// The PTX of `source`, from the cache if it is there.
pub(crate) fn ptx(options: &Options, source: &Source, capability: u32) -> Result<String> {
    let name = entry_name(source, capability);
    // Compiled at most once, even if the first folder fills up afterwards.
    let mut compiled = None;
    let mut serve_from = |dir: &Path| -> Result<Result<String>> {
        if let Some(ptx) = read(&dir.join(&name)) {
            return Ok(Ok(ptx));
        }
        let entry = fs::create_dir_all(dir).and_then(|()| AtomicFile::create(&dir.join(&name)));
        let stored = match entry {
            Ok(entry) => {
                let ptx = match &compiled {
                    Some(ptx) => ptx,
                    None => compiled.insert(compile(options, source, capability)?),
                };
                write(entry, ptx).map(|()| ptx.clone())
            }
            Err(error) => Err(error),
        };
        let stored = stored.cannot(format_args!("write the kernel cache {}", dir.display()));
        Ok(stored.map_err(|error| error.help(UNWRITABLE)))
    };

    // The outer error is the compiler's, which another folder would not cure.
    let served = match folder(options, source.program) {
        Ok(dir) => serve_from(&dir)?,
        Err(error) => Err(error),
    };
    match served {
        Err(error) if options.fallback.contains(&Fallback::TempCache) => {
            let dir = temporary_folder(source.program)?;
            warn(format_args!("{}; using {}", error.message, dir.display()));
            serve_from(&dir)?
        }
        served => served,
    }
}

const UNWRITABLE: &str = "pass --cache-dir with a writable folder, or fill the cache on the \
                          login node first (--precompile), or pass --fallback temp-cache";

fn compile(options: &Options, source: &Source, capability: u32) -> Result<String> {
    match compiler::with_nvcc(source, capability) {
        Err(error) if options.fallback.contains(&Fallback::Nvrtc) => {
            warn(format_args!("{}; using NVRTC", error.message));
            compiler::with_nvrtc(source, capability)
        }
        compiled => compiled,
    }
}

fn entry_name(source: &Source, capability: u32) -> String {
    let inputs = [&[source.code], source.options].concat().join("\0");
    let key = xxh3_128(inputs.as_bytes());
    format!("compute_{capability}-{key:032x}.ptx")
}

fn header(ptx: &str) -> String {
    format!("// checksum {:032x}", xxh3_128(ptx.as_bytes()))
}

/// An entry that cannot be read is a miss: writing it again will show what is wrong.
fn read(path: &Path) -> Option<String> {
    let entry = fs::read(path).ok()?;
    let parts = str::from_utf8(&entry)
        .ok()
        .and_then(|text| text.split_once('\n'));
    let intact = parts.filter(|(first, ptx)| *first == header(ptx));
    if intact.is_none() {
        warn(format_args!(
            "rebuilding the damaged cache entry {}",
            path.display()
        ));
    }
    intact.map(|(_, ptx)| ptx.to_owned())
}

fn write(mut entry: AtomicFile, ptx: &str) -> io::Result<()> {
    write!(entry, "{}\n{ptx}", header(ptx))?;
    entry.commit()
}

fn folder(options: &Options, program: &str) -> Result<PathBuf> {
    if let Some(dir) = &options.cache_dir {
        return Ok(dir.clone());
    }
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let caches = named
        .filter(|dir| dir.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")));
    let caches = caches
        .ok_or(UnknownUser(user()))
        .cannot("find the kernel cache")?;
    Ok(caches.join(program))
}

#[derive(Debug)]
struct UnknownUser(u32);

impl Cause for UnknownUser {
    fn explain(&self) -> Error {
        let reason = format!(
            "HOME is not set, and user {} has no passwd entry here",
            self.0
        );
        Error::new(reason, "set HOME, or pass --cache-dir")
    }
}

/// Others can write to `/tmp`, and a cache holds code, so the folder must be ours alone.
fn temporary_folder(program: &str) -> Result<PathBuf> {
    let dir = env::temp_dir().join(format!("{program}-{}", user()));
    let claim = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
        let found = fs::symlink_metadata(&dir)?;
        if found.is_dir() && found.uid() == user() && found.mode() & 0o022 == 0 {
            Ok(())
        } else {
            Err(io::Error::other("other users can write to it"))
        }
    };
    claim()
        .cannot(format_args!("use the temporary cache {}", dir.display()))
        .map_err(|error| error.help("set TMPDIR to a writable folder, or pass --cache-dir"))?;
    Ok(dir)
}

fn user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_with_no_home_is_told_why() {
        insta::assert_snapshot!(UnknownUser(1000).explain());
    }

    #[test]
    fn the_name_depends_on_the_code_the_options_and_the_architecture() {
        let name = |code, options, capability| {
            let source = Source {
                program: "p",
                code,
                options,
            };
            entry_name(&source, capability)
        };
        let names = std::collections::HashSet::from([
            name("a", &[], 90),
            name("b", &[], 90),
            name("a", &["-DX"], 90),
            name("a-DX", &[], 90),
            name("a", &[], 80),
        ]);
        assert_eq!(names.len(), 5);
    }
}
