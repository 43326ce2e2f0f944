//! `audit` tries a GPU's faults only where the healthy run shows that a cluster could cause them.

use crate::project::Project;

/// The outcomes of the faults of this name that an audit tries.
fn tried(project: &Project, fault: &str, arguments: &str) -> Vec<String> {
    let report = project.run(&format!("audit --json - {arguments}")).json();
    let results = report["scenarios"].as_array().unwrap().iter();
    let named = results.filter(|it| it["faults"][0]["name"] == fault);
    named
        .map(|it| it["outcome"].as_str().unwrap().into())
        .collect()
}

fn specimen(source: &str, flags: &[&str]) -> String {
    let include = format!("-I{}/include", testkit::cuda_home().display());
    let driver = format!("-L{}", testkit::virtual_gpu().display());
    let flags = [&[&*include, &driver, "-lcuda"], flags].concat();
    let program = testkit::compile("cc", format!("tests/scenarios/gpu/{source}"), &flags);
    program.display().to_string()
}

#[test]
fn a_device_goes_missing_only_if_a_job_could_lack_it() {
    let (project, sum) = (Project::new(), specimen("sum.c", &[]));
    for (ordinal, outcomes) in [
        ("0", &[][..]),
        ("1", &["clear-error"]),
        ("'$DEVICE_ORDINAL'", &["clear-error"]),
    ] {
        let arguments = format!("--devices 2 -- {sum} careful {ordinal}");
        assert_eq!(
            tried(&project, "device-ordinal", &arguments),
            outcomes,
            "{ordinal}"
        );
    }
}

#[test]
fn devices_get_uuids_if_an_imported_module_reads_their_list() {
    let project = Project::new();
    let module = "import os\nint(os.environ.get('CUDA_VISIBLE_DEVICES', '0'))";
    project
        .write("pick.py", module)
        .write("main.py", "import pick");
    let script = project.path("main.py");
    let arguments = format!("-- python3 -B {}", script.display());
    assert_eq!(tried(&project, "gpu-uuid", &arguments), ["crash", "crash"]);
    let unaware = format!("-- {} careful", specimen("sum.c", &[]));
    assert!(tried(&project, "gpu-uuid", &unaware).is_empty());
}

fn exchange_over_an_mpi_for_cuda() -> String {
    let mpi = testkit::root().join(".toolchain/launchers/openmpi5");
    let mpi = mpi.display();
    let flags = format!("-I{mpi}/include -L{mpi}/lib -Wl,-rpath,{mpi}/lib -lmpi");
    specimen("exchange.c", &Vec::from_iter(flags.split(' ')))
}

#[test]
fn an_mpi_that_keeps_its_gpu_support_is_unsupported() {
    let command = format!(
        "env -u OMPI_MCA_accelerator OMPI_MCA_opal_cuda_support=1 {} careless",
        exchange_over_an_mpi_for_cuda()
    );
    let ran = Project::new().run(&format!(
        "run --json - --fault mpi-not-gpu-aware -- {command}"
    ));
    assert_eq!(ran.json()["scenarios"][0]["outcome"], "unsupported");
    assert!(ran.stdout.contains("takes device pointers although"));
}

#[test]
fn mpi_loses_its_gpu_support_if_it_was_given_a_device_pointer() {
    let exchange = exchange_over_an_mpi_for_cuda();
    // Open MPI starts much sooner when it looks for no network.
    let settings = ["opal_cuda_support=1", "pml=ob1", "btl=self"];
    let settings = settings.map(|it| format!("--env OMPI_MCA_{it}")).join(" ");
    let arguments = format!("{settings} -- {exchange} careless");
    assert_eq!(
        tried(&Project::new(), "mpi-not-gpu-aware", &arguments),
        ["crash"]
    );
}
