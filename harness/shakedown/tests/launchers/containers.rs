//! A program in a user namespace, as in a rootless container, cannot open the harness's memory.

use crate::folder::Folder;

testkit::tests_in_namespaces![
    a_program_in_a_user_namespace_gets_the_gpu_and_its_faults,
    a_container_that_hides_the_libraries_is_unsupported,
];

/// A program that opens the driver, and says why it cannot.
fn open_driver() -> String {
    let script = "import ctypes, sys; \
        ctypes.CDLL('libcuda.so.1').cuInit(0) and sys.exit('no CUDA-capable device is detected')";
    format!(r#"{} -c "{script}""#, testkit::python().display())
}

fn a_program_in_a_user_namespace_gets_the_gpu_and_its_faults() {
    let (folder, program) = (Folder::new(), open_driver());
    let said = folder.run(&format!(
        "judge out.json --fault no-gpu -- unshare --user {program}
        shakedown exec -- unshare --user --map-root-user --pid --fork --mount-proc {program}
        shakedown exec -- unshare --user nvidia-smi -L
        shakedown exec -- unshare --user sh -c 'nvidia-smi -L'"
    ));
    assert_eq!(said.matches("GPU 0: Virtual GPU").count(), 2, "{said}");
    folder.expect("out.json", "clear-error");
}

fn a_container_that_hides_the_libraries_is_unsupported() {
    let said = Folder::new().run(&format!(
        r#"shakedown exec -- unshare --map-root-user --mount \
            sh -c 'mount -t tmpfs none "$TMPDIR" && exec "$@"' sh {} 2>&1 || echo $?"#,
        open_driver()
    ));
    assert!(
        said.contains("bind $TMPDIR into it") && said.ends_with("125\n"),
        "{said}"
    );
}
