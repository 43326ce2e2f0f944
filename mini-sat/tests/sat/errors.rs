use crate::sat;

#[test]
fn a_malformed_formula_names_its_line() {
    let files = [
        "",
        "1 2 0\n",
        "c a comment\np wcnf 2 1 9\n",
        "p cnf -2 1\n",
        "p cnf 2 many\n",
        "p cnf 99999999999 1\n",
        "p cnf 200000000 200000000\n",
        "p cnf 2 1\n1 x 0\n",
        "p cnf 2 1\n1 3 0\n",
        "p cnf 2 1\n-9223372036854775808 0\n",
        "p cnf 2 1\n1 0\n2 0\n",
        "p cnf 2 2\n1 0\n",
        "p cnf 2 2\n1 0\n-1",
    ];
    let sat = sat();
    let errors = files.map(|file| {
        sat.write("f.cnf", file);
        format!(
            "{file:?}\n{}",
            sat.fail("SLURM_MEM_PER_NODE=512 mini-sat f.cnf")
        )
    });
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn the_host_refuses() {
    let sat = sat();
    sat.write("f.cnf", "p cnf 1 1\n1 0\n");
    insta::assert_snapshot!(sat.transcript(&[
        "mini-sat absent.cnf",
        "mini-sat /dev/zero",
        "mini-sat f.cnf >/dev/full",
        "gzip <f.cnf | head -c 25 | mini-sat -",
        "truncate -s 15M long.cnf; ulimit -d 14000; mini-sat long.cnf",
        "SLURM_MEM_PER_NODE=512 mini-sat f.cnf --threads 4 --arena 200",
    ]));
}

#[test]
fn the_help_may_be_cut_short_but_not_lost() {
    sat().check_help("mini-sat");
}
