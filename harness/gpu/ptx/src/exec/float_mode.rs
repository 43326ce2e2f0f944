//! Kernels run on the caller's thread, whose program may flush subnormals, round otherwise, or
//! trap on a division by zero.

use crate::alu::Subnormals;

/// Whether a worker's processor flushes subnormals. Operations with `.ftz` come in long runs, so
/// the mode is changed only when one needs the other.
pub struct Flushing {
    /// The need that the present mode does not meet.
    unmet: Subnormals,
}

impl Flushing {
    /// As under a [`DefaultFloatMode`].
    pub const OFF: Self = Self {
        unmet: Subnormals::Flush,
    };

    #[inline(always)]
    pub fn require(&mut self, need: Subnormals) {
        if need == self.unmet {
            self.switch();
        }
    }

    #[cold]
    #[inline(never)]
    fn switch(&mut self) {
        let (word, unmet) = match self.unmet {
            Subnormals::Flush => (control::FLUSHING, Subnormals::Keep),
            _ => (control::DEFAULT, Subnormals::Flush),
        };
        control::set(word);
        self.unmet = unmet;
    }
}

/// Holds the default floating-point mode until it is dropped.
pub struct DefaultFloatMode {
    saved: control::Word,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        let saved = control::get();
        control::set(control::DEFAULT);
        Self { saved }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        control::set(self.saved);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    pub type Word = u32;
    pub const DEFAULT: Word = 0x1f80;
    /// This adds "flush to zero" and "denormals are zero".
    pub const FLUSHING: Word = DEFAULT | 0x8040;

    pub fn get() -> Word {
        let mut word = 0;
        // SAFETY: writes four bytes to a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack)) };
        word
    }

    pub fn set(word: Word) {
        // SAFETY: sets the mode that Rust assumes, the caller's own, or one in which only the
        // operations that ask for it compute with floats.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    pub const DEFAULT: Word = 0;
    pub const FLUSHING: Word = 1 << 24;

    pub fn get() -> Word {
        let word;
        // SAFETY: reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack)) };
        word
    }

    pub fn set(word: Word) {
        // SAFETY: sets the mode that Rust assumes, the caller's own, or one in which only the
        // operations that ask for it compute with floats.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}
