//! Keys and flags, each with a run whose result it changes.

use crate::project::Project;

#[test]
fn a_key_as_a_flag_changes_the_outcome() {
    let project = Project::new();
    let python = testkit::python();
    let raises = format!(
        "{} -S -c 'import os; os.mkdir(os.getenv(\"HOME\") + \"/x\")'",
        python.display()
    );
    let drifts = "sh -c 'echo 2>&- > ~/cache && echo e 1.000 || echo e 1.001'";
    let cases = [
        (
            "--log copy.log",
            "sh -c './prog logs || { cp errors.log copy.log; rm errors.log; exit 1; }'",
            "vague-error",
            "clear-error",
        ),
        ("--raises OSError", &raises, "crash", "clear-error"),
        (
            "--env HABIT=clear",
            "sh -c './prog ${HABIT-segv}'",
            "crash",
            "clear-error",
        ),
        (
            "--exit-ok 10,20",
            "./prog other-code",
            "control-failed",
            "wrong-result",
        ),
        (
            "--result '{lines: ^e, tolerance: 0.01}'",
            drifts,
            "unverified",
            "recovered",
        ),
    ];
    for (flag, command, without, with) in cases {
        let outcome = |flag| project.judge(&format!("{flag} -- {command}")).1["outcome"].take();
        assert_eq!([outcome(""), outcome(flag)], [without, with], "{flag}");
    }
}

#[test]
fn exact_takes_the_whole_name() {
    let project = Project::new();
    let scenario = |name| format!("name: {name}\ncommand: x\nfaults: []\n");
    project.write("s.yaml", &["a", "ab"].map(scenario).join("---\n"));
    let listed = |flag| {
        project
            .run(&format!("run s.yaml --list --name a {flag}"))
            .stdout
    };
    assert_eq!([listed(""), listed("--exact")], ["a\nab\n", "a\n"]);
}

#[test]
fn devices_are_what_the_program_finds() {
    const ASK: &str = "
from ctypes import *
cuda, count, memory, major, minor = CDLL('libcuda.so.1'), c_int(), c_size_t(), c_int(), c_int()
cuda.cuInit(0), cuda.cuDeviceGetCount(byref(count)), cuda.cuDeviceTotalMem_v2(byref(memory), 2)
cuda.cuDeviceGetAttribute(byref(major), 75, 2), cuda.cuDeviceGetAttribute(byref(minor), 76, 2)
print(count.value, memory.value >> 20, major.value, minor.value)
";
    let project = Project::new();
    let ran = project.write("ask.py", ASK).run(&format!(
        "exec --devices '{{count: 3, memory: 1.5G, capability: sm_86}}' -- {} -S ask.py",
        testkit::python().display()
    ));
    assert_eq!(ran.stdout, "3 1536 8 6\n", "{}", ran.stderr);
}

#[test]
fn a_faults_option_changes_what_the_program_meets() {
    const ASK: &str = "
import ctypes, os, shutil
file = os.open('data', os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
os.write(file, b'12345')
synced = ctypes.CDLL(None).fsync(file)
cuda, context = ctypes.CDLL('libcuda.so.1'), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cuda.cuCtxSetCurrent(context)
print(synced, open('data', 'rb').read() == b'12345', bool(shutil.which('cc')), cuda.cuCtxSynchronize())
";
    let project = Project::new();
    project.write("ask.py", ASK);
    for (fault, met) in [
        ("syscall-error: {call: fsync}", "-1 True True 0"),
        (
            "syscall-error: {call: fsync, loses-data: yes}",
            "-1 False True 0",
        ),
        ("host-compiler: {name: clang++}", "0 True True 0"),
        ("host-compiler: {name: cc}", "0 True False 0"),
        ("gpu-lost: {code: 719}", "0 True True 719"),
    ] {
        let python = testkit::python();
        let ran = project.run(&format!(
            "exec --fault '{fault}' -- {} -S ask.py",
            python.display()
        ));
        assert_eq!(ran.stdout.trim_end(), met, "{fault}: {}", ran.stderr);
    }
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::new();
    project.write("completions", &project.run("completions bash").stdout);
    let script = ". ./completions; COMP_WORDS=(shakedown run --fail); COMP_CWORD=2
                  _shakedown shakedown --fail run; echo $COMPREPLY";
    let mut bash = testkit::command("bash");
    let offered = testkit::succeed(bash.args(["-c", script]).current_dir(project.path("")));
    assert_eq!(offered, "--fail-fast\n");
}
