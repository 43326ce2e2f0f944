//! A program that has been loaded and has not yet run an instruction.
//!
//! Its stack holds the argument count and three lists: arguments, variables and the auxiliary
//! vector. To change one, new lists are built below the old.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{Remote, Stopped};

/// What a new program starts with, which can be changed until it is [applied](Self::apply).
pub struct Startup {
    /// The path that was given to `execve`: for a script, the script's.
    pub path: PathBuf,
    pub args: Vec<OsString>,
    variables: Vec<OsString>,
    auxiliary: Vec<[u64; 2]>,
    edited: bool,
    replacement: Option<PathBuf>,
}

impl Startup {
    /// Reads the stack of a thread at [`Event::Exec`](crate::Event::Exec).
    pub fn read(thread: &Stopped) -> io::Result<Self> {
        if !thread.registers().is_64_bit() {
            let what = "it is not a 64-bit program";
            return Err(io::Error::new(io::ErrorKind::Unsupported, what));
        }
        let bottom = thread.registers().stack();
        let stack = read_to_top(thread, bottom)?;
        let text_at = |address: u64| {
            let rest = stack.get(address.wrapping_sub(bottom.0) as usize..);
            let text = rest.and_then(|rest| rest.split(|&byte| byte == 0).next());
            OsStr::from_bytes(text.unwrap_or_default()).to_owned()
        };

        let (words, _) = stack.as_chunks::<8>();
        let mut words = words.iter().map(|&word| u64::from_ne_bytes(word)).skip(1);
        let mut list = || {
            words
                .by_ref()
                .take_while(|&word| word != 0)
                .map(text_at)
                .collect()
        };
        let (args, variables) = (list(), list());
        let mut auxiliary = Vec::new();
        while let (Some(key @ 1..), Some(value)) = (words.next(), words.next()) {
            auxiliary.push([key, value]);
        }
        let path = auxiliary.iter().find(|[key, _]| *key == libc::AT_EXECFN);
        Ok(Self {
            path: path.map(|&[_, at]| text_at(at)).unwrap_or_default().into(),
            args,
            variables,
            auxiliary,
            edited: false,
            replacement: None,
        })
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables
            .iter()
            .find_map(|entry| value_of(entry, name))
    }

    pub fn set_variable(&mut self, name: &str, value: impl AsRef<OsStr>) {
        if self.variable(name) != Some(value.as_ref()) {
            let mut entry = OsString::from(format!("{name}="));
            entry.push(value);
            self.remove_variable(name);
            self.variables.push(entry);
        }
    }

    pub fn remove_variable(&mut self, name: &str) {
        self.variables.retain(|old| value_of(old, name).is_none());
        self.edited = true;
    }

    pub fn set_args(&mut self, args: Vec<OsString>) {
        self.args = args;
        self.edited = true;
    }

    /// Has the process execute `program` at once, with these arguments and its variables.
    pub fn replace_program(&mut self, program: &Path, args: Vec<OsString>) {
        self.replacement = Some(program.into());
        self.set_args(args);
    }

    /// Writes the changes, if there are any, to the thread that it was read from.
    pub fn apply(self, thread: &mut Stopped) -> io::Result<()> {
        if !self.edited {
            return Ok(());
        }
        let program = self.replacement.iter().map(|path| path.as_os_str());
        let lists = self.args.iter().chain(&self.variables);
        let mut texts = Vec::new();
        let mut offsets = Vec::new();
        for text in lists.map(OsString::as_os_str).chain(program) {
            offsets.push(texts.len() as u64);
            texts.extend(text.as_bytes().iter().chain(&[0]));
        }
        let texts_at = thread.registers().stack() - texts.len() as u64;
        let mut pointers = offsets.iter().map(|offset| texts_at.0 + offset);

        let mut words = vec![self.args.len() as u64];
        words.extend(pointers.by_ref().take(self.args.len()).chain([0]));
        words.extend(pointers.by_ref().take(self.variables.len()).chain([0]));
        words.extend(self.auxiliary.as_flattened().iter().chain(&[0, 0]));
        let table: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let table_at = Remote((texts_at - table.len() as u64).0 & !15);
        // The lower part first: once the stack has grown, the rest is written quickly.
        thread.patch(table_at, &table)?;
        thread.patch(texts_at, &texts)?;
        thread.edit_registers().rsp = table_at.0;

        if let Some(program) = pointers.next() {
            // mov eax, SYS_execve; syscall; hlt
            const EXECVE: [u8; 8] = [0xb8, 59, 0, 0, 0, 0x0f, 0x05, 0xf4];
            thread.patch(thread.registers().instruction(), &EXECVE)?;
            let registers = thread.edit_registers();
            registers.rdi = program;
            registers.rsi = table_at.0 + 8;
            registers.rdx = registers.rsi + 8 * (self.args.len() as u64 + 1);
        }
        Ok(())
    }
}

fn value_of<'a>(entry: &'a OsStr, name: &str) -> Option<&'a OsStr> {
    let rest = entry.as_bytes().strip_prefix(name.as_bytes())?;
    rest.strip_prefix(b"=").map(OsStr::from_bytes)
}

fn read_to_top(thread: &Stopped, bottom: Remote) -> io::Result<Vec<u8>> {
    /// Arguments and variables never take more than three quarters of this.
    const MOST: usize = 8 << 20;

    let mut stack = vec![0; 32 << 10];
    loop {
        let read = thread.read_some(bottom, &mut stack)?;
        if read < stack.len() || read >= MOST {
            stack.truncate(read);
            return Ok(stack);
        }
        stack.resize(4 * read, 0);
    }
}
