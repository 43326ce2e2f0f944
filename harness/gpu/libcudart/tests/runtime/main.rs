//! Runs programs that were linked with NVIDIA's runtime on ours, over the virtual GPU.

mod against_nvidia;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const HERE: &str = "harness/gpu/libcudart/tests/runtime";
const PTX_ONLY: &str = "-gencode=arch=compute_75,code=compute_75";

fn our_runtime(major: u32) -> PathBuf {
    let built = testkit::libraries();
    built.join(format!("libshakedown_cudart{major}.so"))
}

/// The folder with NVIDIA's headers and libraries of that version.
fn toolkit(major: u32) -> PathBuf {
    if major == 13 {
        return testkit::cuda_home();
    }
    let find = "import nvidia.cuda_runtime as package; print(package.__path__[0], end='')";
    testkit::succeed(Command::new(testkit::python()).args(["-c", find])).into()
}

fn their_runtime(major: u32) -> PathBuf {
    let places =
        ["lib64", "lib"].map(|lib| toolkit(major).join(format!("{lib}/libcudart.so.{major}")));
    places.into_iter().find(|path| path.exists()).unwrap()
}

/// The standard output and error of a program that must succeed.
#[track_caller]
fn run_with(command: &mut Command, driver: Option<&Path>) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    for major in [12, 13] {
        symlink(
            our_runtime(major),
            folder.path().join(format!("libcudart.so.{major}")),
        )
        .unwrap();
    }
    if let Some(driver) = driver {
        symlink(driver, folder.path().join("libcuda.so.1")).unwrap();
    }
    let output = command
        .env("LD_LIBRARY_PATH", folder.path())
        .env("VGPU_DEVICES", "2")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(
        output.status.success(),
        "{}\n{stdout}{stderr}",
        output.status
    );
    (stdout, stderr)
}

#[track_caller]
fn run(command: &mut Command) -> (String, String) {
    run_with(command, Some(&testkit::virtual_gpu().join("libcuda.so.1")))
}

fn program(source: &str, flags: &[&str]) -> Command {
    let mut command = Command::new(testkit::compile("nvcc", format!("{HERE}/{source}"), flags));
    command.env_remove("CUDA_VISIBLE_DEVICES");
    command
}

fn cases() -> Command {
    program("cases.cu", &["-cudart=shared", PTX_ONLY])
}

fn said(stdout: &str, stderr: &str) -> (String, String) {
    (stdout.into(), stderr.into())
}

const QUIET_CASES: [&str; 8] = [
    "variables",
    "managed",
    "last_error",
    "boxes",
    "streams",
    "cooperation",
    "devices",
    "textures",
];

#[test]
fn programs_run_with_either_default_stream() {
    for (flags, sharing) in [
        (&[][..], "shared\n"),
        (&["-default-stream=per-thread"], "own\n"),
    ] {
        let flags = [&["-cudart=shared", PTX_ONLY], flags].concat();
        for case in QUIET_CASES {
            assert_eq!(
                run(program("cases.cu", &flags).arg(case)),
                said("", ""),
                "{case}"
            );
        }
        assert_eq!(
            run(program("cases.cu", &flags).arg("null_stream")),
            said(sharing, "")
        );
    }
}

#[test]
fn a_kernels_failure_outlasts_a_reset() {
    let (_, stderr) = run(cases().arg("failure"));
    assert!(stderr.contains("a null pointer"), "{stderr}");
}

#[test]
fn a_blocking_launch_gives_its_kernels_error() {
    let (_, stderr) = run(cases()
        .arg("blocking_failure")
        .env("CUDA_LAUNCH_BLOCKING", "1"));
    assert!(stderr.contains("a null pointer"), "{stderr}");
}

#[test]
fn graphs_are_built_captured_updated_and_launched() {
    let graphs = || program("graphs.cu", &["-cudart=shared", PTX_ONLY]);
    let cases = [
        "by_hand",
        "captured",
        "updated",
        "illegal",
        "cooperative",
        "reused",
        "user_objects",
    ];
    assert_eq!(run(graphs().args(cases)), said("", ""));
    let remark = "virtual GPU: a graph copies or sets memory that has been freed\n";
    assert_eq!(run(graphs().arg("freed")), said("", remark));
}

#[test]
fn textures_over_pitched_memory_are_addressed_and_filtered() {
    let mut pitched = program("pitched.cu", &["-cudart=shared", PTX_ONLY]);
    assert_eq!(run(&mut pitched), said("", ""));
}

#[test]
fn a_missing_call_is_named() {
    let remark = "virtual GPU: unsupported: the runtime call cudaDeviceGraphMemTrim\n";
    assert_eq!(run(cases().arg("missing")), said("", remark));
}

#[test]
fn a_program_starts_without_a_device_or_a_driver() {
    let hidden = run(cases().arg("start").env("CUDA_VISIBLE_DEVICES", ""));
    assert_eq!(hidden, said("cudaErrorNoDevice -1\n", ""));
    // The loader stops at a file that is no library, even where a real driver is installed.
    let absent = run_with(cases().arg("start"), Some(Path::new("/dev/null")));
    assert_eq!(absent, said("cudaErrorInsufficientDriver -1\n", ""));
}

#[test]
fn separately_compiled_debug_objects_are_linked() {
    let other = testkit::root().join(HERE).join("other_part.cu");
    let flags = ["-cudart=shared", "-rdc=true", "-G", other.to_str().unwrap()];
    assert_eq!(run(&mut program("parts.cu", &flags)), said("221\n", ""));
}

#[test]
fn a_static_runtime_that_nobody_has_redirected_names_the_flag() {
    let mut program = program("versions.cpp", &["-cudart=static"]);
    program.env("LD_LIBRARY_PATH", testkit::virtual_gpu());
    let stderr = String::from_utf8(program.output().unwrap().stderr).unwrap();
    assert!(
        stderr.contains("-cudart shared") && stderr.contains("RUNTIME_LIBRARY=Shared"),
        "{stderr}"
    );
}

#[test]
fn each_version_has_its_own_structs_and_signatures() {
    for major in [12, 13] {
        // The wheel of version 12 lacks the headers in `crt/`.
        let [own, rest] =
            [major, 13].map(|major| format!("-I{}/include", toolkit(major).display()));
        let library = their_runtime(major);
        let flags = ["-std=c++17", &own, &rest, library.to_str().unwrap()];
        let program = testkit::compile("c++", format!("{HERE}/versions.cpp"), &flags);
        assert_eq!(
            run(Command::new(program).env_remove("CUDA_VISIBLE_DEVICES")),
            said("", ""),
            "{major}"
        );
    }
}
