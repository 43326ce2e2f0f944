//! Runs C++ and Python programs against the library, loaded as `libcuda.so`.

mod abi;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const HERE: &str = "harness/gpu/vgpu/tests/driver";

fn kernels(flags: &[&str]) -> PathBuf {
    testkit::compile("nvcc", format!("{HERE}/kernels.cu"), flags)
}

fn ptx() -> PathBuf {
    kernels(&["-ptx", "-lineinfo"])
}

fn on_virtual_gpu(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env("LD_LIBRARY_PATH", testkit::virtual_gpu());
    command.env_remove("CUDA_VISIBLE_DEVICES");
    command
}

fn case_with(kernels: &Path, name: &str) -> Command {
    let include = format!("-I{}/include", testkit::cuda_home().display());
    let library = format!("-L{}", testkit::virtual_gpu().display());
    let flags = [
        "-std=c++17",
        "-pthread",
        &include,
        &library,
        "-lcuda",
        "-ldl",
    ];
    let mut command = on_virtual_gpu(testkit::compile("c++", format!("{HERE}/cases.cpp"), &flags));
    command.arg(kernels).arg(name);
    command
}

fn case(name: &str) -> Command {
    case_with(&ptx(), name)
}

/// The standard error of a case that must pass.
#[track_caller]
fn remarks(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(
        output.status.success() && stdout.is_empty(),
        "{}\n{stdout}{stderr}",
        output.status
    );
    stderr
}

/// Each case must pass, and say these things, or nothing at all.
macro_rules! cases {
    ($($name:ident $([$($remark:literal),*])?,)*) => {$(
        #[test]
        fn $name() {
            let said = remarks(case(stringify!($name)).env("VGPU_DEVICES", "2"));
            let wanted: &[&str] = &[$($($remark),*)?];
            assert_eq!(said.is_empty(), wanted.is_empty(), "{said}");
            assert!(wanted.iter().all(|remark| said.contains(remark)), "{said}");
        }
    )*};
}

cases! {
    before_init,
    misuse,
    log_callback,
    bad_images ["not PTX", "PTX 99.0", "sm_121", "line 4"],
    endless_file ["/dev/zero is no ordinary file"],
    contexts,
    arguments_and_variables,
    boxes,
    stream_order,
    long_queues,
    host_talks_to_a_running_kernel,
    registered_pages_stay_pinned,
    pointers_and_pools,
    linking,
    look_ups,
    the_version_picks_the_signature,
    overrun_is_sticky [
        "kernel add", "thread (30,0,0)", "kernels.cu:13", "just past the end of the 120-byte"
    ],
    use_after_free ["32-byte allocation", "has been freed"],
    pageable_pointer ["illegal 4-byte read"],
    assertion ["kernels.cu:17", "thread: [0,0,0] Assertion `value == 1` failed"],
    host_touches_device_memory,
    stale_handles,
    a_staged_launch_uses_what_was_set,
    a_staged_launch_has_the_block_shape_that_was_set,
    a_staged_launch_takes_integers_and_floats,
    large_allocations_begin_at_a_page,
    ptx_of_a_later_toolkit_of_the_same_major_version_loads,
    two_devices ["another context, on device 0"],
    costs_the_host_nothing,
    little_address_space ["unsupported", "ulimit -v"],
    destroyed_streams_give_their_threads_back,
}

#[test]
fn a_missing_call_is_named_once() {
    let said = remarks(&mut case("missing_call"));
    assert_eq!(
        said,
        "virtual GPU: unsupported: the driver call cuDeviceGraphMemTrim\n"
    );
}

#[test]
fn device_output_keeps_its_place() {
    assert_eq!(
        testkit::succeed(&mut case("printing")),
        "host 1\ndevice 2\nhost 3\n"
    );
}

#[test]
fn the_environment_describes_the_machine() {
    let describe = |variables: &[(&str, &str)]| {
        testkit::succeed(case("describe").envs(variables.iter().copied()))
    };
    let visible = |list| describe(&[("VGPU_DEVICES", "3"), ("CUDA_VISIBLE_DEVICES", list)]);
    assert_eq!(describe(&[]), "0000:01:00.0 3221225472 8\n");
    let other = [("VGPU_MEMORY", "4096"), ("VGPU_CAPABILITY", "12.0")];
    assert_eq!(describe(&other), "0000:01:00.0 4096 12\n");
    assert_eq!(
        visible("2,0,5,1"),
        "0000:03:00.0 3221225472 8\n0000:01:00.0 3221225472 8\n"
    );
    assert_eq!(visible(""), "error 100\n");
    assert_eq!(visible("1,1"), "error 101\n");
    assert_eq!(describe(&[("VGPU_MEMORY", "lots")]), "error 1\n");
}

#[test]
fn fat_binaries_load_however_they_are_packed() {
    // The last has PTX only for a newer card, and a cubin that this one could run.
    let mixed = "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=compute_90";
    for flags in [
        "-compress-mode=none",
        "-compress-mode=speed",
        "-compress-mode=size",
        mixed,
    ] {
        let flags: Vec<_> = flags.split(' ').chain(["-fatbin"]).collect();
        assert_eq!(
            remarks(&mut case_with(&kernels(&flags), "arguments_and_variables")),
            ""
        );
    }
}

#[test]
fn ptx_reads_the_same_however_it_was_saved() {
    let saved = tempfile::NamedTempFile::new().unwrap();
    let text = fs::read_to_string(ptx()).unwrap().replace('\n', "\r\n");
    fs::write(&saved, format!("\u{feff}{}", text.trim_end())).unwrap();
    assert_eq!(
        remarks(&mut case_with(saved.path(), "arguments_and_variables")),
        ""
    );
}

#[test]
fn an_image_without_ptx_names_the_flag() {
    for form in ["-cubin", "-fatbin"] {
        let image = kernels(&[form, "-gencode=arch=compute_86,code=sm_86"]);
        let output = case_with(&image, "missing_call").output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(stdout.contains("kernels_path) is 209"), "{stdout}");
        assert!(stderr.contains("unsupported: device code without PTX: build with -arch=sm_75"));
    }
}

#[test]
fn nvidias_python_packages_launch_a_kernel() {
    let script = testkit::root().join(HERE).join("bindings.py");
    let output = testkit::succeed(on_virtual_gpu(testkit::python()).arg(script).arg(ptx()));
    assert_eq!(output, "cuda-bindings 2080\ncuda-core 2144\n");
}

#[test]
fn nvrtc_asking_for_export_tables_is_not_reported() {
    let script = "import ctypes, glob, sys
ctypes.CDLL('libcuda.so.1')
ctypes.CDLL(glob.glob(sys.argv[1].replace('.so', '-builtins.so.*'))[0])
nvrtc, program = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
source = b'__global__ void k() {}'
assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b'k.cu', 0, None, None) == 0
assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0";
    let folders = ["lib64", "lib"].map(|folder| testkit::cuda_home().join(folder));
    let nvrtc = folders
        .iter()
        .map(|folder| folder.join("libnvrtc.so"))
        .find(|path| path.exists());
    let mut python = on_virtual_gpu(testkit::python());
    assert_eq!(remarks(python.args(["-c", script]).arg(nvrtc.unwrap())), "");
}
