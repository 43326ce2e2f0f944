//! What a report says when the virtual device is too small for a program, or its tools lack something.

use crate::project::Project;

/// Returns the outcome, and the notes as one text.
fn judged(options: &str, habit: &str) -> (String, String) {
    let source = "harness/shakedown/tests/cli/specimens/pool.cu";
    let program = testkit::compile("nvcc", source, &["-cudart", "shared", "-lineinfo"]);
    let (_, result) = Project::new().judge(&format!("{options} -- {} {habit}", program.display()));
    (
        result["outcome"].as_str().unwrap().into(),
        result["notes"].to_string(),
    )
}

#[test]
fn the_default_device_holds_a_pool_of_over_two_gibibytes() {
    let (outcome, notes) = judged("", "divides");
    assert_eq!(outcome, "not-triggered");
    assert!(!notes.contains("devices.memory"), "{notes}");
}

#[test]
fn a_control_that_lacks_device_memory_names_the_size_once() {
    for habit in ["asks", "takes", "divides"] {
        let (outcome, notes) = judged("--devices '{memory: 64MiB}'", habit);
        assert_eq!(outcome, "control-failed", "{habit}");
        assert_eq!(
            notes.matches("devices.memory").count(),
            1,
            "{habit}: {notes}"
        );
    }
}

#[test]
fn a_division_by_zero_is_noted_beside_a_later_kernels_error() {
    let (_, notes) = judged("--devices '{memory: 64MiB}'", "divides");
    for part in [
        "in kernel pool::fill<float>, block",
        "integer division by zero in kernel pool::place<float>, block",
        "pool.cu:6",
    ] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn what_nvml_and_nvidia_smi_lack_is_unsupported_by_name() {
    let call = "import ctypes; exit(ctypes.CDLL('libnvidia-ml.so.1').nvmlUnitGetCount(None))";
    let python = format!("{} -c \"{call}\"", testkit::python().display());
    for (command, name) in [
        ("nvidia-smi topo -m", "nvidia-smi topo"),
        ("nvidia-smi --query-gpu=inforom.oem", "inforom.oem"),
        (&python, "nvmlUnitGetCount"),
    ] {
        let (_, result) = Project::new().judge(&format!("-- {command}"));
        assert_eq!(result["outcome"], "unsupported", "{command}");
        assert!(
            result["reason"].as_str().unwrap().contains(name),
            "{result}"
        );
    }
}
