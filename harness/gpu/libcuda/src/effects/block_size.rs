//! Every kernel needs so many registers that only small blocks fit.
//!
//! A kernel's attributes and the occupancy calculator agree. The device's own limit stays, as it
//! does on hardware. A kernel that was added to a graph by hand is refused at the graph's launch.

use shakedown_cuda::{Kind, Out, Result, Signature, Status};

use crate::abi::{Call, match_call};
use crate::fault::FaultHandle;
use crate::kernels::LaunchRequest;
use crate::layer::{Hook, Layer, hook, hooks};

const MAX_THREADS_PER_BLOCK: u32 = 0;
/// No device takes a larger block, and the driver has another error for it.
const DEVICE_LIMIT: u64 = 1024;

pub struct BlockSize {
    pub fault: FaultHandle,
    pub most: i32,
}

impl Layer for BlockSize {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        if signature.kind == Kind::Launch {
            return hook(|call| self.launch(call));
        }
        hooks!(signature, |call| {
            cuFuncGetAttribute | cuKernelGetAttribute: { pi, attrib }
                => self.attribute(call, pi, attrib),
            cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags: {}
                => self.best_size(call),
            cuOccupancyMaxActiveBlocksPerMultiprocessor
            | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags: { num_blocks, block_size }
                => self.active_blocks(call, num_blocks, block_size),
        })
    }
}

impl BlockSize {
    fn launch(&self, call: &Call) -> Result {
        for launch in LaunchRequest::each(call) {
            if let Some(threads) = launch.block_threads
                && (self.most as u64 + 1..=DEVICE_LIMIT).contains(&threads)
            {
                let object = format!("{} with {threads} threads a block", launch.describe());
                self.fault
                    .may_refuse(call, &object, Status::LAUNCH_OUT_OF_RESOURCES)?;
            }
        }
        call.proceed()
    }

    fn attribute(&self, call: &Call, value: Out<i32>, attribute: u32) -> Result {
        call.proceed()?;
        if attribute == MAX_THREADS_PER_BLOCK && value.get()? > self.most && self.tells(call) {
            value.set(self.most)?;
        }
        Ok(())
    }

    fn best_size(&self, call: &Call) -> Result {
        let mut arguments = *call.arguments;
        let limit = match_call!(&mut arguments, {
            cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags:
                { block_size_limit } => block_size_limit,
            _ => return call.proceed(),
        });
        if (*limit == 0 || *limit > self.most) && self.tells(call) {
            *limit = self.most;
        }
        call.with(&arguments).proceed()
    }

    fn active_blocks(&self, call: &Call, blocks: Out<i32>, threads: i32) -> Result {
        call.proceed()?;
        if threads > self.most && self.tells(call) {
            blocks.set(0)?;
        }
        Ok(())
    }

    /// Gives notice, if the fault has begun.
    fn tells(&self, call: &Call) -> bool {
        let active = self.fault.is_active();
        if active {
            self.fault
                .notice(call, &format!("at most {} threads a block", self.most));
        }
        active
    }
}
