use shakedown_faults::Effect;

use crate::case::{Case, Inspect};

const SCRIPT: &str = "cp /bin/true library m; echo '#!/bin/sh' >m/script; chmod +x m/script
    ln -s /bin/true m/link-out; ./execute";

testkit::tests_in_namespaces!(a_noexec_folder_gives_the_results_of_a_real_mount);

fn a_noexec_folder_gives_the_results_of_a_real_mount() {
    let mut case = Case::new();
    case.build("cc", "execute.c", &["-ldl"]);
    case.build(
        "cc",
        "library.c",
        &["-shared", "-fPIC", "-DNAME=\"loaded\""],
    );
    case.bare(
        "mkdir m; ln -s m/true link-in; echo \"#!$PWD/m/true\" >interpreted; chmod +x interpreted",
    );
    let (path, mut real) = (case.path("m"), testkit::command("sh"));
    real.args(["-ec", SCRIPT]).current_dir(&case.job.dir);
    let real = testkit::succeed(&mut testkit::with_tmpfs(&real, &[(&path, "noexec")]));

    let evidence = case.fault(Effect::NoExec { path }).sh(SCRIPT);
    assert_eq!(case.stdout(), real);
    let refusals = ["EACCES", "EPERM", "failed to map"].map(|it| real.matches(it).count() as u64);
    assert_eq!((refusals, evidence.met().0), ([8, 1, 1], 10));
}
