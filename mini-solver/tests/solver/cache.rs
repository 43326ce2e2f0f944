use crate::solver;

const SOLVE: &str = "mini-solver --poisson 3 --cache-dir cache";
const NO_NVCC: &str = "PATH=$(dirname $(command -v mini-solver))";

#[test]
fn ranks_that_start_together_all_get_a_whole_kernel() {
    let solver = solver();
    let report = solver.succeed(&format!("for rank in 1 2 3; do {SOLVE} 2>&1 & done; wait"));
    assert_eq!(report.matches("true residual").count(), 3, "{report}");
    assert!(!report.contains("warning"), "{report}");
    assert_eq!(solver.succeed("ls -A cache | wc -l"), "1\n");
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let solver = solver();
    let healthy = solver.succeed(SOLVE);
    // Still valid PTX, with another meaning.
    solver.succeed("sed -i s/div.rn.f64/mul.rn.f64/ cache/*.ptx");
    let report = solver.succeed(&format!("{SOLVE} 2>&1"));
    assert!(
        report.starts_with("warning: rebuilding the damaged cache entry cache/"),
        "{report}"
    );
    assert_eq!(solver.succeed(&format!("{NO_NVCC} {SOLVE} 2>&1")), healthy);
}

#[test]
fn a_login_node_with_no_gpu_can_fill_the_cache() {
    let solver = solver();
    solver.succeed(&format!("{SOLVE} && mv cache filled-on-the-gpu"));
    solver.succeed(
        "capability=$(ls filled-on-the-gpu | sed 's/compute_//; s/-.*//')
         CUDA_VISIBLE_DEVICES= mini-solver --precompile $capability --cache-dir cache",
    );
    assert!(
        solver
            .succeed(&format!("{NO_NVCC} {SOLVE}"))
            .contains("true residual")
    );
}
