//! A graph's nodes and edges.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use shakedown_cuda::{Handle, Result, Status, require};

use super::{Scratch, Task, UserObject};
use crate::handles;
use crate::stream::Stream;

/// A clone keeps the handles, which is how an executable graph knows its original's nodes.
#[derive(Clone)]
pub struct Graph {
    pub handle: Handle,
    /// In the order of their making, since handles only grow.
    pub nodes: BTreeMap<Handle, Node>,
    /// One entry for each reference.
    pub objects: Vec<Arc<UserObject>>,
}

#[derive(Clone)]
pub struct Node {
    pub task: Task,
    pub dependencies: Vec<Handle>,
    /// The node that this is a copy of.
    pub original: Option<Handle>,
    pub enabled: bool,
}

impl Graph {
    pub fn new() -> Self {
        Self {
            handle: handles::fresh(),
            nodes: BTreeMap::new(),
            objects: Vec::new(),
        }
    }

    /// A clone with handles of its own.
    pub fn copy(&self) -> Self {
        let renamed: BTreeMap<_, _> = self
            .nodes
            .keys()
            .map(|&old| (old, handles::fresh()))
            .collect();
        let copy = |(old, node): (&Handle, &Node)| {
            let node = Node {
                task: match &node.task {
                    Task::Child(graph) => Task::Child(graph.copy()),
                    task => task.clone(),
                },
                dependencies: node.dependencies.iter().map(|it| renamed[it]).collect(),
                original: Some(*old),
                enabled: true,
            };
            (renamed[old], node)
        };
        Self {
            handle: handles::fresh(),
            nodes: self.nodes.iter().map(copy).collect(),
            objects: self.objects.clone(),
        }
    }

    pub fn node(&mut self, handle: Handle) -> Result<&mut Node> {
        self.nodes.get_mut(&handle).ok_or(Status::INVALID_VALUE)
    }

    /// Refuses a list with a repeat, or with a node of another graph.
    pub fn check_nodes(&self, nodes: &[Handle]) -> Result {
        let mut seen = BTreeSet::new();
        require(
            nodes
                .iter()
                .all(|node| self.nodes.contains_key(node) && seen.insert(node)),
        )
    }

    pub fn add(&mut self, task: Task, dependencies: &[Handle]) -> Result<Handle> {
        self.check_nodes(dependencies)?;
        let node = Node {
            task: task.checked()?,
            dependencies: dependencies.into(),
            original: None,
            enabled: true,
        };
        let handle = handles::fresh();
        self.nodes.insert(handle, node);
        Ok(handle)
    }

    pub fn remove(&mut self, handle: Handle) {
        self.nodes.remove(&handle);
        for node in self.nodes.values_mut() {
            node.dependencies.retain(|&other| other != handle);
        }
    }

    /// Each is a node, and one that depends on it.
    pub fn edges(&self) -> impl Iterator<Item = (Handle, Handle)> {
        let nodes = self.nodes.iter();
        nodes.flat_map(|(&to, node)| node.dependencies.iter().map(move |&from| (from, to)))
    }

    /// These nodes, and all that they depend on.
    pub fn ancestry(&self, nodes: &[Handle]) -> BTreeSet<Handle> {
        let (mut found, mut pending) = (BTreeSet::new(), nodes.to_vec());
        while let Some(handle) = pending.pop() {
            if let Some(node) = self.nodes.get(&handle).filter(|_| found.insert(handle)) {
                pending.extend(&node.dependencies);
            }
        }
        found
    }

    /// A block of this size that is sure to have been freed once these nodes have run.
    pub fn spare_block(&self, after: &[Handle], size: u64) -> Option<Arc<Scratch>> {
        let (earlier, mut blocks) = (self.ancestry(after), BTreeMap::new());
        for (handle, node) in &self.nodes {
            match &node.task {
                Task::Allocate(block) => _ = blocks.insert(block.0.address, (block, false)),
                Task::Free(address) if earlier.contains(handle) => {
                    blocks
                        .entry(*address)
                        .and_modify(|(_, is_free)| *is_free = true);
                }
                _ => {}
            }
        }
        let mut free = blocks.into_values().filter(|(_, is_free)| *is_free);
        free.find_map(|(block, _)| (block.0.length == size).then(|| block.clone()))
    }

    /// This graph or one within it that passes a test.
    pub fn find(&mut self, test: &impl Fn(&Self) -> bool) -> Option<&mut Self> {
        if test(self) {
            return Some(self);
        }
        self.nodes
            .values_mut()
            .find_map(|node| match &mut node.task {
                Task::Child(graph) => graph.find(test),
                _ => None,
            })
    }

    /// Every node after those that it depends on, and otherwise the oldest first. A cycle is an error.
    pub fn in_order(&self) -> Result<Vec<&Node>> {
        let mut dependents = BTreeMap::<_, Vec<_>>::new();
        let mut awaited = BTreeMap::<_, usize>::new();
        for (from, to) in self.edges() {
            dependents.entry(from).or_default().push(to);
            *awaited.entry(to).or_default() += 1;
        }
        let roots = self.nodes.keys().filter(|node| !awaited.contains_key(node));
        let (mut ready, mut order) = (BTreeSet::from_iter(roots.copied()), Vec::new());
        while let Some(next) = ready.pop_first() {
            order.push(&self.nodes[&next]);
            for dependent in dependents.remove(&next).unwrap_or_default() {
                if *awaited
                    .entry(dependent)
                    .and_modify(|count| *count -= 1)
                    .or_default()
                    == 0
                {
                    ready.insert(dependent);
                }
            }
        }
        require(order.len() == self.nodes.len()).map(|()| order)
    }

    pub fn submit(&self, stream: &Stream) -> Result {
        let mut enabled = self.in_order()?.into_iter().filter(|node| node.enabled);
        enabled.try_for_each(|node| node.task.submit(stream))
    }
}
