//! The files in a run's directory, which are its result when the scenario names none.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::contents::{MAX_NAMES, PER_FILE, content, digest, hash};
use crate::judge::record::{Content, Files, Left, Output, Parts};

const MAX_DIGESTED: u64 = 16 << 20;
/// How many bytes the parts of all files may take.
const MAX_PARTS: usize = 2 << 20;
const MOST_BLOCKS: u64 = 1024;
/// An archive has a length and a checksum this near to each date.
const LEAST_BLOCK: u64 = 512;

/// `root` is left out of the files' text. `given` is what [`list`] found before the command began.
pub fn left_in(dir: &Path, root: &str, given: Option<&Files>) -> Files {
    let mut files = list(dir, root);
    let given = given.into_iter().flat_map(|given| &given.listed);
    files.untouched = given
        .filter(|&(name, before)| files.listed.get(name) == Some(before))
        .map(|(name, _)| name.clone())
        .collect();
    // Small files first, so that a large one cannot crowd out many.
    let mut readable: Vec<_> = files
        .listed
        .iter()
        .filter(|(name, left)| left.digest.is_some() && !dir.join(name).is_symlink())
        .collect();
    readable.sort_by_key(|(_, left)| left.size);
    let mut room = MAX_PARTS;
    for (name, left) in readable {
        let Ok(Some(parts)) = parts(&dir.join(name), left.size, root, room) else {
            continue;
        };
        let weight = match &parts {
            Parts::Lines(text) => text.len(),
            Parts::Blocks(blocks) => size_of_val(&blocks[..]),
        };
        let Some(rest) = room.checked_sub(weight + name.as_os_str().len() + PER_FILE) else {
            break;
        };
        room = rest;
        files.parts.insert(name.clone(), parts);
    }
    files
}

fn parts(path: &Path, size: u64, root: &str, room: usize) -> io::Result<Option<Parts>> {
    if size <= room as u64
        && let Content::Text(Output::Lines(text)) = content(path, root, room)?
    {
        return Ok(Some(Parts::Lines(text)));
    }
    let block = size.div_ceil(MOST_BLOCKS).max(LEAST_BLOCK);
    let mut reader = BufReader::new(File::open(path)?);
    if is_compiled(reader.fill_buf()?) {
        return Ok(None);
    }
    let digests = (0..size.div_ceil(block)).map(|_| Ok(digest(reader.by_ref().take(block))?.1));
    Ok(Some(Parts::Blocks(digests.collect::<io::Result<_>>()?)))
}

/// A compiler orders its tables by hashes of the run's own paths, so two builds that differ
/// anywhere may agree elsewhere by chance.
fn is_compiled(start: &[u8]) -> bool {
    start.starts_with(b"\x7fELF") || start.starts_with(b"!<arch>\n")
}

pub fn list(dir: &Path, root: &str) -> Files {
    let entries = walkdir::WalkDir::new(dir)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let describe = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(dir).ok()?.to_owned();
        Some((name, measure(&entry, root)?))
    };
    let weight = |name: &Path| name.as_os_str().len() + PER_FILE;
    let (mut files, mut held) = (Files::default(), 0);
    let mut first_unlisted = None;
    for (name, left) in entries.filter_map(describe) {
        files.count += 1;
        files.digest = files.digest.wrapping_add(hash((&name, &left)));
        if first_unlisted.as_ref().is_none_or(|first| name < *first) {
            held += weight(&name);
            files.listed.insert(name, left);
        }
        while held > MAX_NAMES
            && let Some((last, _)) = files.listed.pop_last()
        {
            held -= weight(&last);
            first_unlisted = Some(last);
        }
    }
    files
}

/// A link is measured by the path that it holds.
fn measure(entry: &walkdir::DirEntry, root: &str) -> Option<Left> {
    if entry.path_is_symlink() {
        let target = entry.path().read_link().ok()?;
        let target = target.to_string_lossy().replace(root, "");
        return Some(Left {
            size: target.len() as u64,
            digest: Some(hash(target)),
        });
    }
    let size = entry.metadata().ok()?.len();
    let is_read = entry.file_type().is_file() && (1..=MAX_DIGESTED).contains(&size);
    let digest = is_read
        .then(|| digest(BufReader::new(File::open(entry.path()).ok()?)).ok())
        .flatten()
        .map(|(_, digest)| digest);
    Some(Left { size, digest })
}
