//! Adding nodes to a graph, and reading and changing their parameters there or in an executable graph.

use std::sync::Arc;

use shakedown_cuda::types::{Copy3D, FillNode, HostNode, KernelNode, KernelNodeV2, LaunchConfig};
use shakedown_cuda::{Handle, In, Lock, Out, Result, Status, require};

use super::copy::{copy_task, describe_copy};
use super::function::resolve;
use super::graph_launch::executable;
use super::launch::prepare;
use crate::context;
use crate::event::EVENTS;
use crate::graph::{Task, store};

/// Defines the calls that add a kind of node, change it, and change it in an executable graph.
/// They end in the same parameters, from which the expression makes the task.
macro_rules! node_calls {
    ($($add:ident $set:ident $set_executable:ident
        |$value:ident: $type:ty $(, $context:ident)?| $task:expr;)*) => {$(
        pub fn $add(
            node: Out<Handle>,
            graph: Handle,
            dependencies: In<Handle>,
            count: usize,
            $value: $type,
            $($context: Handle,)?
        ) -> Result {
            add(node, graph, dependencies, count, $task)
        }

        pub fn $set(node: Handle, $value: $type) -> Result {
            let task: Task = $task.checked()?;
            with_task(node, |old| require(old.kind() == task.kind()).map(|()| *old = task.in_place_of(old)))
        }

        pub fn $set_executable(
            graph: Handle,
            node: Handle,
            $value: $type,
            $($context: Handle,)?
        ) -> Result {
            let task = $task;
            executable(graph)?.locked().set(node, task)
        }
    )*};
}

node_calls! {
    cuGraphAddKernelNode cuGraphKernelNodeSetParams cuGraphExecKernelNodeSetParams
        |kernel: In<KernelNode>| kernel_task(&(*kernel.get()?).into())?;
    cuGraphAddKernelNode_v2 cuGraphKernelNodeSetParams_v2 cuGraphExecKernelNodeSetParams_v2
        |kernel: In<KernelNodeV2>| kernel_task(kernel.get()?)?;
    cuGraphAddMemcpyNode cuGraphMemcpyNodeSetParams cuGraphExecMemcpyNodeSetParams
        |copy: In<Copy3D>, _context| copy_task(copy.get()?)?;
    cuGraphAddMemsetNode cuGraphMemsetNodeSetParams cuGraphExecMemsetNodeSetParams
        |fill: In<FillNode>, _context| Task::Fill(*fill.get()?);
    cuGraphAddHostNode cuGraphHostNodeSetParams cuGraphExecHostNodeSetParams
        |host: In<HostNode>| Task::Host(*host.get()?);
    cuGraphAddEventRecordNode cuGraphEventRecordNodeSetEvent cuGraphExecEventRecordNodeSetEvent
        |event: Handle| Task::Record(EVENTS.get(event)?);
    cuGraphAddEventWaitNode cuGraphEventWaitNodeSetEvent cuGraphExecEventWaitNodeSetEvent
        |event: Handle| Task::Wait(EVENTS.get(event)?);
}

/// Defines the calls that read a kind of node.
macro_rules! getters {
    ($($name:ident -> $type:ty: $task:pat => $value:expr;)*) => {$(
        pub fn $name(node: Handle, result: Out<$type>) -> Result {
            with_task(node, |task| match task {
                $task => result.set($value),
                _ => Err(Status::INVALID_VALUE),
            })
        }
    )*};
}

getters! {
    cuGraphKernelNodeGetParams -> KernelNode: Task::Kernel(run) => run.describe()?;
    cuGraphKernelNodeGetParams_v2 -> KernelNodeV2: Task::Kernel(run) => run.describe()?.into();
    cuGraphMemcpyNodeGetParams -> Copy3D:
        Task::Copy { to, from, extent } => describe_copy(*to, *from, *extent);
    cuGraphMemsetNodeGetParams -> FillNode: Task::Fill(fill) => *fill;
    cuGraphHostNodeGetParams -> HostNode: Task::Host(host) => *host;
    cuGraphEventRecordNodeGetEvent -> Handle: Task::Record(event) => event.handle;
    cuGraphEventWaitNodeGetEvent -> Handle: Task::Wait(event) => event.handle;
    cuGraphChildGraphNodeGetGraph -> Handle: Task::Child(graph) => graph.handle;
}

pub fn cuGraphNodeGetType(node: Handle, kind: Out<u32>) -> Result {
    with_task(node, |task| kind.set(task.kind()))
}

pub fn cuGraphAddEmptyNode(
    node: Out<Handle>,
    graph: Handle,
    dependencies: In<Handle>,
    count: usize,
) -> Result {
    add(node, graph, dependencies, count, Task::Empty)
}

pub fn cuGraphAddChildGraphNode(
    node: Out<Handle>,
    graph: Handle,
    dependencies: In<Handle>,
    count: usize,
    child: Handle,
) -> Result {
    add(node, graph, dependencies, count, child_task(child)?)
}

pub fn cuGraphExecChildGraphNodeSetParams(graph: Handle, node: Handle, child: Handle) -> Result {
    let task = child_task(child)?;
    executable(graph)?.locked().set(node, task)
}

fn add(
    node: Out<Handle>,
    graph: Handle,
    dependencies: In<Handle>,
    count: usize,
    task: Task,
) -> Result {
    // SAFETY: the caller gives the length of its array.
    let dependencies = unsafe { dependencies.first(count)? };
    node.set_with(|| store::with(graph, |graph| graph.add(task, dependencies)))
}

fn with_task(node: Handle, action: impl FnOnce(&mut Task) -> Result) -> Result {
    store::with_owner_of(node, |graph| action(&mut graph.node(node)?.task))
}

fn child_task(child: Handle) -> Result<Task> {
    store::with(child, |child| Ok(Task::Child(child.copy())))
}

fn kernel_task(node: &KernelNodeV2) -> Result<Task> {
    context::admit()?;
    let function = resolve(node.function(), || context::get_or_top(node.context))?;
    let launch = &node.launch;
    let config = LaunchConfig::new(
        launch.grid,
        launch.block,
        launch.dynamic_shared,
        Handle::NULL,
    );
    // SAFETY: these two are as for a launch.
    let (arguments, extra) = unsafe { (Out::at(launch.arguments), Out::at(launch.extra)) };
    let run = prepare(&function, &config, false, arguments, extra)?;
    Ok(Task::Kernel(Arc::new(run)))
}
