//! A kernel in one context: its attributes, and the launches that fit it.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status, require};
use shakedown_ptx::{Kernel, Program, VariableKind};

use super::Module;
use crate::context::Context;
use crate::device::{Device, MAX_BLOCK, MAX_GRID, MAX_THREADS, SHARED_PER_BLOCK, WARP};
use crate::handles::Table;

/// There are no registers to count. This many never limit a block.
const REGISTERS_PER_THREAD: u32 = 32;
const MAX_DYNAMIC_SHARED: u32 = 8;
const CARVEOUT: u32 = 9;

pub static FUNCTIONS: Table<Function> = Table::new();

pub struct Function {
    pub handle: Handle,
    pub module: Handle,
    pub context: Arc<Context>,
    pub name: CString,
    pub kernel: Kernel,
    pub tuning: Mutex<Tuning>,
    pub staged: Mutex<Staged>,
    /// What was set on the library's kernel, if it is an instance of one.
    pub(super) inherited: Mutex<Tuning>,
    program: Program,
}

/// What a program has set for launches with `cuLaunchGrid`.
#[derive(Clone, Default)]
pub struct Staged {
    pub block: Option<[u32; 3]>,
    pub dynamic_shared: u32,
    pub parameters: Vec<u8>,
    pub parameter_bytes: usize,
}

/// All that a kernel's attributes depend on.
pub struct Profile<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub device: &'a Device,
    pub tuning: Tuning,
}

/// The attributes that a program has set.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    max_dynamic_shared: Option<u32>,
    carveout: Option<i32>,
}

impl Tuning {
    pub fn set(&mut self, attribute: u32, value: i32, kernel: &Kernel, device: &Device) -> Result {
        match attribute {
            MAX_DYNAMIC_SHARED => {
                let room = device
                    .shared_opt_in()
                    .saturating_sub(kernel.resources().static_shared);
                require(u32::try_from(value).is_ok_and(|bytes| bytes <= room))?;
                self.max_dynamic_shared = Some(value as u32);
            }
            CARVEOUT if (-1..=100).contains(&value) => self.carveout = Some(value),
            _ => return Err(Status::INVALID_VALUE),
        }
        Ok(())
    }

    /// These settings, and the `fallback` for what is not set.
    fn or(self, fallback: Self) -> Self {
        Self {
            max_dynamic_shared: self.max_dynamic_shared.or(fallback.max_dynamic_shared),
            carveout: self.carveout.or(fallback.carveout),
        }
    }
}

impl Function {
    pub(super) fn create(module: &Module, kernel: Kernel) -> Arc<Self> {
        FUNCTIONS.add(|handle| Self {
            handle,
            module: module.handle,
            context: module.context.clone(),
            name: CString::new(kernel.name()).unwrap_or_default(),
            kernel,
            tuning: Mutex::default(),
            staged: Mutex::default(),
            inherited: Mutex::default(),
            program: module.program().clone(),
        })
    }

    pub fn profile(&self) -> Profile<'_> {
        Profile {
            program: &self.program,
            kernel: &self.kernel,
            device: self.context.device,
            tuning: self.tuning.locked().or(*self.inherited.locked()),
        }
    }
}

impl Profile<'_> {
    fn constant_bytes(&self) -> u64 {
        let variables = self.program.variables().iter();
        let constants = variables.filter(|variable| variable.kind == VariableKind::Constant);
        constants.map(|constant| constant.size).sum()
    }

    pub fn max_threads(&self) -> u32 {
        self.kernel
            .max_threads()
            .map_or(MAX_THREADS, |bound| bound.min(MAX_THREADS))
    }

    pub fn static_shared(&self) -> u32 {
        self.kernel.resources().static_shared
    }

    pub fn max_dynamic_shared(&self) -> u32 {
        let set = self.tuning.max_dynamic_shared;
        set.unwrap_or_else(|| SHARED_PER_BLOCK.saturating_sub(self.static_shared()))
    }

    /// The value of a `CUfunction_attribute`.
    pub fn attribute(&self, attribute: u32) -> Result<i32> {
        let value = match attribute {
            0 => self.max_threads(),
            1 => self.static_shared(),
            2 => self.constant_bytes() as u32,
            3 => self.kernel.resources().local,
            4 => REGISTERS_PER_THREAD,
            5 => self.program.target(),
            6 => self.device.capability,
            MAX_DYNAMIC_SHARED => self.max_dynamic_shared(),
            CARVEOUT => return Ok(self.tuning.carveout.unwrap_or(-1)),
            7 | 10..=15 => 0, // caching mode and clusters
            _ => return Err(Status::INVALID_VALUE),
        };
        Ok(value as i32)
    }

    pub fn check_launch(&self, grid: [u32; 3], block: [u32; 3], dynamic_shared: u32) -> Result {
        let within = |size: [u32; 3], most: [u32; 3]| {
            (0..3).all(|axis| (1..=most[axis]).contains(&size[axis]))
        };
        require(within(grid, MAX_GRID) && within(block, MAX_BLOCK))?;
        require(block.iter().product::<u32>() <= self.max_threads())?;
        require(
            self.kernel
                .required_block()
                .is_none_or(|required| required == block),
        )?;
        require(dynamic_shared <= self.max_dynamic_shared())
    }

    /// How many such blocks one multiprocessor holds at once.
    pub fn occupancy(&self, threads: u32, dynamic_shared: usize) -> u32 {
        if !(1..=self.max_threads()).contains(&threads)
            || dynamic_shared > self.max_dynamic_shared() as usize
        {
            return 0;
        }
        let unit = self.device.multiprocessor();
        let shared = self.static_shared() + dynamic_shared as u32 + unit.reserved;
        let by_threads = unit.threads / threads.next_multiple_of(WARP);
        unit.blocks.min(by_threads).min(unit.shared / shared.max(1))
    }
}
