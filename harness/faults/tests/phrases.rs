//! Holds each fault's words to `phrases.tsv`.

use std::collections::BTreeSet;
use std::time::Duration;

use shakedown_faults::{Fault, Schedule, When, catalogue, find};

fn fault(name: &str, options: &str) -> Fault {
    let definition = find(name).unwrap();
    let values = options
        .split(',')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, text)| {
            let option = definition.option(name).unwrap();
            (option.name, option.kind.parse(text).unwrap())
        });
    let schedule = Schedule {
        when: Some(When::Time(Duration::ZERO)),
        ..Schedule::default()
    };
    Fault::new(definition, values.collect(), schedule).unwrap()
}

#[test]
fn every_fault_tells_clear_lines_from_vague_ones() {
    let mut covered = BTreeSet::new();
    let mut wrong = Vec::new();
    for row in include_str!("phrases.tsv")
        .lines()
        .filter(|row| !row.starts_with('#'))
    {
        let [name, options, label, line] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not four columns: {row}");
        };
        covered.insert((name, label));
        if fault(name, options).words().name_the_cause(line) != (label == "clear") {
            wrong.push(row);
        }
    }
    assert!(wrong.is_empty(), "judged otherwise:\n{}", wrong.join("\n"));
    for definition in catalogue() {
        for label in ["clear", "vague"] {
            assert!(
                covered.contains(&(definition.name, label)),
                "{}: no {label} line",
                definition.name
            );
        }
    }
}
