//! What one node of a graph does.

use std::sync::Arc;

use shakedown_cuda::types::{FillNode, HostNode, node_type};
use shakedown_cuda::{Result, Status, require};

use super::Graph;
use crate::event::Event;
use crate::launch::KernelRun;
use crate::memory::{Allocation, Extent, Fill, Pitched, Transfer, space};
use crate::report;
use crate::stream::{Nature, Stream};

#[derive(Clone)]
pub enum Task {
    Kernel(Arc<KernelRun>),
    Copy {
        to: Pitched,
        from: Pitched,
        extent: Extent,
    },
    Fill(FillNode),
    Host(HostNode),
    Child(Graph),
    Empty,
    Wait(Arc<Event>),
    Record(Arc<Event>),
    Allocate(Arc<Scratch>),
    Free(u64),
}

/// Memory that a graph allocates and frees. It is set aside for as long as any copy of the graph lasts.
pub struct Scratch(pub Arc<Allocation>);

impl Drop for Scratch {
    fn drop(&mut self) {
        space::remove(&self.0);
    }
}

type Action = Box<dyn FnOnce() + Send>;

impl Task {
    pub fn kind(&self) -> u32 {
        match self {
            Self::Kernel(_) => node_type::KERNEL,
            Self::Copy { .. } => node_type::COPY,
            Self::Fill(_) => node_type::FILL,
            Self::Host(_) => node_type::HOST,
            Self::Child(_) => node_type::CHILD,
            Self::Empty => node_type::EMPTY,
            Self::Wait(_) => node_type::WAIT,
            Self::Record(_) => node_type::RECORD,
            Self::Allocate(_) => node_type::ALLOCATE,
            Self::Free(_) => node_type::FREE,
        }
    }

    /// Refuses what could not run now.
    pub fn checked(self) -> Result<Self> {
        self.transfer()?;
        require(!matches!(self, Self::Host(HostNode { function: None, .. })))?;
        Ok(self)
    }

    /// Keeps what is an attribute of the node, and so is not among the new parameters.
    pub fn in_place_of(mut self, old: &Self) -> Self {
        if let (Self::Kernel(new), Self::Kernel(old)) = (&mut self, old) {
            Arc::get_mut(new).expect("it is new").cooperative = old.cooperative;
        }
        self
    }

    /// Whether an executable graph may take `new` in this task's place.
    pub fn can_become(&self, new: &Self) -> bool {
        match (self, new) {
            (Self::Kernel(old), Self::Kernel(new)) => {
                (old.context.handle, old.cooperative) == (new.context.handle, new.cooperative)
            }
            (Self::Fill(old), Self::Fill(new)) => {
                let shape =
                    |fill: &FillNode| (fill.height > 1).then_some((fill.width, fill.height));
                shape(old) == shape(new)
            }
            _ => self.kind() == new.kind(),
        }
    }

    pub fn submit(&self, stream: &Stream) -> Result {
        let context = stream.context.clone();
        let action: Action = match self {
            Self::Kernel(kernel) => {
                let kernel = kernel.clone();
                // The kernel may be of another context than the stream that the host waits for.
                Box::new(move || {
                    kernel.run();
                    _ = kernel
                        .context
                        .failure()
                        .map_err(|status| context.fail(status));
                })
            }
            Self::Copy { .. } | Self::Fill(_) => match self.transfer() {
                Ok(Some(action)) => action,
                Ok(None) => return Ok(()),
                Err(_) => Box::new(move || {
                    if context.fail(Status::ILLEGAL_ADDRESS) {
                        report::diagnose(
                            "a graph copies or sets memory that has been freed".into(),
                        );
                    }
                }),
            },
            Self::Host(host) => return stream.call_host(*host),
            Self::Child(graph) => return graph.submit(stream),
            Self::Wait(event) => {
                return stream
                    .enqueue(Nature::Marker, event.ticket(), || {})
                    .map(drop);
            }
            Self::Record(event) => return event.record(stream),
            Self::Empty | Self::Allocate(_) | Self::Free(_) => return Ok(()),
        };
        stream.submit(action).map(drop)
    }

    /// A copy or a fill that is not empty, with its memory looked up anew.
    fn transfer(&self) -> Result<Option<Action>> {
        fn fill<T: Copy + Send + 'static>(node: &FillNode, value: T) -> Result<Option<Action>> {
            let fill = Fill::new(node.to, node.pitch, value, node.width, node.height)?;
            Ok(Some(Box::new(move || fill.run())))
        }
        match *self {
            Self::Copy { to, from, extent } if !extent.is_empty() => {
                let transfer = Transfer::new(to, from, extent)?;
                Ok(Some(Box::new(move || transfer.run())))
            }
            Self::Fill(node) if node.width != 0 && node.height != 0 => match node.element_bytes {
                1 => fill(&node, node.value as u8),
                2 => fill(&node, node.value as u16),
                4 => fill(&node, node.value),
                _ => Err(Status::INVALID_VALUE),
            },
            _ => Ok(None),
        }
    }
}
