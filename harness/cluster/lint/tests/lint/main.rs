//! Holds `lint` to labelled scripts, and both to the real `sbatch`. All labels are model-labelled.

mod oracle;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use shakedown_lint::{Report, Rule, lint};

struct Case {
    refused: bool,
    rule: &'static str,
    script: String,
    fix: Option<String>,
}

fn cases() -> Vec<Case> {
    let case = |row: &'static str| {
        let [sbatch, rule, lines, fix] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not four columns: {row}");
        };
        Case {
            refused: sbatch == "refuses",
            rule,
            script: format!("#!/bin/sh\n{}\ntrue\n", lines.replace(" ⏎ ", "\n")),
            fix: (!fix.is_empty()).then(|| fix.replace(" ⏎ ", "\n")),
        }
    };
    include_str!("lines.tsv")
        .lines()
        .skip(1)
        .map(case)
        .collect()
}

fn check(script: impl AsRef<[u8]>) -> Report {
    lint(script.as_ref(), &[Path::new(env!("CARGO_MANIFEST_DIR"))])
}

fn rules(report: &Report) -> String {
    let names: Vec<_> = report
        .findings
        .iter()
        .map(|finding| finding.rule.name())
        .collect();
    if names.is_empty() {
        "ok".into()
    } else {
        names.join(" ")
    }
}

#[test]
fn whole_scripts_get_their_labels() {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lint");
    for row in include_str!("scripts.tsv").lines().skip(1) {
        let (file, expected) = row.split_once('\t').unwrap();
        assert_eq!(
            rules(&check(fs::read(dir.join(file)).unwrap())),
            expected,
            "{file}"
        );
    }
}

#[test]
fn each_mistake_is_found_and_corrected() {
    let wrong = cases().into_iter().filter_map(|case| {
        let report = check(&case.script);
        let found = (
            rules(&report),
            report
                .findings
                .first()
                .and_then(|finding| finding.fix.clone()),
        );
        (found != (case.rule.into(), case.fix)).then(|| format!("{}{found:?}", case.script))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n\n"), "");
}

#[test]
fn several_mistakes_in_a_line_get_one_correction() {
    let report = check("#!/bin/sh\n\n#SLURM –mem = 1.5G\n");
    assert_eq!(
        rules(&report),
        "slurm-prefix unicode-dash spaces-around-equals bad-memory"
    );
    for finding in report.findings {
        assert_eq!(
            (finding.line, finding.fix.unwrap().as_str()),
            (3, "#SBATCH --mem=1536M")
        );
    }
}

#[test]
fn how_a_file_was_saved_hides_no_other_finding() {
    let script = "#!/bin/sh\n#SBATCH -t 1h\n";
    let utf16: Vec<_> = format!("\u{feff}{script}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        rules(&check(script.replace('\n', "\r\n"))),
        "dos-line-endings bad-time"
    );
    assert_eq!(
        rules(&check(format!("\u{feff}{script}"))),
        "missing-shebang bad-time"
    );
    assert_eq!(
        rules(&check(script.replace('\n', "\r"))),
        "dos-line-endings bad-time"
    );
    assert_eq!(rules(&check(utf16)), "missing-shebang bad-time");
    assert_eq!(rules(&check("")), "missing-shebang");
}

#[test]
fn no_cut_or_spliced_line_panics() {
    for case in cases() {
        for (at, _) in case.script.char_indices().skip(10) {
            let (head, tail) = case.script.split_at(at);
            for script in [
                head.into(),
                format!("{head}é{tail}"),
                format!("{head}\"{tail}"),
            ] {
                let lines = script.lines().count();
                assert!(
                    check(&script)
                        .findings
                        .iter()
                        .all(|finding| finding.line <= lines)
                );
            }
        }
    }
}

#[test]
fn findings_stay_few_in_a_script_that_is_all_mistakes() {
    let count = |body: String| {
        check(format!("#!/bin/sh\n#SBATCH -n 1\n{body}"))
            .findings
            .len()
    };
    assert_eq!(count("#SBATCH --partiton=x\n".repeat(1000)), 200);
    assert_eq!(count("srun -n 2 x; ".repeat(1000)), 1);
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = fs::read_to_string(testkit::root().join("docs/clusters.md")).unwrap();
    for rule in Rule::ALL {
        assert!(manual.contains(&format!("`{}`", rule.name())), "{rule:?}");
    }
}

/// The options that `sbatch --verbose` lists.
fn defined_options(log: &str) -> BTreeMap<&str, &str> {
    let table = log
        .split("-------------------- --------------------")
        .nth(1)
        .unwrap();
    let rows = table
        .lines()
        .filter_map(|line| line.strip_prefix("sbatch: ")?.split_once(": "));
    rows.map(|(name, value)| (name.trim(), value))
        .filter(|(name, _)| !["test-only", "verbose"].contains(name))
        .collect()
}

#[test]
fn the_real_sbatch_reads_the_same_header() {
    let mut cases = cases();
    let corrected = cases.iter().filter(|case| case.refused).filter_map(|case| {
        let script = format!("#!/bin/sh\n{}\n", case.fix.as_ref()?);
        Some(Case {
            refused: false,
            rule: "ok",
            script,
            fix: None,
        })
    });
    cases.extend(corrected.collect::<Vec<_>>());
    let dir = tempfile::tempdir().unwrap();
    for (index, case) in cases.iter().enumerate() {
        fs::write(dir.path().join(format!("{index}.sh")), &case.script).unwrap();
    }
    let ask =
        r#"for s in *.sh; do sbatch -v --test-only "$s" 2>"$s.log" || touch "$s.refused"; done"#;
    let mut slurm = testkit::command(testkit::root().join("scripts/private-slurm"));
    testkit::succeed(slurm.args(["sh", "-c", ask]).current_dir(&dir));

    for (index, case) in cases.iter().enumerate() {
        let log = fs::read_to_string(dir.path().join(format!("{index}.sh.log"))).unwrap();
        let context = format!("{}{log}", case.script);
        assert_eq!(
            dir.path().join(format!("{index}.sh.refused")).exists(),
            case.refused,
            "{context}"
        );
        if !case.refused {
            let (real, header) = (defined_options(&log), check(&case.script).header);
            let ours: BTreeMap<_, _> = header
                .iter()
                .map(|it| (it.option, it.value.as_deref()))
                .collect();
            assert!(real.keys().eq(ours.keys()), "{ours:?}\n{context}");
            // sbatch respells numbers and paths.
            for text in ["job-name", "comment", "partition"] {
                assert_eq!(
                    real.get(text).copied(),
                    ours.get(text).copied().flatten(),
                    "{context}"
                );
            }
        }
    }
}
