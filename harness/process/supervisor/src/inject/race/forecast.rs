//! What the cache will hold in the end, as far as earlier runs tell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use shakedown_faults::Race;

use crate::calls::canonical;

pub struct Forecast {
    pub cache: PathBuf,
    /// The sizes of the files below the cache. A folder has none.
    by_name: HashMap<PathBuf, Option<u64>>,
    /// The same for names that change from run to run. The least size of a shape stands for all.
    by_shape: HashMap<PathBuf, Option<u64>>,
}

pub struct Expected {
    /// What the file is called in every run: its path below the cache, or the shape of that.
    pub label: PathBuf,
    pub size: Option<u64>,
    pub is_guess: bool,
}

impl Forecast {
    pub fn new(race: &Race) -> Self {
        let (mut by_name, mut by_shape) = (HashMap::new(), HashMap::new());
        let files = race.sizes.iter().map(|(name, &size)| (name, Some(size)));
        let folders = race.plan.folders.iter().map(|name| (name, None));
        for (name, size) in files.chain(folders) {
            let above = name.ancestors().skip(1).map(|folder| (folder, None));
            for (name, size) in above.chain([(name.as_path(), size)]) {
                by_name.insert(name.to_owned(), size);
                if race.plan.varying.contains(name) {
                    let least = by_shape.entry(shape(name)).or_insert(size);
                    *least = size.min(*least);
                }
            }
        }
        Self {
            cache: canonical(&race.path),
            by_name,
            by_shape,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_name.keys()
    }

    pub fn of(&self, path: &Path) -> Option<Expected> {
        let name = path.strip_prefix(&self.cache).ok()?;
        let (label, sizes, is_guess) = match self.by_name.contains_key(name) {
            true => (name.to_owned(), &self.by_name, false),
            false => (shape(name), &self.by_shape, true),
        };
        Some(Expected {
            size: *sizes.get(&label)?,
            label,
            is_guess,
        })
    }

    /// Whether `folder` will hold more than `count` names.
    pub fn holds_more(&self, folder: &Path, count: usize) -> bool {
        let folder = folder.strip_prefix(&self.cache).ok();
        let is_in_it = |name: &&PathBuf| folder.is_some() && name.parent() == folder;
        self.names().filter(is_in_it).count() > count
    }
}

/// Blanks each word that has a digit, as hashes, dates and the ids of jobs do.
fn shape(name: &Path) -> PathBuf {
    let (mut shape, name) = (String::new(), name.to_string_lossy());
    for piece in name.split_inclusive(|it: char| !it.is_alphanumeric()) {
        let rest = piece.trim_start_matches(char::is_alphanumeric);
        match piece.contains(|it: char| it.is_ascii_digit()) {
            true => shape.extend(["#", rest]),
            false => shape.push_str(piece),
        }
    }
    shape.into()
}
