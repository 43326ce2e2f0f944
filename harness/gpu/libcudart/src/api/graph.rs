//! The calls on a graph's nodes whose parameters differ from the driver's.

use shakedown_cuda::types::{Copy3D, FillNode, KernelNode};
use shakedown_cuda::{Driver, Handle, In, Out, Result, fetch};

use super::copy::{Request, TO_DEVICE, TO_HOST, within};
use super::kernel::{Dim3, blame_shape};
use crate::driver::Libcuda;
use crate::{entry_points, registry, session};

/// Defines the calls that add a copy, change it, and change it in an executable graph.
macro_rules! copy_calls {
    ($($add:ident $set:ident $set_executable:ident
        |$($name:ident: $type:ty),+| $request:expr;)*) => {$(
        entry_points!(
            fn $add(
                node: Out<Handle>,
                graph: Handle,
                dependencies: In<Handle>,
                count: usize,
                $($name: $type),+
            ) -> Result {
                let (context, copy) = (context()?, $request.for_driver()?);
                Libcuda.cuGraphAddMemcpyNode(node, graph, dependencies, count, (&copy).into(), context)
            }

            fn $set(node: Handle, $($name: $type),+) -> Result {
                session::bind()?;
                Libcuda.cuGraphMemcpyNodeSetParams(node, (&$request.for_driver()?).into())
            }

            fn $set_executable(graph: Handle, node: Handle, $($name: $type),+) -> Result {
                let (context, copy) = (context()?, $request.for_driver()?);
                Libcuda.cuGraphExecMemcpyNodeSetParams(graph, node, (&copy).into(), context)
            }
        );
    )*};
}

copy_calls! {
    cudaGraphAddMemcpyNode cudaGraphMemcpyNodeSetParams cudaGraphExecMemcpyNodeSetParams
        |request: In<Request>| request.get()?;
    cudaGraphAddMemcpyNode1D cudaGraphMemcpyNodeSetParams1D cudaGraphExecMemcpyNodeSetParams1D
        |to: u64, from: u64, size: usize, kind: u32| linear(to, from, size, kind);
    cudaGraphAddMemcpyNodeToSymbol cudaGraphMemcpyNodeSetParamsToSymbol
    cudaGraphExecMemcpyNodeSetParamsToSymbol
        |symbol: usize, from: u64, size: usize, offset: usize, kind: u32|
        linear(within(symbol, offset, size, kind, TO_DEVICE)?, from, size, kind);
    cudaGraphAddMemcpyNodeFromSymbol cudaGraphMemcpyNodeSetParamsFromSymbol
    cudaGraphExecMemcpyNodeSetParamsFromSymbol
        |to: u64, symbol: usize, size: usize, offset: usize, kind: u32|
        linear(to, within(symbol, offset, size, kind, TO_HOST)?, size, kind);
}

entry_points!(
    fn cudaGraphMemcpyNodeGetParams(node: Handle, request: Out<Request>) -> Result {
        session::bind()?;
        let copy: Copy3D = fetch(|it| Libcuda.cuGraphMemcpyNodeGetParams(node, it))?;
        request.set(Request::from(&copy))
    }

    fn cudaGraphAddMemsetNode(
        node: Out<Handle>,
        graph: Handle,
        dependencies: In<Handle>,
        count: usize,
        fill: In<FillNode>,
    ) -> Result {
        Libcuda.cuGraphAddMemsetNode(node, graph, dependencies, count, fill, context()?)
    }

    fn cudaGraphExecMemsetNodeSetParams(graph: Handle, node: Handle, fill: In<FillNode>) -> Result {
        Libcuda.cuGraphExecMemsetNodeSetParams(graph, node, fill, context()?)
    }

    fn cudaGraphAddKernelNode(
        node: Out<Handle>,
        graph: Handle,
        dependencies: In<Handle>,
        count: usize,
        kernel: In<KernelNode>,
    ) -> Result {
        with_function(kernel, |it| {
            Libcuda.cuGraphAddKernelNode(node, graph, dependencies, count, it)
        })
    }

    fn cudaGraphKernelNodeSetParams(node: Handle, kernel: In<KernelNode>) -> Result {
        with_function(kernel, |it| Libcuda.cuGraphKernelNodeSetParams(node, it))
    }

    fn cudaGraphExecKernelNodeSetParams(
        graph: Handle,
        node: Handle,
        kernel: In<KernelNode>,
    ) -> Result {
        with_function(kernel, |it| {
            Libcuda.cuGraphExecKernelNodeSetParams(graph, node, it)
        })
    }

    fn cudaGraphKernelNodeGetParams(node: Handle, result: Out<KernelNode>) -> Result {
        session::bind()?;
        let kernel: KernelNode = fetch(|it| Libcuda.cuGraphKernelNodeGetParams(node, it))?;
        let function = Handle(registry::host_function(kernel.function)?);
        result.set(KernelNode { function, ..kernel })
    }
);

fn context() -> Result<Handle> {
    session::bind()?;
    fetch(|it| Libcuda.cuCtxGetCurrent(it))
}

fn linear(to: u64, from: u64, size: usize, kind: u32) -> Request {
    Request::flat((to, size), (from, size), size, 1, kind)
}

/// Makes a call with the driver's function in the place of the host's.
fn with_function(given: In<KernelNode>, call: impl FnOnce(In<KernelNode>) -> Result) -> Result {
    let given = *given.get()?;
    let function = registry::function(given.function.0)?;
    call((&KernelNode { function, ..given }).into())
        .map_err(|status| blame_shape(status, Dim3(given.grid), Dim3(given.block)))
}
