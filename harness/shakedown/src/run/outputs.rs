//! Gathers all that a run put out, before its folders go.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use aho_corasick::AhoCorasick;
use shakedown_evidence::tools::{Tool, tool};
use shakedown_evidence::{Content, Evidence, File, Item, NEUTRAL_NAME, Run, Spool};
use shakedown_judge::failure;
use shakedown_supervisor::StreamFiles;
use walkdir::WalkDir;

use super::stage::Stage;
use super::workspace::{Folders, Workspace};
use super::{ancestry, globs};
use crate::error::{Context, Result};
use crate::scenario::{Comparison, Template};

/// How many bytes a list of files may take. The files past it are held as one, each after its name.
const ROOM_FOR_NAMES: usize = 4 << 20;
const THE_REST: &str = "(the rest of its many files)";

const OUTSIDE: &str =
    "it lies outside the run's folders, where the control's copy would pass for the faulted run's";

/// The files that are there before the command begins, by name.
pub struct Given(HashMap<String, Stamp>);

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        }
    }
}

impl Given {
    pub fn in_the(workspace: &Workspace) -> Self {
        let folders = workspace.folders();
        let files = walk(&folders)
            .filter_map(|(path, file)| Some((folders.name_of(&path)?, Stamp::of(&file))));
        Self(files.collect())
    }
}

/// The files and links in a run's folders, in a steady order.
fn walk(folders: &Folders) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let entries = folders
        .named
        .iter()
        .flat_map(|(_, folder)| WalkDir::new(folder).sort_by_file_name());
    let files = entries
        .flatten()
        .filter(|it| it.file_type().is_file() || it.path_is_symlink());
    files.filter_map(|it| Some((it.path().into(), it.metadata().ok()?)))
}

/// Copies contents, with a neutral name in place of that of the run's folder.
struct Store {
    spool: Spool,
    own_name: AhoCorasick,
}

impl Store {
    fn append(&mut self, source: impl Read) -> io::Result<()> {
        self.own_name
            .try_stream_replace_all(source, &mut self.spool, &[NEUTRAL_NAME])
    }

    /// Of a link, the path that it holds. Nothing, of what is gone or may not be read.
    fn append_file(&mut self, path: &Path, follow: bool) -> io::Result<()> {
        match path.read_link() {
            Ok(target) if !follow => self.append(target.as_os_str().as_bytes()),
            _ if path.metadata().is_ok_and(|it| it.len() == 0) => Ok(()),
            _ => match fs::File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    write!(self.spool, "{} unreadable bytes", path.metadata()?.len())
                }
                file => self.append(file?),
            },
        }
    }

    fn file(&mut self, path: &Path, follow: bool) -> io::Result<Content> {
        self.append_file(path, follow).map(|()| self.spool.finish())
    }

    fn files(
        &mut self,
        all: impl Iterator<Item = (String, PathBuf)>,
        follow: bool,
    ) -> io::Result<Vec<(String, Content)>> {
        let (mut listed, mut held) = (Vec::new(), 0);
        for (name, path) in all {
            held += name.len() + size_of::<(String, File)>();
            if held <= ROOM_FOR_NAMES {
                listed.push((name, self.file(&path, follow)?));
            } else {
                writeln!(self.spool, "{name}")?;
                self.append_file(&path, follow)?;
            }
        }
        listed.extend((held > ROOM_FOR_NAMES).then(|| (THE_REST.into(), self.spool.finish())));
        Ok(listed)
    }
}

/// The run, with its streams and files.
pub fn gather(stage: &Stage, mut trace: Evidence) -> Result<Run> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let (root, folders) = (stage.workspace.root(), stage.workspace.folders());
    let folder = root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let mut store = Store {
        spool: Spool::new(stage.workspace.private()),
        own_name: AhoCorasick::new([&folder]).expect("one short pattern fits"),
    };
    let changes = std::mem::take(&mut trace.changes).into_iter();
    trace.changes = changes
        .filter_map(|(path, change)| Some((folders.name_of(path.as_ref())?, change)))
        .collect();
    let mut run = Run {
        serial: SERIAL.fetch_add(1, Ordering::Relaxed),
        folder,
        trace,
        ancestry: ancestry::read(&stage.workspace),
        ..Run::default()
    };
    let mut keep = || {
        let [stdout, stderr] = StreamFiles::paths(&stage.stdout());
        (run.stdout, run.stderr) = (store.file(&stdout, true)?, store.file(&stderr, true)?);
        files(stage, &folders, &mut store, &mut run)
    };
    keep().cannot(format!("keep a run's output in {}", root.display()))?;
    if let Some(comparison) = &stage.spec().result {
        run.declared = declared(stage, comparison, &mut store)?;
    }
    Ok(run)
}

