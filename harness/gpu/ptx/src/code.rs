//! Decoded functions: basic blocks of a few kinds of operation, with everything resolved.

use std::ops::{Deref, DerefMut};

use crate::alu::{ComputeFn, Isa, Lanewise, Role, Subnormals};
use crate::exec::MoveFn;
use crate::registers::{Class, Line, Reg};
use crate::{Space, TrapKind};

#[derive(Default)]
pub struct Function {
    /// The entry first. Lanes that have diverged meet again by always running the lowest block.
    pub blocks: Vec<Block>,
    /// Computes what holds for a whole launch, once for each frame that is set up for the function.
    pub prelude: Vec<Op>,
    /// Computes what holds for a thread of every block, once for each of a block's groups.
    pub thread_prelude: Vec<Op>,
    pub thread_lines: usize,
    pub is_kernel: bool,
    /// Arguments and results pass as 64-bit words.
    pub inputs: Vec<Reg>,
    pub frame_lines: usize,
    pub constants: Vec<Line>,
    pub locations: Vec<Location>,
    pub needs: Needs,
    pub unsupported: Vec<String>,
}

/// What a function asks of the kernel that reaches it.
#[derive(Default)]
pub struct Needs {
    pub local_bytes: u32,
    pub local_align: u32,
    pub shared: Vec<SharedVariable>,
    pub dynamic_shared_align: u64,
    /// Those that it calls or takes the address of.
    pub functions: Vec<usize>,
    pub indirect_calls: bool,
    pub heap: bool,
}

#[derive(Clone, Copy)]
pub struct SharedVariable {
    /// Unique within the module.
    pub id: u64,
    pub size: u64,
    pub align: u64,
}

impl SharedVariable {
    /// What cooperative groups' header expects the driver to set aside.
    pub const RESERVED: Self = Self {
        id: u64::MAX,
        size: 288,
        align: 16,
    };
}

/// An index into [`Function::locations`].
pub type LocationId = Option<u32>;

pub struct Location {
    pub file: u32,
    pub line: u32,
    pub inlined_at: LocationId,
}

/// Operations that the same lanes run from start to end, with nothing else in between.
#[derive(Default)]
pub struct Block {
    pub ops: Vec<Op>,
    pub end: End,
}

/// An output is also an input.
pub const IN_PLACE: u8 = 1;
/// An output lives beyond its block, so the values of lanes that are elsewhere must be kept.
pub const OUTLIVES_BLOCK: u8 = 2;

pub struct Op {
    pub action: Action,
    pub outputs: Regs,
    pub inputs: Regs,
    /// The reasons why the outputs might not be written directly, as bits.
    pub hazards: u8,
    pub location: LocationId,
}

#[derive(Clone, Copy)]
pub enum Action {
    Compute {
        run: ComputeFn,
        class: Class,
        role: Role,
        subnormals: Subnormals,
    },
    Read(Special),
    /// The first input of these three is a 64-bit address.
    Load(Transfer, MoveFn),
    Store(Transfer, MoveFn),
    Atomic(Transfer, CombineFn),
    /// `alloca`: from a 64-bit size to a local address.
    Allocate {
        align: u32,
    },
    /// The input is true where a divisor is zero, which the device is told of.
    CheckDivisor,
    /// Refuses to go on with part of a warp.
    CheckWarps,
    /// `tex.2d`: from a texture object and two coordinates to four channels.
    Sample,
    Fence,
    /// Gives other threads a turn soon.
    Sleep,
}

impl Action {
    pub fn compute<const N: usize>(op: &Lanewise<N>, isa: Isa) -> Self {
        Self::Compute {
            run: isa.choose(op.run),
            class: op.output,
            role: op.role,
            subnormals: op.subnormals,
        }
    }
}

