//! Register files, as structures of arrays.
//!
//! A register is a header line and then one value for each lane. When all lanes agree it is
//! *uniform*: only the first warp is stored, and the header makes every warp read that one. So the
//! same loop serves any mix of uniform and varying operands, and an operation on uniform operands
//! runs for one warp. Constants are uniform registers in a file of their own.

use std::ptr;

use crate::code::{IN_PLACE, OUTLIVES_BLOCK};
use crate::lanes::{self, LANES, Mask, WARP, WARPS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// One [`Mask`].
    Pred,
    B32,
    B64,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Pred, Self::B32, Self::B64];

    /// The size of a register, without its header.
    #[inline(always)]
    pub const fn lines(self) -> usize {
        match self {
            Self::Pred => 1,
            Self::B32 => LANES * 4 / LINE,
            Self::B64 => LANES * 8 / LINE,
        }
    }
}

/// A type that a lane can hold. Any bits are a valid value.
pub trait Lane: Copy {
    const IS_FLOAT: bool = false;
    const CLASS: Class = if size_of::<Self>() == 4 {
        Class::B32
    } else {
        Class::B64
    };
}

impl Lane for u32 {}
impl Lane for i32 {}
impl Lane for f32 {
    const IS_FLOAT: bool = true;
}
impl Lane for u64 {}
impl Lane for i64 {}
impl Lane for f64 {
    const IS_FLOAT: bool = true;
}

pub const LINE: usize = 32;

/// The unit of aligned storage.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Line(pub [u8; LINE]);

/// Views a register's lines as one array for each warp.
#[inline(always)]
pub fn as_warps<T: Lane>(lines: &mut [Line]) -> &mut [[T; WARP]; WARPS] {
    assert!(lines.len() >= T::CLASS.lines());
    // SAFETY: the lines are long enough and aligned, and any bits are a valid `T`.
    unsafe { &mut *lines.as_mut_ptr().cast() }
}

/// The warp that starts with this lane.
///
/// # Safety
///
/// The lines are a register of `T`, and the lane is one of a group's.
#[inline(always)]
pub unsafe fn warp_in<T: Lane>(lines: &mut [Line], lane: usize) -> &mut [T; WARP] {
    // SAFETY: the caller's promise.
    unsafe { &mut *lines.as_mut_ptr().cast::<T>().add(lane).cast() }
}

#[inline(always)]
pub fn set_mask(lines: &mut [Line], mask: Mask) {
    lines[0].0[..size_of::<Mask>()].copy_from_slice(&mask.to_ne_bytes());
}

/// A register's number while a function is being compiled, and its byte offset afterwards.
/// The offset's lowest two bits say whether it lies in the frame, the constant file or the thread file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reg(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The register whose header is line `header` of a frame.
    pub fn in_frame(header: usize) -> Self {
        Self(((header + 1) * LINE) as u32)
    }

    pub fn in_thread_file(self) -> Self {
        Self(self.0 | 2)
    }

    /// Appends a constant to a constant file.
    pub fn constant(file: &mut Vec<Line>, class: Class, value: u64) -> Self {
        let reg = Self(Self::in_frame(file.len()).0 | 1);
        let (pattern, lines) = match class {
            Class::Pred => (if value == 0 { 0 } else { u64::MAX }, 1),
            Class::B32 => (value << 32 | value & 0xffff_ffff, class.lines() / WARPS),
            Class::B64 => (value, class.lines() / WARPS),
        };
        let line = Line(std::array::from_fn(|byte| pattern.to_ne_bytes()[byte % 8]));
        file.push(Line::default());
        file.extend(std::iter::repeat_n(line, lines));
        reg
    }
}

/// The registers of one call.
pub struct File {
    /// Indexed by an offset's lowest two bits.
    bases: [*mut u8; 4],
}

impl File {
    pub fn new(frame: &mut [Line], constants: &[Line], thread_file: *mut Line) -> Self {
        let constants = constants.as_ptr().cast_mut().cast::<u8>().wrapping_sub(1);
        let thread_file = thread_file.cast::<u8>().wrapping_sub(2);
        let bases = [
            frame.as_mut_ptr().cast(),
            constants,
            thread_file,
            ptr::null_mut(),
        ];
        Self { bases }
    }

    #[inline(always)]
    pub fn get(&self, reg: Reg) -> Register {
        Register(self.bases[reg.index() & 3].wrapping_add(reg.index()))
    }
}

/// The running lanes, and their registers.
pub struct Active {
    pub file: File,
    pub frame: usize,
    pub lanes: Mask,
    /// The frame's other lanes, whose registers must survive.
    pub keep: Mask,
    /// The [`Op::hazards`](crate::code::Op::hazards) that hold for these lanes.
    pub hazards: u8,
    /// The first lanes of the first and of the last warp that has a running lane.
    span: (usize, usize),
}

impl Active {
    pub fn new(file: File, frame: usize) -> Self {
        Self {
            file,
            frame,
            lanes: 0,
            keep: 0,
            hazards: 0,
            span: (0, 0),
        }
    }

