//! Copies and fills: where their ends are, and whether the host waits for them.

use shakedown_cuda::Result;
use shakedown_cuda::types::Address;
use shakedown_cuda::types::memory_type::{DEVICE, HOST, UNIFIED};

use super::{Step, Stream, Target, Wait};
use crate::abi::{Call, match_call};
use crate::{driver, managed};

/// An end of a transfer: its address, and what memory the call says that is. An array has none,
/// and neither has the source of a fill.
type End<'a> = Option<(&'a mut Address, u32)>;

/// Lets `edit` see and change the destination and the source, and gives `then` the changed call.
fn edit_ends<T>(call: &Call, edit: impl FnOnce([End; 2]), then: impl FnOnce(&Call) -> T) -> T {
    let (mut flat, mut solid);
    let mut arguments = *call.arguments;
    match_call!(&mut arguments, {
        cuMemcpy | cuMemcpyAsync: { dst, src }
            => edit([Some((dst, UNIFIED)), Some((src, UNIFIED))]),
        cuMemcpyDtoD_v2 | cuMemcpyDtoDAsync_v2 | cuMemcpyPeer | cuMemcpyPeerAsync:
            { dst_device, src_device }
            => edit([Some((dst_device, DEVICE)), Some((src_device, DEVICE))]),
        cuMemcpyHtoD_v2 | cuMemcpyHtoDAsync_v2: { dst_device, src_host }
            => edit([Some((dst_device, DEVICE)), Some((src_host, HOST))]),
        cuMemcpyDtoH_v2 | cuMemcpyDtoHAsync_v2: { dst_host, src_device }
            => edit([Some((dst_host, HOST)), Some((src_device, DEVICE))]),
        cuMemcpyHtoA_v2 | cuMemcpyHtoAAsync_v2: { src_host }
            => edit([None, Some((src_host, HOST))]),
        cuMemcpyAtoH_v2 | cuMemcpyAtoHAsync_v2: { dst_host }
            => edit([Some((dst_host, HOST)), None]),
        cuMemcpyDtoA_v2: { src_device } => edit([None, Some((src_device, DEVICE))]),
        cuMemcpyAtoD_v2
        | cuMemsetD8_v2 | cuMemsetD8Async | cuMemsetD2D8_v2 | cuMemsetD2D8Async
        | cuMemsetD16_v2 | cuMemsetD16Async | cuMemsetD2D16_v2 | cuMemsetD2D16Async
        | cuMemsetD32_v2 | cuMemsetD32Async | cuMemsetD2D32_v2 | cuMemsetD2D32Async:
            { dst_device } => edit([Some((dst_device, DEVICE)), None]),
        cuMemcpy2D_v2 | cuMemcpy2DUnaligned_v2 | cuMemcpy2DAsync_v2: { p_copy } => {
            if let Ok(given) = p_copy.get() {
                flat = *given;
                let sides = [&mut flat.to, &mut flat.from];
                edit(sides.map(|it| described(it.memory_type, &mut it.host, &mut it.device)));
                *p_copy = (&flat).into();
            }
        },
        cuMemcpy3D_v2 | cuMemcpy3DAsync_v2 | cuMemcpy3DPeer | cuMemcpy3DPeerAsync: { p_copy } => {
            if let Ok(given) = p_copy.get() {
                solid = *given;
                let sides = [&mut solid.to, &mut solid.from];
                edit(sides.map(|it| described(it.memory_type, &mut it.host, &mut it.device)));
                *p_copy = (&solid).into();
            }
        },
        _ => {},
    });
    then(&call.with(&arguments))
}

fn described<'a>(memory: u32, host: &'a mut Address, device: &'a mut Address) -> End<'a> {
    match memory {
        HOST => Some((host, HOST)),
        DEVICE | UNIFIED => Some((device, memory)),
        _ => None,
    }
}

pub(super) fn step(call: &Call) -> Step {
    let queued_in = call.arguments.stream();
    let stream = Stream::named_in(call, queued_in.unwrap_or_default());
    let is_on_host = |end: End| match end {
        Some((&mut address, UNIFIED)) => driver::type_of(address) != Some(DEVICE),
        end => matches!(end, Some((_, HOST))),
    };
    let is_pageable = |end: End| {
        end.is_some_and(|(address, kind)| kind != DEVICE && driver::type_of(*address).is_none())
    };
    let is_pinned = |end: End| {
        end.is_some_and(|(&mut at, _)| driver::type_of(at) == Some(HOST) && !managed::holds(at))
    };
    let mut waits = false;
    let inspect = |[to, from]: [End; 2]| {
        waits = match queued_in {
            None if call.signature.family.starts_with("cuMemset") => is_pinned(to),
            None => is_on_host(to) || is_on_host(from),
            Some(_) => is_pageable(to),
        }
    };
    edit_ends(call, inspect, |_| ());
    if waits {
        Step::Wait(Wait {
            target: Target::Stream(stream),
            blocks: true,
            promised: queued_in.is_none(),
        })
    } else {
        Step::Transfer(stream)
    }
}

/// Proceeds, with each end of a transfer for which `alias` knows another address replaced by that.
///
/// # Safety
/// An alias reaches the same memory, from the host and from the device.
pub unsafe fn proceed_through(call: &Call, alias: impl Fn(Address) -> Option<Address>) -> Result {
    let replace = |ends: [End; 2]| {
        for (address, _) in ends.into_iter().flatten() {
            *address = alias(*address).unwrap_or(*address);
        }
    };
    edit_ends(call, replace, |call| call.proceed())
}
