//! One virtual card, and what it says about itself.

use std::sync::{Arc, Mutex};

use shakedown_cuda::machine::{self, Machine};

use crate::context::Context;
use crate::memory::{Arena, Pool};

/// Fixed, so that a program picks the same launch shapes on every host.
pub const MULTIPROCESSORS: u32 = 4;
pub const MAX_THREADS: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// These four are for textures over linear and pitched memory.
pub const MAX_TEXELS: u32 = 1 << 28;
/// The width and the height in texels, and the pitch in bytes.
pub const MAX_PITCHED_TEXTURE: [u32; 3] = [131_072, 65_000, 2_097_120];
pub const TEXTURE_ALIGNMENT: u32 = 512;
pub const TEXTURE_PITCH_ALIGNMENT: u32 = 32;
/// What a block may have without asking for more.
pub const SHARED_PER_BLOCK: u32 = 48 << 10;
pub const REGISTERS: u32 = 65536;
pub const WARP: u32 = 32;

pub struct Device {
    pub ordinal: i32,
    /// Its place in the machine, whatever `CUDA_VISIBLE_DEVICES` says.
    pub index: u32,
    /// 86 for 8.6.
    pub capability: u32,
    /// It is the one MIG instance of its card.
    pub mig: bool,
    pub arena: Arena,
    pub primary: Mutex<Primary>,
    pub default_pool: Arc<Pool>,
    pub current_pool: Mutex<Arc<Pool>>,
}

/// The context that all libraries in a process share.
#[derive(Default)]
pub struct Primary {
    pub context: Option<Arc<Context>>,
    pub users: u32,
    pub flags: u32,
}

/// What one multiprocessor holds at a time.
pub struct Multiprocessor {
    pub threads: u32,
    pub blocks: u32,
    pub shared: u32,
    /// The shared memory that the system takes from each block.
    pub reserved: u32,
}

impl Device {
    pub fn new(ordinal: i32, index: u32, machine: Machine) -> Self {
        let default_pool = Pool::create(ordinal, u64::MAX);
        Self {
            ordinal,
            index,
            capability: machine.capability,
            mig: machine.mig,
            arena: Arena::new(machine.memory),
            primary: Mutex::default(),
            current_pool: Mutex::new(default_pool.clone()),
            default_pool,
        }
    }

    /// A MIG instance has no peer on another card.
    pub fn is_peer_of(&self, other: &Self) -> bool {
        self.index != other.index && !self.mig
    }

    pub fn multiprocessor(&self) -> Multiprocessor {
        let (threads, blocks, shared_kib) = match self.capability {
            ..50 => (2048, 16, 48),
            50..75 => (2048, 32, 96),
            75..80 => (1024, 16, 64),
            80..86 => (2048, 32, 164),
            86..=88 => (1536, 16, 100),
            90..110 => (2048, 32, 228),
            _ => (1536, 24, 100),
        };
        Multiprocessor {
            threads,
            blocks,
            shared: shared_kib << 10,
            reserved: if self.capability >= 80 { 1024 } else { 0 },
        }
    }

    /// The most shared memory that a block can ask for.
    pub fn shared_opt_in(&self) -> u32 {
        let unit = self.multiprocessor();
        unit.shared - unit.reserved
    }

    /// The value of a `CUdevice_attribute`. What the card lacks, such as CUDA arrays, is zero.
    pub fn attribute(&self, attribute: u32) -> Option<i32> {
        let unit = self.multiprocessor();
        let value = match attribute {
            1 => MAX_THREADS,
            2..=4 => MAX_BLOCK[attribute as usize - 2],
            5..=7 => MAX_GRID[attribute as usize - 5],
            8 => SHARED_PER_BLOCK,
            9 => 64 << 10, // constant memory
            10 => WARP,
            11 => i32::MAX as u32, // pitch
            12 | 82 => REGISTERS,
            13 | 36 => machine::CLOCK_MHZ * 1000, // core and memory clocks, in kHz
            14 | 30 => TEXTURE_ALIGNMENT,         // also that of surfaces
            16 => MULTIPROCESSORS,
            33 => machine::pci_bus(self.index),
            37 => machine::MEMORY_BUS_BITS,
            38 => 1 << 20, // L2 cache
            39 => unit.threads,
            40 => 2, // copy engines
            51 => TEXTURE_PITCH_ALIGNMENT,
            69 => MAX_TEXELS,
            70..=72 => MAX_PITCHED_TEXTURE[attribute as usize - 70],
            75 => self.capability / 10,
            76 => self.capability % 10,
            81 => unit.shared,
            87 => 2, // single to double precision speed
            97 => self.shared_opt_in(),
            106 => unit.blocks,
            111 => unit.reserved,
            126 => 1,                     // memory synchronisation domains
            131 => return Some(-1),       // NUMA node
            15 | 31 | 78 | 90 | 95 => 1,  // ways to schedule work
            19 | 41 | 91 | 99 | 113 => 1, // mapped and registered host memory, in one address space
            79 | 80 => 1,                 // L1 caches
            83 | 89 => 1,                 // managed memory, with concurrent access
            115 => 1,                     // memory pools
            0 | 148.. => return None,
            _ => 0,
        };
        Some(value as i32)
    }
}

impl Primary {
    pub fn shut_down(&mut self) {
        self.flags = 0;
        if let Some(context) = &self.context {
            context.shut_down();
        }
    }
}
