//! Programs as nvcc links them by default, with NVIDIA's runtime inside.

use std::fs;
use std::process::Command;

use crate::project::Project;

const FILES: &str = "harness/shakedown/tests/cli/static_runtime";

/// What `squares.cu` prints when both of its kernels have run.
const SQUARES: &str = "9 49\n";

fn build(compiler: &str, source: &str, flags: &[&str]) -> String {
    let built = testkit::compile(compiler, format!("{FILES}/{source}"), flags);
    built.display().to_string()
}

pub fn program(flags: &[&str]) -> String {
    build("nvcc", "squares.cu", flags)
}

fn library() -> String {
    program(&["-shared", "-Xcompiler=-fPIC", "-DLIBRARY"])
}

/// The output of a command that must succeed and have nothing to complain of.
#[track_caller]
fn exec(project: &Project, arguments: &str) -> String {
    let ran = project.run(&format!("exec {arguments}"));
    assert_eq!((ran.code, &*ran.stderr), (Some(0), ""), "{}", ran.stdout);
    ran.stdout
}

#[test]
fn an_executable_runs_and_its_file_stays_as_it_was() {
    let program = program(&[]);
    let before = fs::read(&program).unwrap();
    assert_eq!(exec(&Project::new(), &program), SQUARES);
    assert!(fs::read(&program).unwrap() == before);
}

#[test]
fn the_way_that_an_executable_is_linked_does_not_matter() {
    let fixed = "-Xcompiler=-no-pie -Xlinker=-z,now,-z,noseparate-code,--gc-sections";
    for flags in [fixed, "-cudart=shared"] {
        let program = program(&Vec::from_iter(flags.split(' ')));
        assert_eq!(exec(&Project::new(), &program), SQUARES, "{flags}");
    }
}

#[test]
fn a_librarys_constructor_can_launch_a_kernel() {
    let host = build("cc", "host.c", &["-Wl,--no-as-needed", &library()]);
    assert_eq!(exec(&Project::new(), &host), SQUARES);
}

#[test]
fn modules_can_be_loaded_later_and_again() {
    let (project, host, module) = (Project::new(), build("cc", "host.c", &[]), library());
    fs::copy(&module, project.path("copy.so")).unwrap();
    let output = exec(&project, &format!("{host} {module} ./copy.so {module}"));
    assert_eq!(output, SQUARES.repeat(3));
}

#[test]
fn a_stub_with_a_runtime_name_draws_no_other_function_into_the_runtime() {
    assert_eq!(
        exec(&Project::new(), &build("nvcc", "stub.cu", &[])),
        "42\n"
    );
}

#[test]
fn it_runs_on_an_emulated_cpu() {
    for command in [program(&[]), build("cc", "host.c", &[]) + " " + &library()] {
        let arguments = format!("--fault illegal-instruction -- {command}");
        assert_eq!(exec(&Project::new(), &arguments), SQUARES);
    }
}

#[test]
fn each_version_gets_its_own_structs_and_signatures() {
    let find = "import nvidia.cuda_runtime as package; print(package.__path__[0], end='')";
    let toolkit_12 = testkit::succeed(Command::new(testkit::python()).args(["-c", find]));
    let toolkit_13 = testkit::cuda_home().display().to_string();
    for toolkit in [&toolkit_12, &toolkit_13] {
        // The wheel of version 12 lacks the headers in `crt/`.
        let [own, rest] = [toolkit, &toolkit_13].map(|it| format!("-I{it}/include"));
        let [lib, lib64] = ["lib", "lib64"].map(|it| format!("-L{toolkit}/{it}"));
        let flags = [&own, &rest, &lib, &lib64, "-lcudart_static", "-ldl", "-lrt"];
        let source = "harness/gpu/libcudart/tests/runtime/versions.cpp";
        let program = testkit::compile("c++", source, &flags);
        let arguments = format!("--devices 2 -- {}", program.display());
        assert_eq!(exec(&Project::new(), &arguments), "", "{toolkit}");
    }
}

#[test]
fn a_fault_reaches_one_rank() {
    let project = Project::new();
    let scenario = format!(
        "{{ranks: 2, command: {}, faults: [no-gpu: {{rank: 1}}]}}",
        program(&[])
    );
    let report = project
        .write("a.yaml", &scenario)
        .run("run a.yaml --json -");
    let result = &report.json()["scenarios"][0];
    assert_eq!(result["outcome"], "wrong-result", "{result:#}");
    assert_eq!(result["faults"][0]["first_hit"]["rank"], 1);
}

#[test]
fn a_stripped_one_is_unsupported_though_the_program_exits_with_0() {
    let project = Project::new();
    let host = build("cc", "host.c", &[]);
    for (file, original, command) in [
        ("bare", program(&[]), "./bare".into()),
        ("bare.so", library(), format!("{host} ./bare.so")),
    ] {
        let mut strip = testkit::command("strip");
        testkit::succeed(strip.args([&original, "-o"]).arg(project.path(file)));
        let ran = project.run(&format!("exec -- {command}"));
        assert_eq!((ran.code, &*ran.stdout), (Some(125), "3 7\n"));
        for part in ["unsupported", &format!("in {file},"), "-cudart shared"] {
            assert!(ran.stderr.contains(part), "{}", ran.stderr);
        }
    }
    let (_, result) = project.judge("-- ./bare");
    assert_eq!(result["outcome"], "unsupported");
}

#[test]
fn a_process_that_cannot_load_our_runtime_is_unsupported() {
    let fault = "'library-version: {library: libcudart}'";
    let ran = Project::new().run(&format!("exec --fault {fault} -- {}", program(&[])));
    assert_eq!(ran.code, Some(125));
    assert!(ran.stderr.contains("cannot load our"), "{}", ran.stderr);
}
