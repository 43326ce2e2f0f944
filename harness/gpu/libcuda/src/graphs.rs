//! What each executable graph holds, so that a fault can tell what its launch runs.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::types::{KernelNodeV2, node_type};
use shakedown_cuda::{Driver, Handle, Lock, Out, Result, Signature, fetch};

use crate::abi::{Arguments, Call};
use crate::driver::Underlying;
use crate::fault;
use crate::kernels::LaunchRequest;
use crate::layer::{Hook, Layer, hooks};

/// A driver tells nothing about an executable graph, so its nodes are read from the original.
static NODES: Mutex<BTreeMap<Handle, Vec<Node>>> = Mutex::new(BTreeMap::new());

struct Node {
    handle: Handle,
    enabled: bool,
    /// A child graph has many.
    parts: Vec<Part>,
}

#[derive(Clone, Copy)]
pub enum Part {
    Kernel(LaunchRequest),
    HostFunction,
    Record { event: Handle },
}

/// The parts of the graph that a call launches, or `None` for any other call.
pub fn launched_by(call: &Call) -> Option<Vec<Part>> {
    let Arguments::cuGraphLaunch { h_graph, .. } = *call.arguments else {
        return None;
    };
    let graphs = NODES.locked();
    let enabled = graphs
        .get(&h_graph)
        .into_iter()
        .flatten()
        .filter(|node| node.enabled);
    Some(enabled.flat_map(|node| &node.parts).copied().collect())
}

pub struct Graphs;

impl Layer for Graphs {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        hooks!(signature, |call| {
            cuGraphInstantiate | cuGraphInstantiate_v2 | cuGraphInstantiateWithFlags
            | cuGraphInstantiateWithParams: { ph_graph_exec, h_graph } => {
                call.proceed()?;
                let nodes = read(h_graph);
                NODES.locked().insert(ph_graph_exec.get()?, nodes);
                Ok(())
            },
            cuGraphExecUpdate | cuGraphExecUpdate_v2: { h_graph_exec, h_graph } => {
                call.proceed()?;
                // The nodes keep the handles that they had in the first graph.
                let (new, mut graphs) = (read(h_graph), NODES.locked());
                for (old, new) in graphs.entry(h_graph_exec).or_default().iter_mut().zip(new) {
                    old.parts = new.parts;
                }
                Ok(())
            },
            cuGraphExecKernelNodeSetParams: { h_graph_exec, h_node, node_params } => {
                let part = kernel(&(*node_params.get()?).into());
                change(call, h_graph_exec, h_node, |node| node.parts = vec![part])
            },
            cuGraphExecKernelNodeSetParams_v2: { h_graph_exec, h_node, node_params } => {
                let part = kernel(node_params.get()?);
                change(call, h_graph_exec, h_node, |node| node.parts = vec![part])
            },
            cuGraphExecEventRecordNodeSetEvent: { h_graph_exec, h_node, event }
                => change(call, h_graph_exec, h_node, |node| node.parts = vec![Part::Record { event }]),
            cuGraphExecChildGraphNodeSetParams: { h_graph_exec, h_node, child_graph }
                => change(call, h_graph_exec, h_node, |node| node.parts = flatten(child_graph)),
            cuGraphNodeSetEnabled: { h_graph_exec, h_node, is_enabled }
                => change(call, h_graph_exec, h_node, |node| node.enabled = is_enabled != 0),
            cuGraphExecDestroy: { h_graph_exec } => {
                NODES.locked().remove(&h_graph_exec);
                call.proceed()
            },
        })
    }
}

fn change(call: &Call, graph: Handle, node: Handle, change: impl FnOnce(&mut Node)) -> Result {
    call.proceed()?;
    let mut graphs = NODES.locked();
    let mut nodes = graphs.get_mut(&graph).into_iter().flatten();
    nodes.find(|it| it.handle == node).map(change);
    Ok(())
}

fn kernel(node: &KernelNodeV2) -> Part {
    Part::Kernel(LaunchRequest::new(node.function(), Some(node.launch.block)))
}

fn flatten(graph: Handle) -> Vec<Part> {
    read(graph)
        .into_iter()
        .flat_map(|node| node.parts)
        .collect()
}

fn read(graph: Handle) -> Vec<Node> {
    let read_all = || -> Result<Vec<Node>> {
        let mut count = fetch(|count| Underlying.cuGraphGetNodes(graph, Out::NULL, count))?;
        let mut handles = vec![Handle::NULL; count];
        if count > 0 {
            // SAFETY: the list has as many places as the call is told of.
            let places = unsafe { Out::at(handles.as_mut_ptr() as u64) };
            Underlying.cuGraphGetNodes(graph, places, (&mut count).into())?;
        }
        handles.into_iter().map(read_node).collect()
    };
    read_all().unwrap_or_else(|_| {
        fault::unsupported("a graph whose nodes the driver does not tell".into());
        Vec::new()
    })
}

fn read_node(handle: Handle) -> Result<Node> {
    let parts = match fetch(|it| Underlying.cuGraphNodeGetType(handle, it))? {
        node_type::KERNEL => {
            vec![kernel(&fetch(|it| {
                Underlying.cuGraphKernelNodeGetParams_v2(handle, it)
            })?)]
        }
        node_type::CHILD => flatten(fetch(|it| {
            Underlying.cuGraphChildGraphNodeGetGraph(handle, it)
        })?),
        node_type::RECORD => {
            let event = fetch(|it| Underlying.cuGraphEventRecordNodeGetEvent(handle, it))?;
            vec![Part::Record { event }]
        }
        node_type::HOST => vec![Part::HostFunction],
        // The kernels of a conditional node are hidden, so it counts as one with no name.
        node_type::CONDITIONAL => vec![Part::Kernel(LaunchRequest::new(Handle::NULL, None))],
        _ => Vec::new(),
    };
    Ok(Node {
        handle,
        enabled: true,
        parts,
    })
}
