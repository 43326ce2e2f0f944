//! The machine code through which a static runtime's functions reach ours.
//!
//! The stub is entered with the address of the function's [`Binding`] in `r11`, and the call's
//! arguments untouched. At a function's first call it loads our runtime, which finds the target
//! and has the binding set.

use std::arch::global_asm;
use std::mem::offset_of;
use std::slice;

use shakedown_wire::{Binding, IOCTL_REQUEST};

/// What follows the stub's code. Each place is a distance from the start of this struct.
#[repr(C)]
pub struct Links {
    pub dlopen_entry: u64,
    pub dlopen_index: u64,
    pub dlsym_entry: u64,
    pub dlsym_index: u64,
    pub library: u64,
    /// The name [`BIND_FUNCTION`](shakedown_wire::BIND_FUNCTION).
    pub bind: u64,
    /// The request to send if the library cannot be loaded.
    pub complaint: u64,
    pub complaint_length: u64,
}

global_asm!(
    ".pushsection .rodata",
    ".globl shakedown_stub_start, shakedown_stub_end",
    ".hidden shakedown_stub_start, shakedown_stub_end",
    "shakedown_stub_start:",
    "    cmp byte ptr [r11 + {is_set}], 0",
    "    je 2f",
    "    jmp qword ptr [r11 + {target}]",
    // No function takes a floating-point argument. Nine pushes align the stack.
    "2:  push rdi; push rsi; push rdx; push rcx; push r8; push r9",
    "    push rbx; push r12; push r13",
    "    mov r12, r11",
    "    lea rbx, [rip + 4f]",
    // mold's lazy binding expects the relocation's number in r11.
    "    mov rdi, [rbx + {library}]; add rdi, rbx",
    "    mov esi, {now}",
    "    mov r11, [rbx + {dlopen_index}]",
    "    mov rax, [rbx + {dlopen_entry}]; call qword ptr [rbx + rax]",
    "    test rax, rax; jz 3f",
    "    mov r13, rax",
    "    mov rdi, rax",
    "    mov rsi, [rbx + {bind}]; add rsi, rbx",
    "    mov r11, [rbx + {dlsym_index}]",
    "    mov rax, [rbx + {dlsym_entry}]; call qword ptr [rbx + rax]",
    "    test rax, rax; jz 3f",
    "    mov rdi, r13; mov rsi, r12; call rax",
    "    pop r13; pop r12; pop rbx",
    "    pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
    "    jmp rax",
    // The pushes build an `Envelope` with no room for a reply.
    "3:  mov rax, [rbx + {complaint}]; add rax, rbx",
    "    push 0; push 0; push qword ptr [rbx + {complaint_length}]; push rax",
    "    mov eax, {ioctl}; mov edi, -1; mov esi, {request}; mov rdx, rsp; syscall",
    "    mov eax, {exit}; mov edi, 127; syscall",
    "4:",
    "shakedown_stub_end:",
    ".popsection",
    target = const offset_of!(Binding, target),
    is_set = const offset_of!(Binding, is_set),
    dlopen_entry = const offset_of!(Links, dlopen_entry),
    dlopen_index = const offset_of!(Links, dlopen_index),
    dlsym_entry = const offset_of!(Links, dlsym_entry),
    dlsym_index = const offset_of!(Links, dlsym_index),
    library = const offset_of!(Links, library),
    bind = const offset_of!(Links, bind),
    complaint = const offset_of!(Links, complaint),
    complaint_length = const offset_of!(Links, complaint_length),
    now = const libc::RTLD_NOW,
    ioctl = const libc::SYS_ioctl,
    request = const IOCTL_REQUEST,
    exit = const libc::SYS_exit_group,
);

unsafe extern "C" {
    static shakedown_stub_start: u8;
    static shakedown_stub_end: u8;
}

pub fn code() -> &'static [u8] {
    let (start, end) = (
        &raw const shakedown_stub_start,
        &raw const shakedown_stub_end,
    );
    // SAFETY: the two labels enclose constant bytes.
    unsafe { slice::from_raw_parts(start, end.addr() - start.addr()) }
}

impl Links {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the struct is made of integers, with no padding.
        unsafe { slice::from_raw_parts((&raw const *self).cast(), size_of::<Self>()) }
    }
}
