//! A graph as it was when it was instantiated, and the changes that it allows afterwards.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use shakedown_cuda::types::UpdateResult;
use shakedown_cuda::{Handle, Result, require};

use super::{Graph, Task};
use crate::handles::Table;
use crate::report;
use crate::stream::{Nature, Stream, Ticket};

/// `CUgraphExecUpdateResult`.
const TOPOLOGY_CHANGED: u32 = 2;
const NODE_TYPE_CHANGED: u32 = 3;
const PARAMETERS_CHANGED: u32 = 5;

pub static EXECUTABLES: Table<Mutex<Executable>> = Table::new();

pub struct Executable {
    pub flags: u64,
    /// The launches that are under way share it, and so keep what it owns.
    graph: Arc<Graph>,
    latest: Option<Ticket>,
}

impl Executable {
    pub fn create(graph: &Graph, flags: u64) -> Result<Handle> {
        check(graph)?;
        let (graph, mut made) = (Arc::new(graph.clone()), Handle::NULL);
        EXECUTABLES.add(|handle| {
            made = handle;
            Mutex::new(Self {
                flags,
                graph,
                latest: None,
            })
        });
        Ok(made)
    }

    /// Changes do not reach the launches that are under way.
    pub fn graph(&mut self) -> &mut Graph {
        Arc::make_mut(&mut self.graph)
    }

    /// A launch follows the graph's last one, in whichever stream that was.
    pub fn launch(&mut self, stream: &Stream) -> Result<Ticket> {
        stream.enqueue(Nature::Marker, self.latest.clone(), || {})?;
        self.graph.submit(stream)?;
        let graph = self.graph.clone();
        let ticket = stream.enqueue(Nature::Marker, None, || drop(graph))?;
        Ok(self.latest.insert(ticket).clone())
    }

    pub fn set(&mut self, node: Handle, task: Task) -> Result {
        let (old, task) = (&mut self.graph().node(node)?.task, task.checked()?);
        match (old, task) {
            (Task::Child(old), Task::Child(new)) => {
                require(compare(old, &new).is_ok())?;
                adopt(old, &new);
            }
            (old, new) => {
                let new = new.in_place_of(old);
                require(old.can_become(&new))?;
                *old = new;
            }
        }
        Ok(())
    }

    /// Takes the parameters of a graph of the same shape, or says how the two differ.
    pub fn update(&mut self, new: &Graph) -> std::result::Result<(), UpdateResult> {
        compare(&self.graph, new)?;
        adopt(self.graph(), new);
        Ok(())
    }
}

fn check(graph: &Graph) -> Result {
    let tasks = || graph.nodes.values().map(|node| &node.task);
    let is_freed = |address| tasks().any(|task| matches!(task, &Task::Free(it) if it == address));
    for node in graph.in_order()? {
        match &node.task {
            Task::Child(child) => check(child)?,
            Task::Allocate(memory) if !is_freed(memory.0.address) => {
                return Err(report::refuses(
                    "a graph that allocates memory and leaves it unfreed",
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Nodes are paired in the order of their making.
fn compare(old: &Graph, new: &Graph) -> std::result::Result<(), UpdateResult> {
    let differ = |result, error_node, error_from_node| {
        Err(UpdateResult {
            result,
            error_node,
            error_from_node,
        })
    };
    if old.nodes.len() != new.nodes.len() {
        return differ(TOPOLOGY_CHANGED, Handle::NULL, Handle::NULL);
    }
    let partners: BTreeMap<_, _> = new.nodes.keys().zip(old.nodes.keys()).collect();
    for (old, (&handle, new)) in old.nodes.values().zip(&new.nodes) {
        let mut edges = new.dependencies.iter().zip(&old.dependencies);
        if old.dependencies.len() != new.dependencies.len() {
            return differ(TOPOLOGY_CHANGED, handle, Handle::NULL);
        } else if let Some((&from, _)) = edges.find(|(new, old)| partners[new] != *old) {
            return differ(TOPOLOGY_CHANGED, handle, from);
        }
        match (&old.task, &new.task) {
            (Task::Child(old), Task::Child(new)) => compare(old, new)?,
            (old, new) if old.can_become(new) => {}
            (old, new) if old.kind() == new.kind() => {
                return differ(PARAMETERS_CHANGED, handle, Handle::NULL);
            }
            _ => return differ(NODE_TYPE_CHANGED, handle, Handle::NULL),
        }
    }
    Ok(())
}

fn adopt(old: &mut Graph, new: &Graph) {
    old.objects.clone_from(&new.objects);
    for (old, new) in old.nodes.values_mut().zip(new.nodes.values()) {
        match (&mut old.task, &new.task) {
            (Task::Child(old), Task::Child(new)) => adopt(old, new),
            (old, new) => *old = new.clone(),
        }
    }
}
