//! Code that is compiled during a run: the virtual GPU runs it, and it is still NVIDIA's cubin.

use std::fs;
use std::os::unix::fs::symlink;

use crate::project::{Project, Ran};

const HERE: &str = "tests/scenarios/jit";
const SUMS: &str = "sums 1498500 1498500\n";

const TO_PTX: &str = "nvcc -ptx fill.cu -o fill.ptx";

/// A folder with `fill.cu`, the programs that compile and load it, and `libnvJitLink.so.13`.
fn project() -> Project {
    let (project, cuda) = (Project::new(), testkit::cuda_home());
    let include = format!("-I{}/include", cuda.display());
    // NVRTC finds its built-in functions through an old-style RPATH only.
    let nvrtc = format!(
        "-L{0}/lib64 -Wl,--disable-new-dtags,-rpath,{0}/lib64 -lnvrtc",
        cuda.display()
    );
    let driver = format!("-L{} -lcuda", testkit::virtual_gpu().display());
    for (name, libraries) in [
        ("load", &*driver),
        ("link", &driver),
        ("nvrtc", &nvrtc),
        ("nvjitlink", "-ldl"),
    ] {
        let flags = Vec::from_iter(libraries.split(' ').chain([&*include]));
        let program = testkit::compile("cc", format!("{HERE}/{name}.c"), &flags);
        symlink(program, project.path(name)).unwrap();
    }
    let source = testkit::root().join(HERE).join("fill.cu");
    fs::copy(source, project.path("fill.cu")).unwrap();
    let script = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
    let wheels = testkit::succeed(testkit::command(testkit::python()).args(["-c", script]));
    let linker = format!("{wheels}/nvidia/cu13/lib/libnvJitLink.so.13");
    symlink(linker, project.path("libnvJitLink.so.13")).unwrap();
    project
}

fn exec(project: &Project, flags: &str, script: &str) -> Ran {
    let script = shlex::try_quote(script).unwrap();
    project.run(&format!("exec {flags} -- sh -ec {script}"))
}

/// The script makes `fill.cubin`. A later run loads it, as it would from a cache.
#[track_caller]
fn gives_a_cubin_that_runs(project: &Project, script: &str) {
    let _ = fs::remove_file(project.path("fill.cubin"));
    let compiled = exec(project, "", script);
    assert_eq!(
        (compiled.code, &*compiled.stderr),
        (Some(0), ""),
        "{script}"
    );
    let ran = exec(project, "", "./load fill.cubin");
    assert_eq!(ran.stdout, SUMS, "{script}: {}", ran.stderr);
}

/// The same, and the image begins with the very cubin that the script makes without the harness.
#[track_caller]
fn extends_the_real_cubin(project: &Project, script: &str) {
    gives_a_cubin_that_runs(project, script);
    let kept = fs::read(project.path("fill.cubin")).unwrap();
    let mut shell = testkit::command("sh");
    testkit::succeed(shell.args(["-ec", script]).current_dir(project.path("")));
    let plain = fs::read(project.path("fill.cubin")).unwrap();
    assert!(
        kept.len() > plain.len() && kept.starts_with(&plain),
        "{script}"
    );
    let ran = exec(project, "", "./load fill.cubin");
    assert!(
        ran.stderr.contains("device code without PTX"),
        "{}",
        ran.stderr
    );
}

#[test]
fn nvcc_keeps_the_ptx() {
    let project = project();
    extends_the_real_cubin(&project, "nvcc --cubin -arch sm_86 fill.cu");
    for flags in ["--cubin", "--fatbin"] {
        let script = format!("nvcc {flags} -arch=native fill.cu -o fill.cubin");
        gives_a_cubin_that_runs(&project, &script);
    }
}

#[test]
fn ptxas_keeps_the_ptx_however_it_is_asked() {
    let project = project();
    assert_eq!(exec(&project, "", TO_PTX).code, Some(0));
    for script in [
        "ptxas --gpu-name sm_86 fill.ptx --output-file=fill.cubin",
        "ptxas -arch=sm_80 fill.ptx; mv elf.o fill.cubin",
        "cp fill.ptx fill.cubin; ptxas -arch=sm_86 -o fill.cubin fill.cubin",
        "echo '-arch=sm_86 fill.ptx -o \"fill.cubin\"' > options; ptxas -optf options",
        "ptxas -arch=sm_86 -o fill.cubin -ias \"$(cat fill.ptx)\"",
        "cp $(command -v ptxas) ptxas-next; env -i ./ptxas-next -arch=sm_86 fill.ptx -o fill.cubin",
    ] {
        extends_the_real_cubin(&project, script);
    }
}

#[test]
fn nvrtc_keeps_the_ptx() {
    extends_the_real_cubin(&project(), "./nvrtc fill.cu fill.cubin -arch=sm_86");
}

