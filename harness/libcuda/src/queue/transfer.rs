//! Copies and fills: where their ends are, and whether the host waits for them.

use shakedown_cuda::Result;

use super::{Step, Stream, Target, Wait};
use crate::abi::Call;
use crate::driver::{self, memory_type};
use crate::symbol::Symbol;

use memory_type::{DEVICE, HOST, UNIFIED};

/// The size of `CUDA_MEMCPY3D`, the largest description of a copy, in words.
const LONGEST_DESCRIPTOR: usize = 25;

/// An end of a transfer: which word holds its address, and what memory the call says that is.
type End = Option<(usize, u32)>;

#[derive(Clone, Copy)]
pub struct Transfer {
    layout: Layout,
    /// The argument that names the stream, if the call is asynchronous.
    stream: Option<usize>,
}

#[derive(Clone, Copy)]
enum Layout {
    Arguments {
        to: End,
        from: End,
    },
    /// The first argument points to so many words. Each end has there a memory type at the
    /// given word, then a host address, then a device address.
    Descriptor {
        words: usize,
        to: usize,
        from: usize,
    },
}

impl Transfer {
    pub fn made_by(symbol: Symbol) -> Option<Self> {
        let direct = |to, from| Layout::Arguments { to, from };
        let [host, device, unified] =
            [HOST, DEVICE, UNIFIED].map(|kind| move |at| Some((at, kind)));
        let asynchronous = symbol.family.ends_with("Async");
        let second_version = symbol.name.ends_with("_v2");
        // First versions of these calls take 32-bit addresses, and no 64-bit driver serves them.
        let (layout, stream) = match (symbol.family.trim_end_matches("Async"), second_version) {
            ("cuMemcpy", _) => (direct(unified(0), unified(1)), 3),
            ("cuMemcpyPeer", _) => (direct(device(0), device(2)), 5),
            ("cuMemcpyHtoD", true) => (direct(device(0), host(1)), 3),
            ("cuMemcpyDtoH", true) => (direct(host(0), device(1)), 3),
            ("cuMemcpyDtoD", true) => (direct(device(0), device(1)), 3),
            ("cuMemcpyHtoA", true) => (direct(None, host(2)), 4),
            ("cuMemcpyAtoH", true) => (direct(host(0), None), 4),
            ("cuMemcpyDtoA", true) => (direct(None, device(2)), 4),
            ("cuMemcpyAtoD", true) => (direct(device(0), None), 4),
            ("cuMemcpyAtoA", true) => (direct(None, None), 5),
            ("cuMemcpy2D" | "cuMemcpy2DUnaligned", true) => (
                Layout::Descriptor {
                    words: 16,
                    to: 9,
                    from: 2,
                },
                1,
            ),
            ("cuMemcpy3D", true) | ("cuMemcpy3DPeer", _) => (
                Layout::Descriptor {
                    words: LONGEST_DESCRIPTOR,
                    to: 15,
                    from: 4,
                },
                1,
            ),
            ("cuMemcpyBatch", _) => (direct(None, None), if second_version { 7 } else { 8 }),
            ("cuMemcpy3DBatch", _) => (direct(None, None), if second_version { 3 } else { 4 }),
            (fill, _) if fill.starts_with("cuMemset") && (asynchronous || second_version) => (
                direct(device(0), None),
                if fill.starts_with("cuMemsetD2D") {
                    5
                } else {
                    3
                },
            ),
            _ => return None,
        };
        Some(Self {
            layout,
            stream: asynchronous.then_some(stream),
        })
    }

    /// The words that hold the addresses, and where in them the destination and the source are.
    fn ends(self, call: &Call) -> ([u64; LONGEST_DESCRIPTOR], [End; 2]) {
        let mut words = [0; LONGEST_DESCRIPTOR];
        let ends = match self.layout {
            Layout::Arguments { to, from } => {
                words[..3].copy_from_slice(&[0, 1, 2].map(|index| call.word(index)));
                [to, from]
            }
            Layout::Descriptor {
                words: length,
                to,
                from,
            } => {
                for (index, word) in words[..length].iter_mut().enumerate() {
                    // SAFETY: the first argument points to a descriptor of that length.
                    *word = unsafe { call.pointer(0).at(index) }.get().unwrap_or(0);
                }
                [to, from].map(|at| match words[at] as u32 {
                    HOST => Some((at + 1, HOST)),
                    kind @ (DEVICE | UNIFIED) => Some((at + 2, kind)),
                    _ => None,
                })
            }
        };
        (words, ends)
    }

    pub(super) fn step(self, call: &Call) -> Step {
        let stream = Stream::named_in(call, self.stream.map_or(0, |index| call.word(index)));
        let (words, ends) = self.ends(call);
        let is_on_host = |end: End| match end {
            Some((at, UNIFIED)) => driver::type_of(words[at]) != Some(DEVICE),
            end => matches!(end, Some((_, HOST))),
        };
        let is_pageable = |end: End| {
            end.is_some_and(|(at, kind)| kind != DEVICE && driver::type_of(words[at]).is_none())
        };
        let promised = self.stream.is_none();
        let waits = if promised {
            ends.into_iter().any(is_on_host)
        } else {
            is_pageable(ends[0])
        };
        if waits {
            Step::Wait(Wait {
                target: Target::Stream(stream),
                blocks: true,
                promised,
            })
        } else {
            Step::Transfer(stream)
        }
    }

    /// Proceeds, with each address for which `alias` knows another replaced by that one.
    ///
    /// # Safety
    /// An alias reaches the same memory, from the host and from the device.
    pub unsafe fn proceed_through(
        self,
        call: &mut Call,
        alias: impl Fn(u64) -> Option<u64>,
    ) -> Result {
        let (mut words, ends) = self.ends(call);
        for (at, _) in ends.into_iter().flatten() {
            let Some(address) = alias(words[at]) else {
                continue;
            };
            words[at] = address;
            let (index, value) = match self.layout {
                Layout::Arguments { .. } => (at, address),
                Layout::Descriptor { .. } => (0, words.as_ptr() as u64),
            };
            // SAFETY: the caller's promise, and our copy of the descriptor outlives the call.
            unsafe { call.replace(index, value) };
        }
        call.proceed()
    }
}
