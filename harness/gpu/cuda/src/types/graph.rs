//! The structs of the calls on graphs. The runtime's have the same layout.

use crate::Handle;
use crate::types::{Address, HostFunction};

/// `CUgraphNodeType`.
pub mod node_type {
    pub const KERNEL: u32 = 0;
    pub const COPY: u32 = 1;
    pub const FILL: u32 = 2;
    pub const HOST: u32 = 3;
    pub const CHILD: u32 = 4;
    pub const EMPTY: u32 = 5;
    pub const WAIT: u32 = 6;
    pub const RECORD: u32 = 7;
    pub const ALLOCATE: u32 = 10;
    pub const FREE: u32 = 11;
    pub const CONDITIONAL: u32 = 13;
}

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct KernelNode {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub arguments: Address,
    pub extra: Address,
}

/// `CUDA_KERNEL_NODE_PARAMS_v2`, which may name a kernel and a context in place of a function.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct KernelNodeV2 {
    pub launch: KernelNode,
    pub kernel: Handle,
    pub context: Handle,
}

impl From<KernelNode> for KernelNodeV2 {
    fn from(launch: KernelNode) -> Self {
        Self {
            launch,
            ..Self::default()
        }
    }
}

impl KernelNodeV2 {
    /// A `CUfunction`, or else a `CUkernel`.
    pub fn function(&self) -> Handle {
        match self.launch.function {
            Handle::NULL => self.kernel,
            function => function,
        }
    }
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FillNode {
    pub to: Address,
    pub pitch: usize,
    pub value: u32,
    pub element_bytes: u32,
    /// In elements.
    pub width: usize,
    pub height: usize,
}

/// `CUDA_HOST_NODE_PARAMS`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HostNode {
    pub function: HostFunction,
    pub data: Address,
}

/// `CUDA_GRAPH_INSTANTIATE_PARAMS`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Instantiation {
    pub flags: u64,
    pub upload_stream: Handle,
    pub error_node: Handle,
    pub result: u32,
}

/// `CUgraphExecUpdateResultInfo`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct UpdateResult {
    pub result: u32,
    pub error_node: Handle,
    pub error_from_node: Handle,
}

/// `CUgraphEdgeData`. All zeros is a plain dependency.
pub type EdgeData = [u8; 8];
