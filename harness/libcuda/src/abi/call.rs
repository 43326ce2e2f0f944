//! A call on its way from the program to the driver.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use shakedown_cuda::{Result, Status};

use super::Entry;
use crate::fault;
use crate::layer::Hook;
use crate::symbol::Symbol;

/// The argument registers that driver calls use.
#[repr(C)]
pub struct Registers {
    integers: [u64; 6],
    floats: [f64; 2],
}

/// The most that a driver call passes on the stack (`cuTensorMapEncodeIm2colWide`).
#[repr(C)]
#[derive(Clone, Copy)]
pub struct StackWords([u64; 10]);

/// Any driver call's arguments.
#[derive(Default)]
pub struct Arguments {
    words: [u64; 16],
    floats: [f64; 2],
}

impl Arguments {
    pub(super) fn new(registers: &Registers, stack: StackWords) -> Self {
        let mut arguments = Self::of(&registers.integers);
        arguments.words[6..].copy_from_slice(&stack.0);
        arguments.floats = registers.floats;
        arguments
    }

    pub fn of(words: &[u64]) -> Self {
        let mut arguments = Self::default();
        arguments.words[..words.len()].copy_from_slice(words);
        arguments
    }

    /// # Safety
    /// `function` is a driver call, and these arguments are right for it.
    pub unsafe fn pass_to(&self, function: NonNull<c_void>) -> Result {
        type Widest =
            unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, f64, f64, StackWords) -> u32;
        let [a, b, c, d, e, f, stack @ ..] = self.words;
        let [x, y] = self.floats;
        // SAFETY: a function ignores arguments past its own, and the caller clears the stack.
        Status(unsafe {
            let function = std::mem::transmute::<NonNull<c_void>, Widest>(function);
            function(a, b, c, d, e, f, x, y, StackWords(stack))
        })
        .result()
    }
}

pub struct Call {
    pub symbol: Symbol,
    entry: &'static Entry,
    arguments: Arguments,
    remaining: &'static [Hook],
}

impl Call {
    /// # Safety
    /// The arguments are right for the entry.
    pub(super) unsafe fn new(
        entry: &'static Entry,
        symbol: Symbol,
        arguments: Arguments,
        hooks: &'static [Hook],
    ) -> Self {
        Self {
            symbol,
            entry,
            arguments,
            remaining: hooks,
        }
    }

    /// Hands the call to the next hook, or after the last to the driver.
    pub fn proceed(&mut self) -> Result {
        if let Some((hook, remaining)) = self.remaining.split_first() {
            self.remaining = remaining;
            return hook(self);
        }
        let Some(target) = self.entry.target() else {
            fault::tolerably_unsupported(format!("{}, which the driver lacks", self.symbol.name));
            return Err(Status::NOT_SUPPORTED);
        };
        // SAFETY: promised to `new` and `replace`.
        unsafe { self.arguments.pass_to(target) }
    }

    /// A 64-bit argument: a size, an address or a handle.
    pub fn word(&self, index: usize) -> u64 {
        self.arguments.words[index]
    }

    /// A 32-bit argument. The rest of its word is junk.
    pub fn int(&self, index: usize) -> i32 {
        self.word(index) as i32
    }

    /// # Safety
    /// The argument is null, or points to a `T` for as long as the result is used.
    pub unsafe fn pointer<T>(&self, index: usize) -> Pointer<T> {
        // SAFETY: the caller's promise.
        unsafe { Pointer::new(self.word(index)) }
    }

    /// # Safety
    /// The argument is null or a C string.
    pub unsafe fn text(&self, index: usize) -> Option<&CStr> {
        let text = self.word(index) as *const c_char;
        // SAFETY: the caller's promise.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
    }

    /// # Safety
    /// The value is as valid for this argument as the one it replaces, until the call is over.
    pub unsafe fn replace(&mut self, index: usize, value: u64) {
        self.arguments.words[index] = value;
    }
}

/// A pointer from the program: null, or valid.
#[derive(Clone, Copy)]
pub struct Pointer<T>(Option<NonNull<T>>);

impl<T> Pointer<T> {
    /// # Safety
    /// The address is 0, or that of a `T` for as long as the result is used.
    pub unsafe fn new(address: u64) -> Self {
        Self(NonNull::new(address as *mut T))
    }

    /// # Safety
    /// It points to an array with more than `index` items.
    pub unsafe fn at(&self, index: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(self.0.map(|first| unsafe { first.add(index) }))
    }

    pub fn get(&self) -> Result<T> {
        let pointer = self.0.ok_or(Status::INVALID_VALUE)?;
        // SAFETY: promised to `new`.
        Ok(unsafe { pointer.read_unaligned() })
    }

    pub fn set(&self, value: T) -> Result {
        let pointer = self.0.ok_or(Status::INVALID_VALUE)?;
        // SAFETY: promised to `new`.
        unsafe { pointer.write_unaligned(value) };
        Ok(())
    }
}