#[test]
fn nvjitlink_keeps_the_ptx_of_each_kind_of_input() {
    let project = project();
    let parts = "
        nvcc -arch=sm_86 -rdc=true -ptx -DWITHOUT_FUNCTION fill.cu -o kernel.ptx
        nvcc -arch=sm_86 -rdc=true -fatbin -DWITHOUT_KERNEL fill.cu -o function.fatbin
        ./nvrtc fill.cu function.cubin -arch=sm_86 -rdc=true -DWITHOUT_KERNEL
        ./nvrtc fill.cu kernel.ltoir -arch=sm_86 -DWITHOUT_FUNCTION -dlto
        ./nvrtc fill.cu function.ltoir -arch=sm_86 -DWITHOUT_KERNEL -dlto";
    assert_eq!(exec(&project, "", parts).code, Some(0));
    for (names, inputs) in [
        ("nvJitLink%s", "-O3 kernel.ptx function.cubin"),
        ("__nvJitLink%s_13_0", "-O3 kernel.ptx function.fatbin"),
        ("nvJitLink%s", "-lto kernel.ltoir function.ltoir"),
        ("__nvJitLink%s_13_0", "-lto kernel.ltoir function.cubin"),
    ] {
        let script = format!("./nvjitlink ./libnvJitLink.so.13 {names} fill.cubin {inputs}");
        extends_the_real_cubin(&project, &script);
    }
}

#[test]
fn a_cubin_that_a_card_would_refuse_is_refused() {
    let project = project();
    for (script, error) in [
        ("./nvrtc fill.cu fill.cubin -arch=sm_75", "(209)"),
        ("./nvrtc fill.cu fill.cubin -arch=sm_89", "(209)"),
        (
            "./nvrtc fill.cu fill.cubin -arch=sm_86; truncate -s -99 fill.cubin",
            "(200)",
        ),
        (
            "./nvrtc fill.cu fill.cubin -arch=sm_86; truncate -s 999 fill.cubin",
            "(200)",
        ),
    ] {
        let ran = exec(&project, "", &format!("{script}; ./load fill.cubin"));
        assert!(ran.stderr.contains(error), "{script}: {}", ran.stderr);
        assert_eq!(ran.code, Some(1), "{script}: {}", ran.stderr);
    }
}

/// Runs a program that uses a library from PyPI, as it is shipped, and returns its output.
#[track_caller]
fn output_of(script: &str) -> String {
    let (project, script) = (Project::new(), testkit::root().join(HERE).join(script));
    let mut exec = project.command("exec --");
    testkit::succeed(exec.arg(testkit::python()).arg(script))
}

#[test]
fn numba_gives_the_right_answer() {
    assert_eq!(output_of("with_numba.py"), "sum of squares 332833500\n");
}

#[test]
fn taichi_gives_the_right_answer() {
    let output = output_of("with_taichi.py");
    assert!(
        output.ends_with("arch=cuda\nsum of squares 332833500\n"),
        "{output}"
    );
}

#[test]
fn cupy_gives_the_right_answers() {
    assert_eq!(
        output_of("with_cupy.py"),
        "sum of squares 41654167500\nsorted True\n"
    );
}

/// A real driver compiles PTX with the code of ptxas, which thus shows what a card would make of it.
#[test]
fn nvidias_compiler_takes_the_linkers_output() {
    let project = project();
    // Each of these has a variable of its own by the same name.
    let other = ".version 8.0\n.target sm_75\n.address_size 64\n.global .u32 own = 1; /* } */\n";
    project.write("a.ptx", &format!("{other}.visible .global .u64 a = own;"));
    project.write("b.ptx", &format!("{other}.visible .global .u64 b = own;"));
    let kernels = testkit::root().join("harness/gpu/ptx/tests/kernels");
    let script = format!(
        "{TO_PTX}; ./link one.ptx fill.ptx
        nvcc -rdc=true -ptx -DWITHOUT_FUNCTION fill.cu -o kernel.ptx
        nvcc -rdc=true -ptx -G -DWITHOUT_KERNEL fill.cu -o function.ptx
        nvcc -rdc=true -ptx {}/linked_*.cu
        ./link all.ptx kernel.ptx a.ptx b.ptx function.ptx linked_main.ptx linked_library.ptx
        ./load all.ptx",
        kernels.display()
    );
    assert_eq!(exec(&project, "", &script).stdout, SUMS);
    let compile = |name: &str| {
        // A driver reads up to the final null byte, which ptxas would not take.
        let image = fs::read_to_string(project.path(name)).unwrap();
        project.write("in.ptx", image.trim_end_matches('\0'));
        let mut ptxas = testkit::command("ptxas");
        ptxas.args(["-arch=sm_86", "-o", "out.cubin", "in.ptx"]);
        let status = ptxas
            .current_dir(project.path("."))
            .output()
            .unwrap()
            .status;
        (status.success()).then(|| fs::read(project.path("out.cubin")).unwrap())
    };
    assert!(compile("one.ptx").unwrap() == compile("fill.ptx").unwrap());
    assert!(compile("all.ptx").is_some());
    assert_eq!(
        fs::read_to_string(project.path("all.ptx"))
            .unwrap()
            .matches("= 1;")
            .count(),
        2
    );
}
