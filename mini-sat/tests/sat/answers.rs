use testkit::Workload;

use crate::sat;

type Formula = Vec<Vec<i32>>;

/// Random 3-SAT at 4.26 clauses a variable, where about half are satisfiable.
fn random(seed: u64, variables: u64) -> Formula {
    let mut state = seed;
    let mut below = |bound: u64| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        ((state >> 33) % bound) as i32
    };
    let mut literal = || (below(variables) + 1) * (2 * below(2) - 1);
    (0..variables * 426 / 100)
        .map(|_| vec![literal(), literal(), literal()])
        .collect()
}

fn pigeonhole(pigeons: i32, holes: i32) -> Formula {
    let sits = move |pigeon, hole| pigeon * holes + hole + 1;
    let mut formula = Formula::new();
    for pigeon in 0..pigeons {
        formula.push((0..holes).map(|hole| sits(pigeon, hole)).collect());
        for other in 0..pigeon {
            formula.extend((0..holes).map(|hole| vec![-sits(pigeon, hole), -sits(other, hole)]));
        }
    }
    formula
}

fn dimacs(formula: &Formula) -> String {
    let variables = formula.iter().flatten().map(|literal| literal.abs()).max();
    let mut text = format!("p cnf {} {}\n", variables.unwrap_or(0), formula.len());
    for clause in formula {
        text.extend(clause.iter().map(|literal| format!("{literal} ")));
        text += "0\n";
    }
    text
}

/// Checks the answer against CaDiCaL's, and the model against the formula. Returns the output.
fn solve(sat: &Workload, formula: &Formula, flags: &[&str]) -> String {
    sat.write("f.cnf", &dimacs(formula));
    let run = |program, flags| {
        sat.command(program)
            .args(flags)
            .arg("f.cnf")
            .output()
            .expect(program)
    };
    let (ours, theirs) = (run("mini-sat", flags), run("cadical", &["-q"]));
    assert_eq!(
        ours.status.code(),
        theirs.status.code(),
        "{ours:?}\n{}",
        dimacs(formula)
    );

    let report = String::from_utf8(ours.stdout).unwrap();
    if ours.status.code() == Some(10) {
        assert!(
            report.contains("\ns SATISFIABLE\n") && report.ends_with(" 0\n"),
            "{report}"
        );
        let values = report.lines().filter_map(|line| line.strip_prefix("v "));
        let model: Vec<i32> = values
            .flat_map(|line| line.split(' '))
            .flat_map(str::parse)
            .collect();
        let holds = |&literal: &i32| model[literal.unsigned_abs() as usize - 1] == literal;
        assert!(
            formula.iter().all(|clause| clause.iter().any(holds)),
            "{report}"
        );
    } else {
        assert!(report.ends_with("\ns UNSATISFIABLE\n"), "{report}");
    }
    report
}

fn statistic(report: &str, name: &str) -> u64 {
    let value = report
        .lines()
        .find_map(|line| line.strip_prefix(&format!("c {name}: ")));
    value.expect(name).parse().unwrap()
}

#[test]
fn it_agrees_with_cadical_on_500_random_formulas() {
    let sat = sat();
    let (mut satisfiable, mut with_imports) = (0, 0);
    for seed in 0..500 {
        let threads = (1 + seed % 3).to_string();
        let report = solve(
            &sat,
            &random(seed, 60 + seed % 91),
            &["--threads", &threads],
        );
        satisfiable += u32::from(report.contains("s SATISFIABLE"));
        with_imports += u32::from(statistic(&report, "clauses imported from the GPU") > 0);
    }
    println!("{satisfiable} satisfiable, {with_imports} with imports");
    assert!(
        (150..350).contains(&satisfiable),
        "{satisfiable} are satisfiable"
    );
    assert!(
        with_imports > 50,
        "the GPU took part in only {with_imports}"
    );
}

#[test]
fn it_agrees_with_cadical_on_pigeonhole_formulas() {
    let sat = sat();
    for holes in 1..=7 {
        assert!(solve(&sat, &pigeonhole(holes, holes), &[]).contains("s SATISFIABLE"));
        assert!(solve(&sat, &pigeonhole(holes + 1, holes), &[]).contains("s UNSATISFIABLE"));
    }
}

#[test]
fn a_long_run_restarts_forgets_imports_and_repeats_exactly() {
    let (sat, formula) = (sat(), pigeonhole(9, 8));
    let report = solve(&sat, &formula, &[]);
    for name in ["restarts", "reductions", "clauses imported from the GPU"] {
        assert!(statistic(&report, name) > 0, "{report}");
    }
    assert!(
        statistic(&report, "clauses sent to the GPU") > 1 << 14,
        "the pool should wrap"
    );
    assert_eq!(solve(&sat, &formula, &["--managed", "--unguarded"]), report);
}

#[test]
fn degenerate_formulas_have_their_answers() {
    let sat = sat();
    for formula in [
        vec![],
        vec![vec![]],
        vec![vec![1], vec![-1]],
        vec![vec![1, -1], vec![2, 2], vec![-2, -2, 3]],
    ] {
        solve(&sat, &formula, &[]);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let sat = sat();
    let clean = "p cnf 3 3\n1 2 0\n-1 0\n-2 -3 0\n";
    for file in [
        clean,
        &format!("\u{feff}c title\r\n\r\n{}", clean.replace('\n', "\r\n")),
        &format!("cnf by hand\n{clean}cnf ends\n"),
        &format!("{clean}%\n0\n\n"),
        "c\np  cnf\t3 3 \n 1\nc inside a clause\n2 0 -1 0 c after one\n-2\n-3\n0",
    ] {
        sat.write("f.cnf", file);
        for command in ["mini-sat f.cnf", "gzip <f.cnf | mini-sat -"] {
            assert_eq!(
                sat.succeed(&format!("{command} | tail -n 1")),
                "v -1 2 -3 0\n",
                "{file}"
            );
        }
    }
}
