use crate::solver;

#[test]
fn it_agrees_with_scipy() {
    let solver = solver();
    let script = testkit::root().join("mini-solver/tests/solver/against_scipy.py");
    let report = testkit::succeed(solver.command(testkit::python()).arg(script));
    assert_eq!(report.lines().count(), 14, "{report}");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let solver = solver();
    let clean = "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 4\n";
    let solve = |matrix: &str| {
        solver.write("a.mtx", matrix);
        let output = solver.succeed("mini-solver a.mtx -o x.mtx && tail -n 2 x.mtx");
        let x = output.lines().filter_map(|line| line.parse::<f64>().ok());
        x.map(|x| (7e6 * x).round()).collect::<Vec<_>>()
    };
    for matrix in [
        clean,
        &format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n% note\r\n")),
        &clean.replace(' ', "\t").to_uppercase(),
        &clean.replace("2 1 1", "1 2 +0.1D+01 % the upper triangle"),
        &clean
            .replace("2 2 3", "2 2 4")
            .replace("2 2 4\n1", "2 2 4\n2 2 0\n1"),
        "%%MatrixMarket matrix array integer symmetric\n2 2\n2\n1\n4",
    ] {
        assert_eq!(solve(matrix), [3e6, 1e6], "{matrix}");
    }
}

#[test]
fn the_last_iterate_is_the_solution() {
    let solver = solver();
    let report = solver.succeed("mini-solver --poisson 4 -o x.mtx --iterates all.mtx");
    assert!(report.contains("iterations: 4 (CG)"), "{report}");
    assert_eq!(solver.succeed("sed -n 2p all.mtx"), "64 4\n");
    assert_eq!(
        solver.succeed("tail -n 64 all.mtx"),
        solver.succeed("tail -n 64 x.mtx")
    );
}

#[test]
fn managed_memory_and_no_guards_give_the_same_answer() {
    let solver = solver();
    let solve = |flags| solver.succeed(&format!("mini-solver --poisson 7 {flags}"));
    assert_eq!(solve(""), solve("--managed --unguarded"));
}

#[test]
fn a_system_at_the_edge_of_the_range_is_solved_or_refused() {
    const ARRAY: &str = "%%MatrixMarket matrix array real general";
    let solver = solver();
    let pose = |a: &str, b: &str| {
        solver.write("a.mtx", &format!("{ARRAY}\n2 2\n{a}\n0\n0\n{a}\n"));
        solver.write("b.mtx", &format!("{ARRAY}\n2 1\n{b}\n{b}\n"));
        "mini-solver a.mtx --rhs b.mtx -o x.mtx"
    };
    for (a, b, x) in [
        ("1", "1e-320", 1e-320),
        ("0.5", "5e-324", 1e-323),
        ("4", "1.6e308", 4e307),
        ("2", "0e-999", 0.0),
    ] {
        solver.succeed(pose(a, b));
        let got: f64 = solver.succeed("tail -n 1 x.mtx").trim().parse().unwrap();
        assert!((got - x).abs() <= 1e-8 * x, "{a} x = {b} gave {got:e}");
    }
    let errors = [
        ("3", "1e-320", ""),
        ("1e30", "1e-300", ""),
        ("1e-30", "1e300", ""),
        ("1", "1e-400", ""),
        // The product of 3 and the nearest value to a third rounds to exactly 1.
        ("3", "1", " --tolerance 1e-20"),
    ]
    .map(|(a, b, flags)| {
        let error = solver.fail(&format!("{}{flags}", pose(a, b)));
        format!("{a} x = {b}{flags}\n{error}")
    });
    insta::assert_snapshot!(errors.join("\n"));
}
