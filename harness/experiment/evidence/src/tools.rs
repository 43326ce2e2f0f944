//! The executables that are not what a scenario tests. Any other process is the program.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Shell,
    /// It starts another program, and passes its exit status on.
    Wrapper,
    /// It starts ranks.
    Launcher,
    /// Whatever a compiler starts is a part of it.
    Compiler,
    /// A script's housekeeping, or its probe of the machine.
    Chore,
}

pub const TOOLS: [(Tool, &str); 5] = [
    (Tool::Shell, "ash bash csh dash fish ksh mksh sh tcsh zsh"),
    (
        Tool::Wrapper,
        "chrt cmake conda ctest env flock gmake hwloc-bind ionice make mamba micromamba nice ninja \
         nohup numactl parallel pixi poetry prlimit setarch setpriv setsid stdbuf taskset time \
         timeout uv xargs",
    ),
    (
        Tool::Launcher,
        "aprun hydra_bstrap_proxy hydra_pmi_proxy jsrun mpiexec mpirun mpirun_rsh mpispawn orted \
         orterun prte prted prterun srun torchrun",
    ),
    (
        Tool::Compiler,
        "ar as c++ cc ccache clang clang++ cpp g++ gcc gfortran icpx icx ifort ifx ld mpic++ mpicc \
         mpicxx mpif90 mpifort nvc nvc++ nvcc nvfortran ptxas rustc",
    ),
    (
        Tool::Chore,
        "[ awk basename cat chmod cmp cp cut date dd df diff dirname du echo expr false file find \
         free getconf getent git grep gzip head hostname id ldconfig ldd ln ls lscpu mkdir mktemp \
         mv nproc nvidia-smi printenv printf readlink realpath rm rmdir rsync sed seq sleep sort \
         stat sync tail tar tee test touch tr true uname uniq wc which whoami",
    ),
];

/// `python -m` with one of these is torchrun.
pub const TORCHRUN_MODULES: [&str; 2] = ["torch.distributed.run", "torch.distributed.launch"];

/// Whether the launcher of this name hands every rank to a daemon.
pub fn starts_by_daemon(name: &str) -> bool {
    let mut names = "aprun flux ibrun jsrun lrun mpirun_rsh srun".split(' ');
    names.any(|listed| listed == name)
}

/// What the executable of this file name is, if it is no program.
pub fn tool(name: &str) -> Option<Tool> {
    // As in `mpiexec.hydra`, and in `x86_64-conda-linux-gnu-gcc-13`.
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let native = unversioned.rsplit("-gnu-").next().unwrap_or(name);
    let lists = |&(tool, names): &(Tool, &str)| {
        names.split(' ').any(|listed| match tool {
            Tool::Launcher => listed == stem,
            Tool::Compiler => listed == name || listed == native,
            Tool::Shell | Tool::Wrapper | Tool::Chore => listed == name,
        })
    };
    TOOLS.into_iter().find(lists).map(|(tool, _)| tool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_known_under_the_names_that_distributions_give_it() {
        for (name, expected) in [
            ("mpiexec.hydra", Some(Tool::Launcher)),
            ("x86_64-conda-linux-gnu-gcc", Some(Tool::Compiler)),
            ("g++-12", Some(Tool::Compiler)),
            ("mpif90", Some(Tool::Compiler)),
            ("tee", Some(Tool::Chore)),
            ("sort.py", None),
            ("solver", None),
            ("", None),
        ] {
            assert_eq!(tool(name), expected, "{name}");
        }
    }
}
