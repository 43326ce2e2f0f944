//! Kernels run on the caller's thread, whose program may flush subnormals, round otherwise, or
//! trap on a division by zero.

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

    pub fn get() -> Word {
        let mut word = 0;
        // SAFETY: writes four bytes to a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack)) };
        word
    }

    pub fn set(word: Word) {
        // SAFETY: sets either the mode that Rust assumes, or the caller's own.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    pub const DEFAULT: Word = 0;

    pub fn get() -> Word {
        let word;
        // SAFETY: reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack)) };
        word
    }

    pub fn set(word: Word) {
        // SAFETY: sets either the mode that Rust assumes, or the caller's own.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}
