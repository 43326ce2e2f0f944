//! What a cause is, and what to do about it.

/// Causes that no fault brings about: the name, the summary and the remedy.
#[rustfmt::skip]
pub const OTHERS: &[(&str, &str, &str)] = &[
    ("segfault", "The program used a bad address on the host.",
        "Get a backtrace from the core file, or build with `-fsanitize=address`. Check `ulimit -s` too."),
    ("device-assert", "An assertion in a kernel failed.",
        "Run with `CUDA_LAUNCH_BLOCKING=1` to find the launch, and check its indices."),
    ("cancelled", "The job was cancelled or preempted.",
        "`sacct -j JOB -o state%30` says by whom. Restart from a checkpoint."),
    ("stage-out", "The scheduler could not copy the job's output back.",
        "Look for it in the node's spool folder, and write output to a shared file system."),
    ("profiling-denied", "The driver keeps the GPU's performance counters from ordinary users.",
        "Ask the site for `NVreg_RestrictProfilingToAdminUsers=0`, or trace without counters."),
    ("pcie-errors", "A PCIe link has errors, which it corrects.",
        "No data was lost. Report the node: a link that gets worse drops its device."),
    ("soft-lockup", "A CPU was stuck in the kernel.",
        "Restart on another node, and report this one."),
];

/// A cause's summary and remedy.
pub fn describe(cause: &str) -> Option<(&'static str, &'static str)> {
    let fault = shakedown_faults::find(cause).map(|fault| (fault.summary, fault.remedy));
    let other = OTHERS.iter().find(|(name, ..)| *name == cause);
    fault.or(other.map(|&(_, summary, remedy)| (summary, remedy)))
}