/// The new value of an atomic's target, from the old one and two operands.
pub type CombineFn = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub struct Transfer {
    /// `None` for a generic address.
    pub space: Option<Space>,
    /// What makes a generic address of the operand: its offset, and the start of the space.
    pub bias: u64,
    /// The size of one value, and how many lie side by side.
    pub element: u8,
    pub count: u8,
    /// It may be waiting for another thread's write.
    pub polls: bool,
    /// Chooses an entry in the cache of regions.
    pub site: u8,
}

impl Transfer {
    pub fn size(&self) -> u64 {
        u64::from(self.element * self.count)
    }
}

/// Values that come from the executor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Special {
    /// These four take an axis.
    Thread(u8),
    BlockSize(u8),
    Block(u8),
    GridSize(u8),
    /// The thread's number within its block.
    Rank,
    ActiveMask,
    Nanoseconds,
    GridWorkspace,
    /// Four or eight bytes of the kernel's parameters, at an aligned offset that is in range.
    Parameter {
        offset: u32,
        class: Class,
    },
    /// The address of the call's local memory.
    Frame,
    /// The address of a [`SharedVariable`].
    Shared(u64),
    DynamicShared,
    DynamicSharedSize,
    /// What the last barrier or warp operation gave.
    Received,
    ReceivedFlag,
}

impl Special {
    pub fn holds_for_launch(self) -> bool {
        let of_block = matches!(
            self,
            Self::Shared(_) | Self::DynamicShared | Self::DynamicSharedSize
        );
        of_block
            || matches!(
                self,
                Self::BlockSize(_) | Self::GridSize(_) | Self::Parameter { .. }
            )
    }

    pub fn class(self) -> Class {
        match self {
            Self::Nanoseconds | Self::GridWorkspace | Self::Frame => Class::B64,
            Self::Shared(_) | Self::DynamicShared => Class::B64,
            Self::Parameter { class, .. } => class,
            _ => Class::B32,
        }
    }
}

#[derive(Default)]
pub struct End {
    pub control: Control,
    pub inputs: Vec<Reg>,
    pub outputs: Vec<Reg>,
    /// The blocks that can follow.
    pub next: Vec<u32>,
    pub location: LocationId,
}

#[derive(Default)]
pub enum Control {
    Jump,
    /// To the first of `next` where the input is true.
    Branch,
    Call(usize),
    /// The last input is the function's address.
    CallIndirect,
    CallBuiltin(Builtin),
    Return,
    #[default]
    Exit,
    /// Inputs: the barrier's number, how many threads take part (0 for all), and a vote.
    Barrier {
        waits: bool,
    },
    /// Inputs: the member mask, a value, its upper half or a shuffle's lane, and a shuffle's clamp.
    Warp(Collective),
    Trap(Box<TrapKind>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collective {
    Sync,
    Shuffle(Shuffle),
    /// Gives the members whose value is not zero, and flags whether that is all of them.
    Ballot,
    /// Gives the members with the same value, and flags whether that is all of them.
    Match,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

/// The functions that a driver supplies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Printf,
    Assert,
    Malloc,
    Free,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "vprintf" => Self::Printf,
            "__assertfail" => Self::Assert,
            "malloc" => Self::Malloc,
            "free" => Self::Free,
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        match self {
            Self::Printf => 2,
            Self::Assert => 5,
            Self::Malloc | Self::Free => 1,
        }
    }
}

/// The operands of an operation, held inline.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Regs {
    pub all: [Reg; 5],
    length: u8,
}

impl FromIterator<Reg> for Regs {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Self {
        let mut list = Self::default();
        for reg in regs {
            list.all[usize::from(list.length)] = reg;
            list.length += 1;
        }
        list
    }
}

impl Deref for Regs {
    type Target = [Reg];

    fn deref(&self) -> &[Reg] {
        &self.all[..self.length.into()]
    }
}

impl DerefMut for Regs {
    fn deref_mut(&mut self) -> &mut [Reg] {
        &mut self.all[..self.length.into()]
    }
}
