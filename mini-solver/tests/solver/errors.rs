use crate::solver;

const REAL: &str = "%%MatrixMarket matrix coordinate real general\n";
const SYMMETRIC: &str = "%%MatrixMarket matrix coordinate real symmetric\n";

#[test]
fn a_malformed_matrix_names_its_line() {
    let files = [
        String::new(),
        "1 1 1\n".into(),
        "%%MatrixMarket matrix coordinate complex general\n".into(),
        "%%MatrixMarket matrix sparse real general\n".into(),
        "%%MatrixMarket matrix array real upper\n".into(),
        "%%MatrixMarket vector array real general\n".into(),
        "%%MatrixMarket matrix coordinate pattern skew-symmetric\n".into(),
        "%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 3\n".into(),
        "%%MatrixMarket matrix array integer general\n1 1\n1.5\n".into(),
        format!("{REAL}2 2\n"),
        format!("{REAL}-2 2 1\n"),
        format!("{REAL}0 0 0\n"),
        format!("{REAL}2 3 6\n"),
        format!("{SYMMETRIC}2 3 6\n"),
        format!("{REAL}99999999999 99999999999 1\n"),
        format!("{REAL}2000000000 2000000000 2000000000\n"),
        format!("{REAL}3 3 2\n"),
        format!("{REAL}2 2 2\n1 1 1\n"),
        format!("{REAL}1 1 1\n1 1 1\n1 1 1\n"),
        format!("{REAL}1 1 1\n0 1 1\n"),
        format!("{REAL}1 1 1\n1 2 1\n"),
        format!("{REAL}1 1 1\n1 1 1,5\n"),
        format!("{REAL}1 1 1\n1 1 nan\n"),
        format!("{REAL}1 1 1\n1 1 \u{1b}[2J\n"),
        format!("{REAL}1 1 1\n1 1 1 0\n"),
        format!("{SYMMETRIC}2 2 2\n2 1 1\n1 2 1\n"),
        format!("{REAL}2 2 2\n1 1 1\n1 2 1\n"),
    ];
    let solver = solver();
    let errors = files.map(|file| {
        solver.write("a.mtx", &file);
        format!(
            "{file:?}\n{}",
            solver.fail("SLURM_MEM_PER_NODE=512 mini-solver a.mtx")
        )
    });
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_system_that_cannot_be_solved_is_never_a_success() {
    let solver = solver();
    let write =
        |name, banner: &str, entries: &str| solver.write(name, &format!("{banner}{entries}"));
    write("indefinite.mtx", SYMMETRIC, "2 2 3\n1 1 1\n2 1 -3\n2 2 1\n");
    write("triangular.mtx", REAL, "2 2 3\n1 1 1\n2 1 3\n2 2 1\n");
    write("singular.mtx", REAL, "2 2 4\n1 1 1\n1 2 1\n2 1 2\n2 2 2\n");
    write("rotation.mtx", REAL, "2 2 2\n1 2 1\n2 1 -1\n");
    insta::assert_snapshot!(solver.transcript(&[
        "mini-solver indefinite.mtx",
        "mini-solver triangular.mtx --method cg",
        "mini-solver singular.mtx --max-iterations 20",
        "mini-solver rotation.mtx",
        "mini-solver --poisson 8 --max-iterations 3 -o x.mtx",
        "mini-solver --poisson 3 --tolerance 1e-30",
        "mini-solver --poisson 2 --rhs rotation.mtx",
    ]));
    assert!(!solver.succeed("ls -A").contains("x.mtx"));
}

#[test]
fn the_host_refuses() {
    insta::assert_snapshot!(solver().transcript(&[
        "mini-solver absent.mtx",
        "mini-solver .",
        "mini-solver /dev/zero",
        "mini-solver --poisson 2 -o absent/x.mtx",
        "mini-solver --poisson 2 -o /dev/full",
        "mini-solver --poisson 2 >/dev/full",
        "mini-solver --poisson 2 --cache-dir /dev/null/cache",
        "TMPDIR=absent mini-solver --poisson 2 --cache-dir cold",
        "mini-solver --poisson 2 && ulimit -f 1 && mini-solver --poisson 5 -o x.mtx",
        "SLURM_MEM_PER_NODE=64 mini-solver --precompile 90 --cache-dir cold",
        "ulimit -d 524288; mini-solver --poisson 200",
        "ulimit -m 524288; mini-solver --poisson 200",
        "SLURM_MEM_PER_NODE=512 mini-solver --poisson 20 --iterates all.mtx",
        "SLURM_MEM_PER_CPU=128 SLURM_CPUS_ON_NODE=4 mini-solver --poisson 200",
    ]));
}

#[test]
fn the_gpu_or_its_toolkit_is_lacking() {
    let solver = solver();
    solver.succeed(
        "mkdir bin && ln -s $(command -v mini-solver) bin/ &&
         touch libcuda.so.1 bin/libnvrtc.so.13 && mkdir -m 777 mini-solver-$(id -u)",
    );
    let transcript = solver.transcript(&[
        "LD_LIBRARY_PATH=. mini-solver --poisson 2",
        "CUDA_VISIBLE_DEVICES= mini-solver --poisson 2",
        "CUDA_VISIBLE_DEVICES=0 mini-solver --poisson 2 --device 3",
        "VGPU_MEMORY=4194304 mini-solver --poisson 40",
        "PATH=bin mini-solver --poisson 2 --cache-dir cold",
        "PATH=bin CUDA_HOME= LD_LIBRARY_PATH=bin:$LD_LIBRARY_PATH \
         mini-solver --poisson 2 --cache-dir cold --fallback nvrtc",
        "TMPDIR=. mini-solver --poisson 2 --cache-dir /dev/null/cache --fallback temp-cache",
    ]);
    let user = solver.succeed("printf mini-solver-$(id -u)");
    insta::assert_snapshot!(transcript.replace(&user, "mini-solver-[UID]"));
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let solver = solver();
    let matrix = format!("{REAL}1 1 1\n1 1 2\n");
    solver.write("a.mtx", &matrix);
    solver.succeed("ln -s a.mtx soft && ln a.mtx hard");
    insta::assert_snapshot!(solver.transcript(&[
        "mini-solver a.mtx -o ./a.mtx",
        "mini-solver soft --iterates hard",
        "mini-solver - -o a.mtx < a.mtx",
        "mini-solver --poisson 1 --rhs a.mtx -o soft",
        "mini-solver a.mtx -o x.mtx --iterates ./x.mtx",
        "mini-solver --poisson 1 -o /dev/stdout >> a.mtx",
    ]));
    assert_eq!(solver.succeed("cat a.mtx"), matrix);
    solver.succeed("mini-solver a.mtx --rhs a.mtx -o /dev/null --iterates /dev/null");
}

#[test]
fn the_help_may_be_cut_short_but_not_lost() {
    solver().check_help("mini-solver");
}
