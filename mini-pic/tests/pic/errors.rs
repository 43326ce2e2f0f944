use crate::mini_pic;

#[test]
fn a_problem_that_cannot_be_run_is_refused() {
    insta::assert_snapshot!(mini_pic().transcript(&[
        "mini-pic --dt 0.071",
        "mini-pic --case two-stream --per-cell 3",
        "mini-pic -d 2 3",
        "mini-pic -g 65536 65536",
        "mini-pic -o out --aggregators 2",
        "mini-pic --case two-stream -g 4 4 --momentum 1 --dt 2",
    ]));
}

#[test]
fn a_machine_that_lacks_something_is_named() {
    insta::assert_snapshot!(mini_pic().transcript(&[
        "mini-pic --device 7",
        "CUDA_VISIBLE_DEVICES= mini-pic",
        "program=$(command -v mini-pic); PATH=/nowhere $program --cache-dir cold",
        "mini-pic --cache-dir /dev/null/cache",
        "SLURM_MEM_PER_NODE=48 mini-pic -g 1024 1024 --per-cell 1 -o out",
        "mini-pic -o /dev/null/out --output-from 30",
        "mkdir folder; mini-pic --checkpoint folder",
        "mini-pic --history /dev/full",
        "mini-pic > /dev/full",
        "mkfifo stuck; mini-pic --history stuck --io-timeout 1",
    ]));
}

#[test]
fn the_help_may_be_cut_short_but_not_lost() {
    mini_pic().check_help("mini-pic");
}
