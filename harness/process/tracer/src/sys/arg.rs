//! A call's arguments, which can be read, replaced and trapped without naming their positions.

use std::ops::Deref;

use syscalls::Sysno;

use crate::Remote;
use crate::filter::Condition;

/// A system call as the program made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Syscall {
    pub number: Sysno,
    pub(crate) args: [u64; 6],
}

impl Syscall {
    pub(super) fn arg<T: Word>(&self, position: usize) -> Arg<T> {
        Arg(T::from_word(self.args[position]), Position(position))
    }
}

/// A type that the kernel reads from one register.
pub trait Word {
    fn from_word(word: u64) -> Self;
}

impl Word for u64 {
    fn from_word(word: u64) -> Self {
        word
    }
}

impl Word for i32 {
    fn from_word(word: u64) -> Self {
        word as Self
    }
}

impl Word for Remote {
    fn from_word(word: u64) -> Self {
        Self(word)
    }
}

/// An argument's position, which only decoding a call can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub(crate) usize);

/// An argument that dereferences to its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arg<T>(T, pub(crate) Position);

impl<T> Deref for Arg<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A change to a call that has not been made yet: see [`Entry::apply`](crate::Entry::apply).
pub enum Edit {
    /// The call is skipped, and returns this.
    Answer(usize),
    /// The kernel carries out another call, with the same arguments.
    Call(Sysno),
    Value(Position, u64),
    /// The argument points at a copy of these bytes.
    Data(Position, Vec<u8>),
}

impl Arg<u64> {
    pub fn set(self, value: u64) -> Edit {
        Edit::Value(self.1, value)
    }
}

impl Arg<Remote> {
    pub fn point_at(self, bytes: Vec<u8>) -> Edit {
        Edit::Data(self.1, bytes)
    }

    pub fn advance(self, bytes: u64) -> Edit {
        Edit::Value(self.1, (self.0 + bytes).0)
    }
}

impl Arg<i32> {
    pub fn set(self, value: i32) -> Edit {
        Edit::Value(self.1, value.cast_unsigned().into())
    }

    pub fn when_equal(self, value: i32) -> Condition {
        Condition::Equals(self.1, value as u32)
    }

    pub fn when_any_bit(self, mask: i32) -> Condition {
        Condition::AnyBit(self.1, mask as u32)
    }

    pub fn when_no_bit(self, mask: i32) -> Condition {
        Condition::NoBit(self.1, mask as u32)
    }
}
