use crate::{dumps, mini_pic};

/// Followed by the number of ranks. Open MPI needs leave for root and for sharing cores.
const MPIEXEC: &str = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
    OMPI_MCA_mpi_yield_when_idle=1 timeout 300 mpiexec -n";

/// Fast electrons, in domains of unequal sizes that do not end where tiles do.
const RUN: &str = "mini-pic -g 37 21 --per-cell 2 --momentum 1";

#[test]
fn the_number_of_ranks_changes_no_bit() {
    let pic = mini_pic();
    pic.succeed(&format!("{RUN} -s 12 -o 1"));
    pic.succeed(&format!("{MPIEXEC} 2 {RUN} -s 12 -o 2"));
    pic.succeed(&format!(
        "{MPIEXEC} 3 {RUN} -s 12 -o 3 -d 3 1 --aggregators 2"
    ));
    let four = format!("{MPIEXEC} 4 {RUN} -d 2 2 --checkpoint saved");
    pic.succeed(&format!("{four} -s 5 --aggregators 2"));
    pic.succeed(&format!("{four} -s 12 -o 4 --restart"));
    pic.succeed(&dumps("identical [1234]/data_12.h5"));
    pic.succeed(&format!("rm saved && {four} -s 12 -o unbroken"));
    pic.succeed("cmp 4/data_12.h5 unbroken/data_12.h5");
}

#[test]
fn a_failure_on_any_ranks_is_reported_once() {
    let pic = mini_pic();
    let on_rank_2 = |script: &str| {
        format!("sh -c '[ ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} = 2 ] && {script}; exec \"$@\"' -")
    };
    let jobs = [
        format!("{RUN} -d 3 2"),
        format!("{RUN} --no-such-flag"),
        format!("{} {RUN}", on_rank_2("export CUDA_VISIBLE_DEVICES=")),
        // Only when it writes its part of the dump does this rank miss the folder.
        format!(
            "{} {RUN} -s 3 -o out --output-from 2 --aggregators 2",
            on_rank_2("cd /")
        ),
    ];
    let errors = jobs.map(|job| {
        pic.succeed(&format!(
            "! {MPIEXEC} 4 {job} > log 2>&1 && grep -E '^(error|  help):' log"
        ))
    });
    insta::assert_snapshot!(errors.concat());
}
