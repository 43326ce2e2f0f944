//! Learns from Python which exceptions are subclasses of which. A traceback does not say.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::{fs, io};

use crate::Env;
use crate::workspace::Workspace;

/// Has each Python that the run starts note its classes.
pub fn arrange(workspace: &Workspace, env: &mut Env) -> io::Result<()> {
    let folder = workspace.private().join("python");
    fs::create_dir_all(&folder)?;
    fs::write(
        folder.join("sitecustomize.py"),
        include_str!("sitecustomize.py"),
    )?;
    let mut search = folder.into_os_string();
    if let Some(rest) = env.get(OsStr::new("PYTHONPATH")) {
        search.extend([OsStr::new(":"), rest]);
    }
    env.insert("PYTHONPATH".into(), search);
    Ok(())
}

pub fn read(workspace: &Workspace) -> BTreeMap<String, BTreeSet<String>> {
    let noted = fs::read_to_string(workspace.private().join("python/ancestry"));
    let mut ancestry = BTreeMap::<_, BTreeSet<_>>::new();
    for (class, bases) in noted
        .iter()
        .flat_map(|it| it.lines())
        .filter_map(|it| it.split_once(' '))
    {
        ancestry
            .entry(class.into())
            .or_default()
            .extend(bases.split(' ').map(String::from));
    }
    ancestry
}
