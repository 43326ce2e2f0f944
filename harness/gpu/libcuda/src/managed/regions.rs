//! The managed memory of a process, and which of it the host may touch now.

use std::collections::BTreeMap;
use std::io;

use shakedown_cuda::Handle;
use shakedown_wire::{Event, tell};

use super::hints::Hints;
use super::pages::{Fence, Pages};
use crate::driver::Context;
use crate::fault::{self, FaultHandle};
use crate::queue::{Stream, Timeline};

#[derive(Clone, Copy, PartialEq)]
pub enum Attach {
    Global,
    Host,
    Single(Stream),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    StandIn,
    /// A `__managed__` variable of this module or library.
    Variable(Handle),
}

pub struct Region {
    pub pages: Pages,
    pub bytes: u64,
    pub origin: Origin,
    /// The context whose end frees it. A library's variables have none.
    context: Option<Context>,
    pub attach: Attach,
    /// What `attach` returns to when its stream is destroyed.
    pub first_attach: Attach,
    pub hints: Hints,
    fenced: bool,
    /// The supervisor knows the range.
    announced: bool,
}

impl Region {
    pub fn new(
        pages: Pages,
        bytes: u64,
        origin: Origin,
        context: Option<Context>,
        attach: Attach,
    ) -> Self {
        let (first_attach, hints) = (attach, Hints::default());
        Self {
            pages,
            bytes,
            origin,
            context,
            attach,
            first_attach,
            hints,
            fenced: false,
            announced: false,
        }
    }
}

/// The fault, and how it shows.
#[derive(Clone, Copy)]
pub struct Guard {
    pub fault: FaultHandle,
    pub fence: Fence,
}

#[derive(Default)]
pub struct Regions {
    /// `None` when there is nothing to enforce, or nothing more to learn by watching.
    guard: Option<Guard>,
    begun: bool,
    by_address: BTreeMap<u64, Region>,
    pub timeline: Timeline,
    /// Streams that are running a host callback, and so no kernel.
    pub in_callback: Vec<Stream>,
}

impl Regions {
    pub fn new(guard: Option<Guard>) -> Self {
        Self {
            guard,
            ..Self::default()
        }
    }

    pub fn insert(&mut self, region: Region) {
        self.by_address.insert(region.pages.view, region);
        self.settle();
    }

    pub fn containing(&mut self, address: u64) -> Option<&mut Region> {
        let (start, region) = self.by_address.range_mut(..=address).next_back()?;
        (address - start < region.pages.length).then_some(region)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        self.by_address.values_mut()
    }

    /// Takes a region out, and gives the host its view back.
    pub fn remove(&mut self, address: u64) -> Option<Region> {
        let mut region = self.by_address.remove(&address)?;
        report(lower(&mut self.guard, &mut region));
        withdraw(&region);
        Some(region)
    }

    /// The driver has freed the context's memory, so its variables' views are not ours to touch.
    pub fn close(&mut self, context: Context) {
        let closed = self
            .by_address
            .extract_if(.., |_, region| region.context == Some(context));
        for (_, mut region) in closed {
            if region.origin == Origin::StandIn {
                report(lower(&mut self.guard, &mut region));
            }
            withdraw(&region);
        }
        self.timeline.close(context);
        self.settle();
    }

    /// Brings every fence in line with the timeline.
    pub fn settle(&mut self) {
        let busy = self.timeline.busy_streams();
        let busy: Vec<_> = busy
            .filter(|stream| !self.in_callback.contains(stream))
            .collect();
        if !self.begun && !busy.is_empty() && !self.by_address.is_empty() {
            self.begun = self
                .guard
                .is_some_and(|it| it.fence == Fence::Watch || it.fault.is_active());
        }
        for region in self.by_address.values_mut() {
            let in_use = match region.attach {
                Attach::Global => !busy.is_empty(),
                Attach::Host => false,
                Attach::Single(stream) => busy.contains(&stream),
            };
            report(match self.guard {
                Some(guard) if in_use && self.begun => raise(guard, region),
                _ => lower(&mut self.guard, region),
            });
        }
    }

    /// A control may end with a kernel still running.
    pub fn finish_watching(&mut self) {
        for region in self.by_address.values_mut() {
            report(lower(&mut self.guard, region));
        }
    }
}

fn raise(guard: Guard, region: &mut Region) -> io::Result<()> {
    if region.fenced {
        return Ok(());
    }
    if !region.announced && guard.fence != Fence::Watch {
        let (address, length) = (region.pages.view, region.pages.length);
        region.announced = tell(Event::Fence {
            fault: guard.fault.0,
            address,
            length,
        });
    }
    region.fenced = true;
    region.pages.fence(guard.fence)
}

fn lower(guard: &mut Option<Guard>, region: &mut Region) -> io::Result<()> {
    let was_fenced = std::mem::take(&mut region.fenced);
    match guard.filter(|_| was_fenced) {
        Some(Guard {
            fault,
            fence: Fence::Watch,
        }) if region.pages.was_touched()? => {
            fault.strikes(
                "host access",
                &format!("{} bytes of managed memory", region.bytes),
            );
            *guard = None;
            Ok(())
        }
        Some(Guard {
            fence: Fence::Bus | Fence::Segv,
            ..
        }) => region.pages.unfence(),
        _ => Ok(()),
    }
}

fn withdraw(region: &Region) {
    if region.announced {
        tell(Event::Unfence {
            address: region.pages.view,
        });
    }
}

fn report(result: io::Result<()>) {
    if let Err(error) = result {
        fault::unsupported(format!("keeping the host from managed memory: {error}"));
    }
}
