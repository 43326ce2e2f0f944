//! The virtual GPU's cuBLAS and cuFFT: their answers, how they are found, and how they fail.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;
use testkit::{command, root, succeed};

use crate::project::Project;

const HERE: &str = "harness/shakedown/tests/cli/libraries";

/// What `client.c` prints after the versions.
const ANSWERS: &str = "dot 30\nspectrum 10 -2 -2\n";

#[track_caller]
fn passes(tests: &str) {
    let project = Project::new();
    let mut exec = project.command("exec --");
    exec.arg(testkit::python());
    exec.args(["-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider"]);
    succeed(exec.arg(root().join(HERE).join(tests)));
}

#[test]
fn cublas_agrees_with_scipy_and_numpy() {
    passes("test_cublas.py");
}

#[test]
fn cublaslt_agrees_with_numpy() {
    passes("test_cublaslt.py");
}

#[test]
fn cufft_agrees_with_numpy() {
    passes("test_cufft.py");
}

#[test]
fn a_graph_captures_their_work() {
    passes("test_graphs.py");
}

#[test]
fn cupys_matmul_and_fft_agree_with_numpy() {
    passes("test_cupy.py");
}

/// A folder with `./client`, linked by RPATH to `vendor/`. Its libraries abort if they are called.
/// Each is given as its name and its symbol version.
fn linked_with(libraries: [[&str; 2]; 2]) -> Project {
    let project = Project::new();
    fs::create_dir(project.path("vendor")).unwrap();
    let mut client = command("cc");
    client.arg(root().join(HERE).join("client.c"));
    for (part, [name, version]) in ["-DBLAS", "-DFFT"].into_iter().zip(libraries) {
        project.write("versions", &format!("{version} {{ global: *; }};"));
        let mut library = command("cc");
        library.arg(root().join(HERE).join("vendor.c"));
        library.args(["-shared", "-fPIC", part, "-Wl,--version-script=versions"]);
        library.args([format!("-Wl,-soname,{name}"), format!("-ovendor/{name}")]);
        succeed(library.current_dir(project.path("")));
        client.arg(format!("vendor/{name}"));
    }
    let cuda = testkit::cuda_home();
    client.arg(format!("-I{}/include", cuda.display()));
    client.arg(cuda.join("lib64/libcudart.so.13"));
    client.args([
        "-g",
        "-oclient",
        "-Wl,--disable-new-dtags,-rpath,$ORIGIN/vendor",
    ]);
    succeed(client.current_dir(project.path("")));
    project
}

fn client() -> Project {
    linked_with([["libcublas.so.13"; 2], ["libcufft.so.12"; 2]])
}

fn verdict(project: &Project, fault: &str, arguments: &str) -> Value {
    let ran = project.run(&format!(
        "run --json - --fault '{fault}' -- ./client {arguments}"
    ));
    ran.json()["scenarios"][0].take()
}

#[test]
fn each_version_replaces_the_copy_that_a_program_brings() {
    let renamed = [
        ["libcublas-5f0a1c.so.12.9", "libcublas.so.12"],
        ["libcufft-77e3b0.so.11.4", "libcufft.so.11"],
    ];
    for (libraries, versions) in [
        ([["libcublas.so.13"; 2], ["libcufft.so.12"; 2]], "13 12"),
        ([["libcublas.so.12"; 2], ["libcufft.so.11"; 2]], "12 11"),
        (renamed, "12 11"),
    ] {
        let ran = linked_with(libraries).run("exec -- ./client careful");
        let expected = format!("versions {versions}\n{ANSWERS}");
        assert_eq!((ran.stdout, &*ran.stderr), (expected, ""), "{libraries:?}");
    }
}

#[test]
fn a_library_that_is_opened_by_a_links_path_is_replaced() {
    let project = client();
    symlink("libcufft.so.12", project.path("vendor/libcufft.so")).unwrap();
    let script = "import ctypes; v = ctypes.c_int(); \
                  ctypes.CDLL(\"vendor/libcufft.so\").cufftGetVersion(ctypes.byref(v)); print(v.value)";
    let ran = project.run(&format!("exec -- python3 -c '{script}'"));
    assert_eq!(ran.stdout, "12000\n", "{}", ran.stderr);
}

#[test]
fn another_driver_keeps_the_programs_own_libraries() {
    let driver = testkit::virtual_gpu().join("libcuda.so.1");
    let ran = client().run(&format!(
        "exec --gpu {} -- ./client careful",
        driver.display()
    ));
    assert_eq!(ran.stderr, "the vendor's library was called\n");
}

