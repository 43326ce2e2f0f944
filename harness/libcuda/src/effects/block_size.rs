//! Every kernel needs so many registers that only small blocks fit.
//!
//! A kernel's attributes and the occupancy calculator agree. The device's own limit stays, as it
//! does on hardware. Kernels in graphs that were not captured from a stream are not seen.

use shakedown_cuda::{Result, Status};

use crate::abi::Call;
use crate::fault::Fault;
use crate::kernels::Launch;
use crate::layer::{Hook, Layer, hook};
use crate::symbol::Symbol;

const OUT_OF_RESOURCES: Status = Status(701);
const MAX_THREADS_PER_BLOCK: i32 = 0;
/// No device takes a larger block, and the driver has another error for it.
const DEVICE_LIMIT: u64 = 1024;

pub struct BlockSize {
    pub fault: Fault,
    pub most: i32,
}

impl Layer for BlockSize {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        match symbol.name.trim_end_matches("WithFlags") {
            "cuFuncGetAttribute" | "cuKernelGetAttribute" => hook(|call| self.attribute(call)),
            "cuOccupancyMaxPotentialBlockSize" => hook(|call| self.best_size(call)),
            "cuOccupancyMaxActiveBlocksPerMultiprocessor" => hook(|call| self.active_blocks(call)),
            _ if Launch::is_made_by(symbol) => hook(|call| self.launch(call)),
            _ => None,
        }
    }
}

impl BlockSize {
    fn launch(&self, call: &mut Call) -> Result {
        let launch = Launch::of(call);
        if let Some(threads) = launch.block_threads
            && (self.most as u64 + 1..=DEVICE_LIMIT).contains(&threads)
        {
            let object = format!("{} with {threads} threads a block", launch.describe());
            self.fault.may_refuse(call, &object, OUT_OF_RESOURCES)?;
        }
        call.proceed()
    }

    fn attribute(&self, call: &mut Call) -> Result {
        call.proceed()?;
        // SAFETY: the first argument is `int *pi`.
        let value = unsafe { call.pointer::<i32>(0) };
        if call.int(1) == MAX_THREADS_PER_BLOCK && value.get()? > self.most && self.tells(call) {
            value.set(self.most)?;
        }
        Ok(())
    }

    fn best_size(&self, call: &mut Call) -> Result {
        const LIMIT: usize = 5;
        let limit = call.int(LIMIT);
        if (limit == 0 || limit > self.most) && self.tells(call) {
            // SAFETY: the argument is `int blockSizeLimit`.
            unsafe { call.replace(LIMIT, self.most as u64) };
        }
        call.proceed()
    }

    fn active_blocks(&self, call: &mut Call) -> Result {
        call.proceed()?;
        if call.int(2) > self.most && self.tells(call) {
            // SAFETY: the first argument is `int *numBlocks`.
            unsafe { call.pointer::<i32>(0) }.set(0)?;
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
