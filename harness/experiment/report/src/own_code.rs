//! Tells the program's own code from its libraries' in a backtrace.

use crate::Frame;

/// The innermost frame that is the program's own, as far as can be told.
pub fn own_frame(backtrace: &[Frame]) -> Option<&Frame> {
    const LIBRARIES: [&str; 8] = [
        "libc.",
        "libc-",
        "libstdc++",
        "libgcc",
        "libcuda",
        "python",
        "libpython",
        "ld-",
    ];
    // Standard libraries, bindings, and the stubs that nvcc writes for a launch.
    const FUNCTIONS: [&str; 7] = [
        "std::", "core::", "alloc::", "cudarc::", "<", "__", "_start",
    ];
    let starts =
        |text: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    let mut own = backtrace.iter().filter(|frame| {
        !starts(&frame.object, &LIBRARIES)
            && !starts(frame.function.as_deref().unwrap_or_default(), &FUNCTIONS)
    });
    own.clone()
        .find(|frame| is_the_programs(frame))
        .or_else(|| own.find(|frame| frame.function.is_some()))
}

pub fn is_the_programs(frame: &Frame) -> bool {
    let is_runtime =
        |file: &String| file.starts_with("/rustc/") || file.starts_with("/usr/include/");
    frame.file.as_ref().is_some_and(|file| !is_runtime(file)) && !frame.object.starts_with("libc.")
}