#[test]
fn faults_come_back_as_the_libraries_own_statuses() {
    let project = client();
    for (fault, said) in [
        (
            "device-memory: {free: 1MiB}",
            "cublasCreate: CUBLAS_STATUS_ALLOC_FAILED",
        ),
        ("device-memory: {free: 8MiB}", "cufftPlan1d: 2"),
        ("no-gpu", "cublasCreate: CUBLAS_STATUS_NOT_INITIALIZED"),
        ("no-kernel-image", "cublasSdot: CUBLAS_STATUS_ARCH_MISMATCH"),
        (
            "illegal-address: {kernel: dot}",
            "cublasSdot: CUBLAS_STATUS_EXECUTION_FAILED",
        ),
        (
            "cuda-error: {call: cuLaunchKernel, code: 999, nth: 2}",
            "cufftExecR2C: 6",
        ),
    ] {
        let ran = project.run(&format!(
            "exec --require-hit --fault '{fault}' -- ./client careful"
        ));
        assert_eq!((ran.stderr.trim(), ran.code), (said, Some(1)), "{fault}");
    }
}

#[test]
fn a_failed_allocation_is_a_clear_error_in_the_programs_own_line() {
    let found = verdict(&client(), "device-memory: {free: 1MiB}", "careful");
    assert_eq!(found["outcome"], "clear-error", "{found:#}");
    let text = found.to_string();
    assert!(
        text.contains("client.c") && !text.contains("libshakedown_"),
        "{found:#}"
    );
}

#[test]
fn work_that_a_library_refused_is_lost_even_if_no_output_shows_it() {
    let project = client();
    for fault in ["device-memory: {free: 1MiB}", "device-memory: {free: 8MiB}"] {
        let found = verdict(&project, fault, "silent");
        assert_eq!(found["outcome"], "wrong-result", "{fault}: {found:#}");
    }
}

#[test]
fn a_lacking_call_is_named_even_if_its_status_is_ignored() {
    let found = verdict(&client(), "slow-io", "lacking");
    assert_eq!(found["outcome"], "unsupported", "{found:#}");
    let reason = found["reason"].as_str().unwrap();
    assert!(reason.contains("cublasSgetrfBatched"), "{reason}");
}

#[test]
fn a_read_past_an_allocation_is_a_kernels_error() {
    let ran = client().run("exec -- ./client overrun");
    for part in [
        "cublasSdot: CUBLAS_STATUS_EXECUTION_FAILED",
        "illegal 4-byte read of global memory",
        "in kernel cublasSdot_v2",
        "just past the end of the 64-byte device allocation",
    ] {
        assert!(ran.stderr.contains(part), "{part}: {}", ran.stderr);
    }
}

/// A library's exports, less those that its `missing.rs` names.
fn implemented(library: &str) -> BTreeSet<String> {
    let file = testkit::libraries().join(format!("libshakedown_{library}.so"));
    let listing = succeed(command("nm").args(["-Dj", "--defined-only"]).arg(file));
    let missing = root().join(format!("harness/gpu/lib{library}/src/missing.rs"));
    let missing = fs::read_to_string(missing).unwrap();
    let missing = BTreeSet::from_iter(missing.split_whitespace());
    let names = listing.lines().filter_map(|line| line.split('@').next());
    let names = names.filter(|name| name.starts_with(library) && !missing.contains(name));
    let plain = |name: &str| {
        let name = name.trim_end_matches("_64").trim_end_matches("_v2");
        name.trim_end_matches("_internal").to_owned()
    };
    names.map(plain).collect()
}

#[test]
fn the_manual_lists_every_call() {
    let (lt, blas): (BTreeSet<_>, _) =
        (implemented("cublas").into_iter()).partition(|name| name.starts_with("cublasLt"));
    let mut list = String::new();
    for (title, names) in [
        ("cuBLAS", blas),
        ("cuBLASLt", lt),
        ("cuFFT", implemented("cufft")),
    ] {
        list += &format!("\n### {title}\n");
        for (index, name) in names.iter().enumerate() {
            list += &format!("{}`{name}`", if index % 6 == 0 { "\n" } else { " " });
        }
        list += "\n";
    }
    let manual = fs::read_to_string(root().join("docs/cublas-and-cufft.md")).unwrap();
    let is_current = manual.ends_with(&list);
    assert!(
        is_current,
        "end docs/cublas-and-cufft.md with this:\n{list}"
    );
}
