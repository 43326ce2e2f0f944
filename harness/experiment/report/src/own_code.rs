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
    // nvcc also writes a host function with the kernel's name and line, which calls the stub.
    let is_kernel = |frame: &Frame| {
        let path = name(frame).split(['<', '(']).next().unwrap_or_default();
        let last = path.rsplit("::").next().unwrap_or(path);
        let mangled = format!("{}{last}", last.len());
        let mut stubs = backtrace
            .iter()
            .map(name)
            .filter(|it| it.starts_with("__device_stub__"));
        !last.is_empty() && stubs.any(|stub| stub.contains(&mangled))
    };
    let mut own = backtrace.iter().filter(|frame| {
        !starts(&frame.object, &LIBRARIES) && !starts(name(frame), &FUNCTIONS) && !is_kernel(frame)
    });
    own.clone()
        .find(|frame| is_the_programs(frame))
        .or_else(|| own.find(|frame| frame.function.is_some()))
}

fn name(frame: &Frame) -> &str {
    frame.function.as_deref().unwrap_or_default()
}

pub fn is_the_programs(frame: &Frame) -> bool {
    let is_runtime = |file: &String| {
        file.starts_with("/rustc/")
            || file.starts_with("/usr/include/")
            || file.ends_with("/cuda_runtime.h")
    };
    frame.file.as_ref().is_some_and(|file| !is_runtime(file)) && !frame.object.starts_with("libc.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own_among(frames: &[(&str, &str)]) -> String {
        let frames = Vec::from_iter(frames.iter().map(|&(function, file)| Frame {
            function: Some(function.into()),
            file: Some(file.into()),
            line: Some(1),
            object: "heat".into(),
            offset: 0,
        }));
        name(own_frame(&frames).unwrap()).into()
    }

    #[test]
    fn the_code_of_nvcc_and_its_headers_is_not_the_programs() {
        let (stub, main) = (
            ("__device_stub__Z4stepPf", "/tmp/a.stub.c"),
            ("main", "heat.cu"),
        );
        assert_eq!(own_among(&[stub, ("step", "heat.cu"), main]), "main");
        assert_eq!(own_among(&[stub, ("solve", "heat.cu"), main]), "solve");
        let header = ("cudaMalloc<float>", "/opt/cuda/include/cuda_runtime.h");
        assert_eq!(own_among(&[header, main]), "main");
    }
}
