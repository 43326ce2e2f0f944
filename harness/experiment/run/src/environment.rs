//! The variables that a run starts with.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use shakedown_faults::{DEVICE_ORDINAL, Effect, Injection, RANKS};
use shakedown_scenario::Scenario;

use crate::error::{Context, Result};
use crate::gpu::Driver;
use crate::workspace::Workspace;
use crate::{Env, ancestry};

/// Tools that keep their installation in the home, and where.
const IN_REAL_HOME: [(&str, &str); 3] = [
    ("PYTHONUSERBASE", ".local"),
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
];

/// Open MPI refuses root and more ranks than cores, and would bind parallel runs to the same cores.
pub const LAUNCHER_DEFAULTS: [(&str, &str); 7] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    ("PRTE_MCA_hwloc_default_binding_policy", "none"),
];

/// Where a launcher and NVIDIA's driver keep their own files: out of the faults' way, and removed
/// with the run. The driver's JIT cache in the home would be a hit for any program.
const PRIVATE_FOLDERS: [&str; 3] = [
    "OMPI_MCA_orte_tmpdir_base",
    "PRTE_MCA_prte_tmpdir_base",
    "CUDA_CACHE_PATH",
];

/// Where a batch script expects to have been submitted from.
const SUBMISSION_FOLDERS: [&str; 3] = ["SLURM_SUBMIT_DIR", "PBS_O_WORKDIR", "LS_SUBCWD"];

/// The caller's environment, with search paths that still work from another directory.
pub fn inherited() -> Env {
    let mut inherited: Env = env::vars_os().collect();
    for name in ["PATH", "LD_LIBRARY_PATH"] {
        if let Some(search) = inherited.get_mut(OsStr::new(name)) {
            let absolute =
                env::split_paths(search).map(|dir| std::path::absolute(&dir).unwrap_or(dir));
            *search = env::join_paths(absolute).unwrap_or_else(|_| search.clone());
        }
    }
    inherited
}

/// The environment of a run. `forced` are the variables that faults set.
pub(crate) fn build(
    scenario: &Scenario,
    inherited: &Env,
    workspace: &Workspace,
    driver: &Driver,
    forced: &Env,
) -> Result<Env> {
    let spec = &scenario.spec;
    let real_home = inherited
        .get(OsStr::new("HOME"))
        .map_or("/".into(), PathBuf::from);
    let mut env = Env::new();
    env.extend(IN_REAL_HOME.map(|(name, dir)| (name.into(), real_home.join(dir).into())));
    env.extend(LAUNCHER_DEFAULTS.map(|(name, value)| (name.into(), value.into())));
    env.extend(PRIVATE_FOLDERS.map(|name| (name.into(), workspace.private().into())));
    if let Some(folder) = &workspace.overlay.borrowed {
        env.extend(SUBMISSION_FOLDERS.map(|name| (name.into(), folder.into())));
    }
    env.extend(inherited.clone());
    env.retain(|name, _| !is_xdg_folder(name));

    let own: [(&str, OsString); 8] = [
        ("RUN_DIR", workspace.run_dir().into()),
        ("PWD", workspace.run_dir().into()),
        ("HOME", workspace.home().into()),
        ("TMPDIR", workspace.tmp().into()),
        ("REAL_HOME", real_home.into()),
        ("SCENARIO_DIR", scenario.dir.clone().into()),
        (RANKS, spec.ranks.map_or(1, u32::from).to_string().into()),
        (DEVICE_ORDINAL, "0".into()),
    ];
    env.extend(own.map(|(name, value)| (name.into(), value)));
    driver.show(&spec.devices, &mut env);
    env.extend(scenario.variables_as_env());
    env.extend(forced.clone());
    for (name, value) in &spec.env {
        match value {
            _ if forced.contains_key(OsStr::new(name)) => None,
            Some(value) => env.insert(name.into(), value.expand(&env)),
            None => env.remove(OsStr::new(name)),
        };
    }
    if !spec.raises.is_empty() {
        ancestry::arrange(workspace, &mut env).cannot("write to a run's folders")?;
    }
    turn_on_cuda_in_mpi(scenario, &mut env);
    driver.expose(&mut env)?;
    Ok(env)
}

/// Gives the control the GPU-aware MPI that a fault is going to take away. Packages such as
/// conda-forge's Open MPI are built for CUDA, and come with that turned off.
fn turn_on_cuda_in_mpi(scenario: &Scenario, env: &mut Env) {
    let mut faults = scenario.spec.faults.iter();
    if !faults.any(|entry| entry.0.needs_gpu_aware_mpi()) {
        return;
    }
    let launcher = scenario.spec.launcher();
    let named = launcher.and_then(|it| Some(it.0.first()?.expand(env)));
    let has_plugin = |name: OsString| {
        let program = find_program(&name, env, &scenario.dir);
        // An Open MPI without this plugin aborts under the setting.
        let plugin = |path: PathBuf| path.with_file_name("../lib/openmpi/mca_btl_smcuda.so");
        program.map(plugin).is_some_and(|it| it.exists())
    };
    if has_plugin(named.unwrap_or("mpiexec".into())) {
        let setting = env.entry("OMPI_MCA_opal_cuda_support".into());
        setting.or_insert("1".into());
    }
}

fn is_xdg_folder(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with("XDG_")
        && ["_HOME", "_DIR", "_DIRS"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Finds an executable as a shell in `dir` would.
pub fn find_program(program: &OsStr, env: &Env, dir: &Path) -> Option<PathBuf> {
    which::which_in(program, env.get(OsStr::new("PATH")), dir).ok()
}

/// The variables that these faults set.
pub fn set_by<'a>(faults: impl IntoIterator<Item = &'a Injection>) -> Env {
    let mut variables = Env::new();
    for effect in faults.into_iter().flat_map(|injection| &injection.effects) {
        if let Effect::SetVariable { name, value } = effect {
            variables.insert(name.into(), value.into());
        }
    }
    variables
}
