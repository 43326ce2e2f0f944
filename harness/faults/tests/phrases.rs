//! Holds each fault's words to the labelled messages in the tables beside this file.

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

/// A row's fault, its options, its label and its message, with ` ⏎ ` between the lines.
fn rows(table: &str) -> impl Iterator<Item = [&str; 4]> {
    let rows = table.lines().filter(|row| !row.starts_with('#'));
    rows.map(|row| row.splitn(4, '\t').collect::<Vec<_>>().try_into().unwrap())
}

fn assert_labels(table: &str) {
    let is_wrong = |&[name, options, label, message]: &[&str; 4]| {
        let lines: Vec<_> = message.split(" ⏎ ").collect();
        fault(name, options).words().cause_in(&lines).is_some() != (label == "clear")
    };
    let wrong: Vec<_> = rows(table)
        .filter(is_wrong)
        .map(|row| row.join("\t"))
        .collect();
    assert!(wrong.is_empty(), "judged otherwise:\n{}", wrong.join("\n"));
}

#[test]
fn clear_lines_are_told_from_vague_ones() {
    assert_labels(include_str!("phrases.tsv"));
}

#[test]
fn every_kind_of_message_is_read() {
    assert_labels(include_str!("kinds.tsv"));
}

#[test]
fn every_fault_has_a_clear_and_a_vague_example() {
    let covered: BTreeSet<_> = rows(include_str!("phrases.tsv"))
        .map(|[name, _, label, _]| (name, label))
        .collect();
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
