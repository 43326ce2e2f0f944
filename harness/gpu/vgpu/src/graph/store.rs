//! The graphs that the program has handles to. A child graph lives in its parent's node.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Handle, Lock, Result, Status};

use super::Graph;
use crate::context;

static GRAPHS: Mutex<BTreeMap<Handle, Graph>> = Mutex::new(BTreeMap::new());

pub fn add(graph: Graph) -> Handle {
    let handle = graph.handle;
    GRAPHS.locked().insert(handle, graph);
    handle
}

pub fn remove(handle: Handle) -> Result {
    let removed = GRAPHS.locked().remove(&handle);
    removed.map(drop).ok_or(Status::INVALID_VALUE)
}

pub fn with<T>(handle: Handle, action: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
    with_first(|graph| graph.handle == handle, action)
}

pub fn with_owner_of<T>(node: Handle, action: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
    with_first(|graph| graph.nodes.contains_key(&node), action)
}

fn with_first<T>(
    test: impl Fn(&Graph) -> bool,
    action: impl FnOnce(&mut Graph) -> Result<T>,
) -> Result<T> {
    context::admit()?;
    let mut graphs = GRAPHS.locked();
    // The search for a child visits every node, so it comes second.
    let graph = match graphs.values_mut().rev().find(|graph| test(graph)) {
        Some(graph) => Some(graph),
        None => graphs.values_mut().find_map(|graph| graph.find(&test)),
    };
    action(graph.ok_or(Status::INVALID_VALUE)?)
}
