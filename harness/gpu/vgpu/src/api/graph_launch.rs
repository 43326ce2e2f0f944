//! Instantiating, updating and launching graphs.

use std::sync::{Arc, Mutex};

use shakedown_cuda::types::{Instantiation, UpdateResult};
use shakedown_cuda::{Handle, Lock, Out, Result, Status, machine, require};

use crate::graph::{EXECUTABLES, Executable, Task, store};
use crate::stream::Stream;
use crate::{context, report};

/// `CUgraphInstantiate_flags`.
const UPLOAD: u64 = 2;
const DEVICE_LAUNCH: u64 = 4;
const ALL_FLAGS: u64 = 15;

pub use cuGraphInstantiate_v2 as cuGraphInstantiate;

pub fn cuGraphInstantiate_v2(
    result: Out<Handle>,
    graph: Handle,
    _error_node: Out<Handle>,
    _log: Out<u8>,
    _log_size: usize,
) -> Result {
    cuGraphInstantiateWithFlags(result, graph, 0)
}

pub fn cuGraphInstantiateWithFlags(result: Out<Handle>, graph: Handle, flags: u64) -> Result {
    require(flags & !ALL_FLAGS == 0 && flags & UPLOAD == 0)?;
    if flags & DEVICE_LAUNCH != 0 {
        return Err(report::refuses("graphs that a kernel launches"));
    }
    result.set_with(|| store::with(graph, |graph| Executable::create(graph, flags)))
}

pub fn cuGraphInstantiateWithParams(
    result: Out<Handle>,
    graph: Handle,
    parameters: Out<Instantiation>,
) -> Result {
    let given = parameters.get()?;
    let outcome = cuGraphInstantiateWithFlags(result, graph, given.flags & !UPLOAD);
    parameters.set(Instantiation {
        error_node: Handle::NULL,
        result: outcome.is_err().into(),
        ..given
    })?;
    outcome
}

pub fn cuGraphExecDestroy(graph: Handle) -> Result {
    executable(graph)?;
    EXECUTABLES.remove(graph).map(drop)
}

pub fn cuGraphExecGetFlags(graph: Handle, flags: Out<u64>) -> Result {
    flags.set(executable(graph)?.locked().flags)
}

pub fn cuGraphExecUpdate(
    old: Handle,
    new: Handle,
    error_node: Out<Handle>,
    result: Out<u32>,
) -> Result {
    let mut both = UpdateResult::default();
    let outcome = cuGraphExecUpdate_v2(old, new, (&mut both).into());
    error_node.offer(both.error_node);
    result.offer(both.result);
    outcome
}

pub fn cuGraphExecUpdate_v2(old: Handle, new: Handle, result: Out<UpdateResult>) -> Result {
    const INVALID: u32 = 1;
    result.set(UpdateResult {
        result: INVALID,
        ..UpdateResult::default()
    })?;
    let new = store::with(new, |new| Ok(new.clone()))?;
    let outcome = executable(old)?.locked().update(&new);
    result.set(outcome.err().unwrap_or_default())?;
    outcome.map_err(|_| Status::GRAPH_EXEC_UPDATE_FAILURE)
}

pub fn cuGraphNodeSetEnabled(graph: Handle, node: Handle, is_enabled: u32) -> Result {
    with_switch(graph, node, |enabled| {
        *enabled = is_enabled != 0;
        Ok(())
    })
}

pub fn cuGraphNodeGetEnabled(graph: Handle, node: Handle, is_enabled: Out<u32>) -> Result {
    with_switch(graph, node, |enabled| is_enabled.set((*enabled).into()))
}

/// There is nothing to upload.
pub fn cuGraphUpload(graph: Handle, stream: Handle) -> Result {
    Stream::get(stream)?;
    executable(graph).map(drop)
}

pub fn cuGraphLaunch(graph: Handle, stream: Handle) -> Result {
    let stream = Stream::get(stream)?;
    let ticket = executable(graph)?.locked().launch(&stream)?;
    if machine::launches_block() {
        stream.context.wait(&[ticket])?;
    }
    Ok(())
}

pub(super) fn executable(graph: Handle) -> Result<Arc<Mutex<Executable>>> {
    context::admit()?;
    EXECUTABLES.get(graph).map_err(|_| Status::INVALID_VALUE)
}

fn with_switch(graph: Handle, node: Handle, action: impl FnOnce(&mut bool) -> Result) -> Result {
    let executable = executable(graph)?;
    let mut executable = executable.locked();
    let node = executable.graph().node(node)?;
    require(matches!(
        node.task,
        Task::Kernel(_) | Task::Copy { .. } | Task::Fill(_)
    ))?;
    action(&mut node.enabled)
}
