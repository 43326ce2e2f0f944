//! One run of a kernel: what it can reach, and what its failure means.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use shakedown_cuda::routine::Routine;
use shakedown_cuda::types::{Address, KernelNode};
use shakedown_cuda::{Handle, Lock, Result, Status};
use shakedown_ptx::{Access, Device, Kernel, Region, Space, Trap, TrapKind};

use crate::config::skips_kernels;
use crate::context::{Context, HEAP_LIMIT};
use crate::memory::{Allocation, Kind, space};
use crate::{report, routine};

pub struct KernelRun {
    pub context: Arc<Context>,
    pub function: Handle,
    pub kernel: Kernel,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub parameters: Vec<u8>,
    /// Pointers into `parameters`, for a program that asks a graph about them.
    pub arguments: OnceLock<Vec<Address>>,
    pub cooperative: bool,
}

impl KernelRun {
    pub fn describe(&self) -> Result<KernelNode> {
        if skips_kernels() && self.kernel.parameters().is_empty() {
            return Err(report::refuses(
                "the arguments of a skipped kernel in a graph",
            ));
        }
        let start = self.parameters.as_ptr() as Address;
        let pointers = self
            .kernel
            .parameters()
            .iter()
            .map(|it| start + it.offset as u64);
        Ok(KernelNode {
            function: self.function,
            grid: self.grid,
            block: self.block,
            dynamic_shared: self.dynamic_shared,
            arguments: self.arguments.get_or_init(|| pointers.collect()).as_ptr() as Address,
            extra: 0,
        })
    }

    pub fn run(&self) {
        let reach = Reach {
            context: &self.context,
            held: Mutex::default(),
        };
        let outcome = match Routine::of(&self.parameters) {
            Some(routine) => routine::run(&routine, self.kernel.name(), &reach),
            None => self.kernel.launch(&shakedown_ptx::Launch {
                grid: self.grid,
                block: self.block,
                dynamic_shared: self.dynamic_shared,
                parameters: &self.parameters,
                cooperative: self.cooperative,
                device: &reach,
            }),
        };
        if let Err(trap) = outcome {
            self.fail(&trap);
        }
    }

    fn fail(&self, trap: &Trap) {
        let status = match trap.kind {
            TrapKind::IllegalAddress(_) | TrapKind::StackOverflow => Status::ILLEGAL_ADDRESS,
            TrapKind::Misaligned(_) => Status::MISALIGNED_ADDRESS,
            TrapKind::Assert { .. } => Status::ASSERT,
            TrapKind::BadCall(_) => Status::INVALID_PC,
            _ => Status::LAUNCH_FAILED,
        };
        if !self.context.fail(status) {
            return;
        }
        match &trap.kind {
            TrapKind::Unsupported(_) | TrapKind::OutOfHostMemory => {
                let text = trap.to_string();
                return report::cannot_run(
                    text.strip_prefix("unsupported ").unwrap_or(&text).into(),
                );
            }
            TrapKind::IllegalAddress(access) if access.space == Space::Global => {
                report::diagnose(format!("{trap}: the address is {}", self.locate(access)));
            }
            TrapKind::Assert {
                condition,
                file,
                line,
                function,
            } => {
                let ([bx, by, bz], [tx, ty, tz]) = (trap.block, trap.thread);
                self.context.print_assertion(&format!(
                    "{file}:{line}: {function}: block: [{bx},{by},{bz}], \
                     thread: [{tx},{ty},{tz}] Assertion `{condition}` failed.\n"
                ));
            }
            _ => report::diagnose(trap.to_string()),
        }
        if let Some(division) = &self.context.settings.locked().division_by_zero {
            report::diagnose(format!(
                "before that came an {division}, which is no error on a GPU"
            ));
        }
        self.context.device.arena.explain_if_crowded();
    }

    fn locate(&self, access: &Access) -> String {
        let Some(allocation) = space::find(access.address) else {
            return space::describe_stray(access.address);
        };
        if !can_reach(&self.context, &allocation) {
            let ordinal = allocation.owner.device.ordinal;
            format!("in {allocation}, which belongs to another context, on device {ordinal}")
        } else if access.write && !allocation.writable {
            format!("in {allocation}, which is read-only")
        } else {
            format!("too near the end of {allocation}")
        }
    }
}

fn can_reach(context: &Context, allocation: &Allocation) -> bool {
    let owner = allocation.owner.context;
    match &allocation.kind {
        Kind::Device | Kind::Heap => {
            owner == context.handle || context.settings.locked().peers.contains(&owner)
        }
        Kind::Pooled(pool) => pool.state.locked().users.contains(&context.device.ordinal),
        Kind::Managed(_) | Kind::Pinned { .. } | Kind::Registered { .. } => true,
    }
}

struct Reach<'a> {
    context: &'a Context,
    /// What the kernel has touched, by id, kept alive even if the program frees it meanwhile.
    held: Mutex<BTreeMap<u64, Arc<Allocation>>>,
}

// SAFETY: `held` keeps each region's memory until the launch is over, and both of its addresses
// have the same offset in their pages.
unsafe impl Device for Reach<'_> {
    fn region(&self, address: u64) -> Option<Region> {
        let allocation = space::find(address).filter(|found| can_reach(self.context, found))?;
        let region = Region {
            address: allocation.address,
            length: allocation.length,
            host: allocation.host as *mut u8,
            writable: allocation.writable,
        };
        self.held.locked().insert(allocation.id, allocation);
        Some(region)
    }

    fn print(&self, text: &[u8]) {
        self.context.print(text);
    }

    fn malloc(&self, size: u64) -> Option<u64> {
        let mut settings = self.context.settings.locked();
        let used = settings.heap_used.checked_add(size);
        let used = used.filter(|&used| used <= settings.limits[HEAP_LIMIT])?;
        let block = Allocation::on_device(self.context.owner(), Kind::Heap, size);
        let address = block.and_then(space::insert).ok()?.address;
        settings.heap_used = used;
        Some(address)
    }

    fn free(&self, address: u64) -> bool {
        let mut settings = self.context.settings.locked();
        let block = space::starting_at(address).filter(|block| {
            matches!(block.kind, Kind::Heap) && block.owner.context == self.context.handle
        });
        block
            .inspect(|block| {
                space::remove(block);
                settings.heap_used -= block.length;
            })
            .is_some()
    }

    fn divided_by_zero(&self, division: Trap) {
        self.context.settings.locked().division_by_zero = Some(division);
    }

    fn cancelled(&self) -> bool {
        self.context.failure().is_err()
    }
}
