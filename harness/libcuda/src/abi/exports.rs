//! The only assembly: a stub for each symbol, and the routine that saves a call's registers.

use std::arch::naked_asm;

use super::call::Registers;
use super::entry::{Entry, dispatch};

macro_rules! exports {
    ($count:literal; $($index:literal $name:ident)*) => {
        /// Sorted by name.
        pub static ENTRIES: [Entry; $count] = [$(Entry::new(stringify!($name), $name)),*];

        $(
            // SAFETY: r11 is scratch at a call, and an entry begins with where to jump.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                naked_asm!(
                    "lea r11, [rip + {entries} + {offset}]",
                    "jmp [r11]",
                    entries = sym ENTRIES,
                    offset = const $index * size_of::<Entry>(),
                )
            }
        )*
    };
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));

/// Calls [`dispatch`] with the entry in r11, the argument registers and the stack's arguments.
// SAFETY: it keeps the stack aligned, and touches only scratch registers and its own frame.
#[unsafe(naked)]
pub unsafe extern "C" fn intercept() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, {frame}",
        ".cfi_adjust_cfa_offset {frame}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        "movsd [rsp + 48], xmm0",
        "movsd [rsp + 56], xmm1",
        "mov rdi, r11",
        "mov rsi, rsp",
        "lea rdx, [rsp + {frame} + 8]",
        "call {dispatch}",
        "add rsp, {frame}",
        ".cfi_adjust_cfa_offset -{frame}",
        "ret",
        ".cfi_endproc",
        frame = const size_of::<Registers>() + 8,
        dispatch = sym dispatch,
    )
}
