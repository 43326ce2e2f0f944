//! The cubins of `ptxas`, which are also those of nvcc.
//!
//! The trailer is written by the tool's own process, so it meets the same faults as the cubin.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use shakedown_cuda::cubin;

use crate::wrapped;

unsafe extern "C" {
    fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn(c_int, *const *const c_char) = on_load;

struct Compilation {
    /// They are read at the start, since the output may replace an input.
    sources: Vec<Vec<u8>>,
    output: PathBuf,
}

extern "C" fn on_load(count: c_int, arguments: *const *const c_char) {
    if wrapped::exists() {
        return;
    }
    // SAFETY: glibc passes the arguments of `main`.
    let argument = |at| unsafe { CStr::from_ptr(*arguments.add(at)) }.to_bytes();
    let mut compilation = Compilation {
        sources: Vec::new(),
        output: "elf.o".into(),
    };
    compilation.read(
        (1..count as usize).map(argument).map(Vec::from).collect(),
        0,
    );
    // SAFETY: a preloaded library is never unloaded.
    unsafe { on_exit(finish, Box::into_raw(Box::new(compilation)).cast()) };
}

extern "C" fn finish(status: c_int, compilation: *mut c_void) {
    // SAFETY: it is the box that `on_load` gave up.
    let compilation = unsafe { Box::from_raw(compilation.cast::<Compilation>()) };
    if status == 0
        && let Err(error) = compilation.append_trailer()
    {
        let output = compilation.output.display();
        let _ = writeln!(
            io::stderr(),
            "ptxas fatal   : Could not write {output}: {error}"
        );
        // SAFETY: it only ends the process, with the status of the tool's own errors.
        unsafe { libc::_exit(255) }
    }
}

impl Compilation {
    /// `depth` counts the files of options that led here, as one may name itself.
    fn read(&mut self, words: Vec<Vec<u8>>, depth: u32) {
        const MAX_DEPTH: u32 = 15;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut halves = word.splitn(2, |&byte| byte == b'=');
            let name = halves.next().unwrap_or_default();
            let mut value = || {
                halves
                    .next()
                    .map(Vec::from)
                    .or_else(|| words.next())
                    .unwrap_or_default()
            };
            match name {
                b"-o" | b"--output-file" => self.output = path(&value()).into(),
                b"-ias" | b"--input-as-string" => self.sources.push(value()),
                b"-optf" | b"--options-file" if depth < MAX_DEPTH => {
                    for file in value().split(|&byte| byte == b',') {
                        let words =
                            contents(path(file)).and_then(|text| shlex::bytes::split(&text));
                        self.read(words.unwrap_or_default(), depth + 1);
                    }
                }
                // Another option's value may happen to be the name of a file.
                _ => self
                    .sources
                    .extend(contents(path(&word)).filter(|text| is_ptx(text))),
            }
        }
    }

    fn append_trailer(&self) -> io::Result<()> {
        match contents(&self.output).and_then(|cubin| cubin::trailer(&cubin, &self.sources)) {
            Some(trailer) => OpenOptions::new()
                .append(true)
                .open(&self.output)?
                .write_all(&trailer),
            None => Ok(()),
        }
    }
}

fn path(word: &[u8]) -> &Path {
    OsStr::from_bytes(word).as_ref()
}

/// What is read from a pipe would be lost to the tool.
fn contents(file: &Path) -> Option<Vec<u8>> {
    file.is_file().then(|| fs::read(file).ok())?
}

fn is_ptx(text: &[u8]) -> bool {
    !text.starts_with(&cubin::MAGIC) && text.windows(8).any(|word| word == b".version")
}