    /// `lanes` is not empty.
    #[inline(always)]
    pub fn set_lanes(&mut self, lanes: Mask, in_frame: Mask) {
        self.keep = in_frame & !lanes;
        self.hazards = IN_PLACE | if self.keep == 0 { 0 } else { OUTLIVES_BLOCK };
        let idle = |warp: usize| usize::from(lanes::in_warp(lanes, warp) == 0);
        let (a, b, c, d) = (idle(0), idle(1), idle(2), idle(3));
        let (before, after) = (a + (a & b) + (a & b & c), d + (d & c) + (d & c & b));
        (self.lanes, self.span) = (lanes, (before * WARP, (WARPS - 1 - after) * WARP));
    }

    /// The first lanes of the first and of the last warp to compute. Testing each warp for idleness
    /// would cost more than it saves.
    #[inline(always)]
    pub fn span(&self, uniform: bool) -> (usize, usize) {
        if uniform { (0, 0) } else { self.span }
    }
}

/// A register that is being read, with its header at hand.
#[derive(Clone, Copy)]
pub struct Values<T> {
    start: *const T,
    /// Masks the number of a lane. Whatever it holds leads to one of the register's warps, so a
    /// frame needs no clearing before it is reused.
    pub mask: usize,
}

impl<T> Values<T> {
    /// The warp that starts with this lane.
    ///
    /// # Safety
    ///
    /// As for a [`Register`].
    #[inline(always)]
    pub unsafe fn warp_from<'a>(self, lane: usize) -> &'a [T; WARP] {
        // SAFETY: the caller's promise. A constant is uniform, so its missing warps are never reached.
        unsafe { &*self.start.add(lane & self.mask).cast() }
    }
}

/// Points at a register's values.
///
/// Every unsafe method needs the same: the file is still there, the register is used as the class
/// that it was allocated for, and a constant is never written. Lowering ensures the last two, by
/// converting each operand to the class that its operation declares.
#[derive(Clone, Copy)]
pub struct Register(*mut u8);

impl Register {
    /// A free-standing register of any class.
    pub fn within(lines: &mut [Line; 1 + Class::B64.lines()]) -> Self {
        Self(lines.as_mut_ptr().wrapping_add(1).cast())
    }

    #[inline(always)]
    fn header(self) -> *mut usize {
        self.0.wrapping_sub(LINE).cast()
    }

    #[inline(always)]
    pub unsafe fn values<T: Lane>(self) -> Values<T> {
        Values {
            start: self.0.cast(),
            // SAFETY: see the type.
            mask: unsafe { *self.header() },
        }
    }

    #[inline(always)]
    pub unsafe fn is_uniform(self) -> bool {
        // SAFETY: see the type.
        unsafe { *self.header() == 0 }
    }

    #[inline(always)]
    pub unsafe fn set_uniform(self, uniform: bool) {
        // SAFETY: see the type.
        unsafe { *self.header() = usize::from(uniform).wrapping_sub(1) }
    }

    #[inline(always)]
    pub unsafe fn warp<'a, T: Lane>(self, warp: usize) -> &'a [T; WARP] {
        // SAFETY: see the type.
        unsafe { self.values().warp_from(warp * WARP) }
    }

    #[inline(always)]
    pub unsafe fn lane<T: Lane>(self, lane: usize) -> T {
        // SAFETY: see the type.
        unsafe { self.warp(lane / WARP)[lane % WARP] }
    }

    /// A lane of a 64-bit register if `wide`, and otherwise of a 32-bit one.
    #[inline(always)]
    pub unsafe fn bits(self, lane: usize, wide: bool) -> u64 {
        // SAFETY: see the type.
        unsafe {
            if wide {
                self.lane(lane)
            } else {
                self.lane::<u32>(lane).into()
            }
        }
    }

    #[inline(always)]
    pub unsafe fn mask(self) -> Mask {
        // SAFETY: see the type.
        unsafe { *self.0.cast() }
    }

    /// The caller also ensures that nothing reads the register while the result is in use.
    #[inline(always)]
    pub unsafe fn lines<'a>(self, class: Class) -> &'a mut [Line] {
        // SAFETY: see the type.
        unsafe { std::slice::from_raw_parts_mut(self.0.cast(), class.lines()) }
    }

    /// Makes the register varying, so that single lanes can be written and those in `keep` survive.
    #[inline(always)]
    pub unsafe fn vary<'a, T: Lane>(self, keep: Mask) -> &'a mut [[T; WARP]; WARPS] {
        let warps = self.0.cast::<[T; WARP]>();
        // SAFETY: see the type.
        unsafe {
            if keep != 0 && self.is_uniform() {
                for warp in 1..WARPS {
                    ptr::copy_nonoverlapping(warps, warps.add(warp), 1);
                }
            }
            self.set_uniform(false);
            &mut *warps.cast()
        }
    }
}
