//! Programs that check their kernels against the host, as nvcc compiles them in several ways.

use shakedown_ptx::link;

use crate::rig::{self, Rig};

/// Fusing would change results that must match the host's bit for bit.
const UNFUSED: &str = "-fmad=false";

#[track_caller]
fn passes(source: &str, flags: &[&str]) {
    let program = rig::program(&[&rig::ptx(source, flags)]);
    assert_eq!(Rig::new(&program, 0).module.unsupported(), [].into());
    assert!(Rig::run_program(source, &program));
    assert!(
        Rig::run_program(source, &program.portable()),
        "without vector extensions"
    );
}

macro_rules! programs {
    ($($name:ident: $source:literal $flags:expr;)+) => {$(
        #[test]
        fn $name() {
            passes($source, &$flags);
        }
    )+};
}

programs! {
    integers: "integers.cu" [];
    integers_debug_for_a_new_card: "integers.cu" ["-G", "-arch=compute_90"];
    floats: "floats.cu" [UNFUSED];
    language: "language.cu" [];
    language_debug: "language.cu" ["-G"];
    language_for_a_new_card: "language.cu" ["-arch=compute_120"];
    gathers: "gathers.cu" [];
    threads: "threads.cu" [];
    threads_debug: "threads.cu" ["-G"];
    tensors: "tensors.cu" ["-arch=compute_80"];
    libraries: "libraries.cu" [];
    libraries_debug_for_a_new_card: "libraries.cu" ["-G", "-arch=compute_90"];
}

#[test]
fn separately_compiled_units_link_in_either_order() {
    for flags in [&["-rdc=true"][..], &["-rdc=true", "-G"]] {
        let [main, library] =
            ["linked_main.cu", "linked_library.cu"].map(|unit| rig::ptx(unit, flags));
        for units in [[&*main, &library], [&library, &main]] {
            let program = rig::program(&units);
            assert_eq!(program.undefined(), [""; 0]);
            assert!(Rig::run_program("linked_main.cu", &program));
        }
        let alone = rig::program(&[&main]);
        assert!(alone.undefined().iter().any(|name| name == "offsets"));

        let library = shakedown_ptx::parse(&library).unwrap();
        let twice = link(&[library.clone(), library]).err().unwrap();
        assert!(
            twice.to_string().contains("defined more than once"),
            "{twice}"
        );
    }
}
