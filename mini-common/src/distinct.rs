//! Keeps a program from writing over a file that it reads, or writes under another name.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use crate::{Error, Result, guarded};

/// What a file is for, in the user's words, and its path.
pub type Role<'a> = (&'a str, &'a Path);

/// The kernel follows no more links than this.
const MOST_LINKS: usize = 40;

/// Refuses an output that is also an input, another output, or where standard output goes.
pub fn require_distinct(inputs: &[Role<'_>], outputs: &[Role<'_>]) -> Result<()> {
    if !guarded() {
        return Ok(());
    }
    let mut taken = vec![("standard output", identity(Path::new("/dev/stdout")))];
    taken.extend(inputs.iter().map(|&(role, path)| {
        let stdin = (path == "-").then_some(Path::new("/dev/stdin"));
        (role, identity(stdin.unwrap_or(path)))
    }));
    for &(role, path) in outputs {
        let file = identity(path);
        if let Some((other, _)) = taken.iter().find(|it| file.is_some() && it.1 == file) {
            return Err(Error::new(
                format!(
                    "cannot use {} for {role}: it is also {other}",
                    path.display()
                ),
                "give each a file of its own",
            ));
        }
        taken.push((role, file));
    }
    Ok(())
}

#[derive(PartialEq)]
enum Identity {
    Inode(u64, u64),
    Absent(PathBuf),
}

/// The same for any two names of one file. A pipe or a device has none, and can be shared.
fn identity(path: &Path) -> Option<Identity> {
    let mut links_left = MOST_LINKS;
    let real = destination(path, &mut links_left);
    match fs::metadata(path).or_else(|_| fs::metadata(&real)) {
        Ok(file) => file
            .is_file()
            .then(|| Identity::Inode(file.dev(), file.ino())),
        Err(_) => Some(Identity::Absent(real)),
    }
}

/// Where a path will lead once its folders are made.
fn destination(path: &Path, links_left: &mut usize) -> PathBuf {
    let mut real = std::env::current_dir().unwrap_or_default();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        if let (Ok(target), 1..) = (real.read_link(), *links_left) {
            *links_left -= 1;
            real = destination(&real.with_file_name(target), links_left);
        }
    }
    real
}
