//! Forbids core files, which the kernel writes with no call that could be redirected.

use std::ptr;

use shakedown_tracer::Pid;

/// Call this before a process takes a signal. If it has raised its limit, the kernel would
/// write a core file into its real working directory.
pub fn forbid_core_file(pid: Pid) {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: each pointer is null or to a live `rlimit`.
    unsafe {
        if libc::prlimit(pid.0, libc::RLIMIT_CORE, ptr::null(), &mut limit) == 0 {
            limit.rlim_cur = 0;
            libc::prlimit(pid.0, libc::RLIMIT_CORE, &limit, ptr::null_mut());
        }
    }
}
