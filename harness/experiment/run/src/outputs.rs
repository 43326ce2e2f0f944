//! Gathers all that a run put out, before its folders go.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memmem::Finder;
use shakedown_evidence::tools::{Tool, tool};
use shakedown_evidence::{Content, Evidence, File, Item, NEUTRAL_NAME, Run, Spool, Stream};
use shakedown_judge::failure;
use shakedown_scenario::{Comparison, Template};
use shakedown_supervisor::StreamFiles;

use crate::error::{Context, Result};
use crate::listing::{InitialFiles, Stamp, files_in, walk};
use crate::paths::normalise;
use crate::stage::Stage;
use crate::untangle::untangle;
use crate::workspace::Workspace;
use crate::{ancestry, globs, replace};

/// How many bytes a list of files may take. The files past it are held as one, each after its name.
const ROOM_FOR_NAMES: usize = 1 << 20;
const THE_REST: &str = "(the rest of its many files)";

const OUTSIDE: &str = "it is a file of yours, so the control's would pass for the faulted run's";

/// Copies contents, with a neutral name in place of that of the run's folder.
struct Store {
    spool: Spool,
    own_name: Finder<'static>,
}

impl Store {
    fn append(&mut self, source: impl Read) -> io::Result<()> {
        let neutral = NEUTRAL_NAME.as_bytes();
        replace::copy(source, &mut self.spool, &self.own_name, neutral)
    }

    /// Appends a file's contents, or a link's target. A file that is gone adds nothing.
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

/// Adds a run's streams and files to its trace.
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
        own_name: Finder::new(&folder).into_owned(),
    };
    let changes = std::mem::take(&mut trace.changes);
    let overlay = &stage.workspace.overlay;
    let is_real = |path: &PathBuf| !path.starts_with(root) && overlay.place_of(path) == *path;
    let mut really_written = Vec::new();
    if !overlay.writable.is_empty() {
        let written = changes.iter().filter(|(_, it)| !it.refused || it.cut);
        really_written.extend(written.map(|(path, _)| PathBuf::from(path)).filter(is_real));
    }
    trace.changes = changes
        .into_iter()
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
        untangle(&stdout, Stream::Stdout, &run.trace)?;
        untangle(&stderr, Stream::Stderr, &run.trace)?;
        (run.stdout, run.stderr) = (store.file(&stdout, true)?, store.file(&stderr, true)?);
        files(stage, &really_written, &mut store, &mut run)
    };
    keep().cannot(format!("keep a run's output in {}", root.display()))?;
    if let Some(comparison) = &stage.spec().result {
        run.declared = declared(stage, comparison, &mut store)?;
    }
    Ok(run)
}

fn files(
    stage: &Stage,
    really_written: &[PathBuf],
    store: &mut Store,
    run: &mut Run,
) -> io::Result<()> {
    let (folders, overlay) = (stage.workspace.folders(), &stage.workspace.overlay);
    let nothing = InitialFiles::default();
    let initial = stage.initial_files.get().unwrap_or(&nothing);
    let changes = &run.trace.changes;
    let logs = stage
        .spec()
        .logs
        .iter()
        .flat_map(|pattern| matching(stage, pattern));
    let logs: HashSet<_> = logs
        .filter_map(|(path, _)| folders.name_of(&path))
        .collect();
    let real = really_written.iter().filter_map(|path| {
        let file = fs::metadata(path).ok().filter(Metadata::is_file)?;
        Some((path.clone(), path.clone(), file))
    });

    let originals = overlay.hidden().into_iter().flat_map(files_in);
    let originals = originals
        .filter_map(|(path, _)| Some((folders.name_of(&path)?, initial.original(&path)?.len())));
    let listed = initial
        .files
        .iter()
        .map(|(name, it)| (name.clone(), it.size));
    let mut gone: HashMap<_, _> = originals.chain(listed).collect();
    let mut replaced = HashMap::new();
    let changed = walk(&stage.workspace).chain(real).filter_map(|found| {
        let (name, now) = (folders.name_of(&found.0)?, Stamp::of(&found.2));
        gone.remove(&name);
        if let Some(before) = initial.stamp(&name, &found) {
            let was_emptied = changes.get(&name).is_some_and(|it| it.destroyed);
            (was_emptied || now != before).then_some(())?;
            if was_emptied || now.inode != before.inode || now.size <= before.size {
                replaced.insert(name.clone(), before.size);
            }
        }
        Some((name, found.1))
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
        for source in arguments.map(|it| normalise(&stage.workspace.run_dir().join(it))) {
            let is_input = folders
                .name_of(&source)
                .is_some_and(|it| !written.contains(&it));
            let Some(source) = overlay.stored(&source) else {
                continue;
            };
            let is_alike = source
                .metadata()
                .is_ok_and(|it| it.is_file() && it.len() == file.content.size);
            file.is_copy |= is_input && is_alike && store.file(&source, true)? == file.content;
        }
    }
    run.removed = gone
        .into_iter()
        .filter_map(|(name, size)| (size > 0).then_some(name))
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
        // What an earlier real run left is no result of this one.
        paths.retain(|(_, place)| !is_mere_copy(place, &stage.workspace));
        let is_users = |(_, place): &(PathBuf, PathBuf)| {
            let real = place.canonicalize().unwrap_or_default();
            !real.starts_with(&folders.root) && !real.starts_with(&stage.workspace.overlay.memory)
        };
        if paths.is_empty() {
            let why = match stage.workspace.overlay.stored(&stage.resolve(pattern)) {
                Some(file) if file.is_file() => {
                    "the run did not write it; if it found the one that an earlier run left, \
                     remove that in `setup`"
                }
                _ => "there is no such file",
            };
            items.push(item(pattern.as_str(), Err(why.into())));
        } else if paths.iter().any(is_users) {
            items.push(item(pattern.as_str(), Err(OUTSIDE.into())));
        } else {
            let named = paths
                .into_iter()
                .filter_map(|(path, place)| Some((folders.name_of(&path)?, place)));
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

fn is_mere_copy(place: &Path, workspace: &Workspace) -> bool {
    let stamp = |path: &Path| {
        path.metadata()
            .ok()
            .map(|it| (it.len(), it.modified().ok()))
    };
    let original = workspace.overlay.known_as(place);
    original.is_some_and(|original| stamp(&original) == stamp(place))
}

/// The files that a pattern names, each by the run's path and by its real one. A file of the user's
/// counts only if the run has a private copy of it.
fn matching(stage: &Stage, pattern: &Template) -> impl Iterator<Item = (PathBuf, PathBuf)> + use<> {
    let (overlay, pattern) = (&stage.workspace.overlay, stage.resolve(pattern));
    let base = pattern.ancestors().find(|it| overlay.stored(it).is_some());
    let base = base.unwrap_or(&pattern).to_owned();
    let place = overlay.place_of(&base);
    let moved = |path: &Path, from: &Path, to: &Path| {
        PathBuf::from_iter(to.iter().chain(path.strip_prefix(from).unwrap_or(path)))
    };
    let found = globs::files(moved(&pattern, &base, &place));
    found.map(move |file| (moved(&file, &place, &base), file))
}