fn files(stage: &Stage, folders: &Folders, store: &mut Store, run: &mut Run) -> io::Result<()> {
    let no_files = HashMap::new();
    let given = stage.given.get().map_or(&no_files, |given| &given.0);
    let changes = &run.trace.changes;
    let logs = stage
        .spec()
        .logs
        .iter()
        .flat_map(|pattern| matching(stage, pattern));
    let logs: HashSet<_> = logs.filter_map(|path| folders.name_of(&path)).collect();
    let outside = changes
        .iter()
        .filter(|(name, it)| name.starts_with('/') && (!it.refused || it.cut));
    let outside = outside.filter_map(|(name, _)| {
        Some((
            name.into(),
            fs::metadata(name).ok().filter(Metadata::is_file)?,
        ))
    });

    let (mut gone, mut replaced) = (HashSet::<&String>::from_iter(given.keys()), HashMap::new());
    let changed = walk(folders).chain(outside).filter_map(|(path, file)| {
        let (name, now) = (folders.name_of(&path)?, Stamp::of(&file));
        gone.remove(&name);
        if let Some(&before) = given.get(&name) {
            let was_emptied = changes.get(&name).is_some_and(|it| it.destroyed);
            (was_emptied || now != before).then_some(())?;
            if was_emptied || now.inode != before.inode || now.size <= before.size {
                replaced.insert(name.clone(), before.size);
            }
        }
        Some((name, path))
    });
    let mut files = BTreeMap::new();
    for (name, content) in store.files(changed, false)? {
        let (is_log, replaced) = (logs.contains(&name), replaced.get(&name).copied());
        files.insert(
            name,
            File {
                content,
                replaced,
                is_log,
                is_copy: false,
            },
        );
    }
    let written: HashSet<_> = changes.keys().collect();
    for (name, file) in &mut files {
        let writer = changes
            .get(name)
            .and_then(|it| run.trace.process(it.writer));
        let arguments = writer
            .filter(|it| tool(&it.name) == Some(Tool::Chore))
            .into_iter()
            .flat_map(|it| &it.arguments);
        for source in arguments.map(|it| super::tidy(&stage.workspace.run_dir().join(it))) {
            let is_input = folders
                .name_of(&source)
                .is_some_and(|it| !written.contains(&it));
            let is_alike = source
                .metadata()
                .is_ok_and(|it| it.is_file() && it.len() == file.content.size);
            file.is_copy |= is_input && is_alike && store.file(&source, true)? == file.content;
        }
    }
    run.removed = gone
        .into_iter()
        .filter(|name| given[*name].size > 0)
        .cloned()
        .collect();
    run.files = files;
    Ok(())
}

fn declared(stage: &Stage, comparison: &Comparison, store: &mut Store) -> Result<Vec<Item>> {
    let folders = stage.workspace.folders();
    let item = |name: &str, content| Item {
        label: format!("the file {name}"),
        content,
    };
    let mut items = Vec::new();
    for pattern in &comparison.files {
        let mut paths = Vec::from_iter(matching(stage, pattern));
        paths.sort();
        if paths.is_empty() {
            items.push(item(pattern.as_str(), Err("there is no such file".into())));
        } else if paths.iter().any(|it| {
            it.canonicalize()
                .is_ok_and(|it| !it.starts_with(&folders.root))
        }) {
            items.push(item(pattern.as_str(), Err(OUTSIDE.into())));
        } else {
            let named = paths
                .into_iter()
                .filter_map(|path| Some((folders.name_of(&path)?, path)));
            let files = store
                .files(named, true)
                .cannot(format!("read {}", pattern.as_str()))?;
            items.extend(
                files
                    .into_iter()
                    .map(|(name, content)| item(&name, Ok(content))),
            );
        }
    }
    if let Some(command) = &comparison.command {
        let failure = failure(&stage.run_plain(command)?);
        let printed = store
            .file(&stage.stdout(), true)
            .cannot("read a command's output")?;
        let content = match failure {
            Some(how) => Err(format!("it {how}")),
            None if printed.size == 0 => Err("there is none".into()),
            None => Ok(printed),
        };
        items.push(Item {
            label: format!("the output of `{command}`"),
            content,
        });
    }
    Ok(items)
}

fn matching(stage: &Stage, pattern: &Template) -> impl Iterator<Item = PathBuf> + use<> {
    globs::files(stage.resolve(pattern))
}
