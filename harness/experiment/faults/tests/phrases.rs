//! Holds each fault's words to the labelled messages in the tables beside this file.

use std::time::Duration;

use regex::{Regex, bytes};
use shakedown_faults::words::expand;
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

/// The definitions' own examples as a table, with the options that `explain` would give them.
fn examples() -> String {
    let rows = catalogue().map(|fault| {
        let (name, clear, vague) = (fault.name, fault.clear_line, fault.vague_line);
        let own = fault
            .reproduce
            .iter()
            .filter(|(key, _)| fault.option(key).is_some());
        let options: String = own
            .filter_map(|(key, from)| Some(format!("{key}={},", from.value(clear, None)?)))
            .collect();
        format!("{name}\t{options}\tclear\t{clear}\n{name}\t{options}\tvague\t{vague}\n")
    });
    rows.collect()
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
fn every_fault_tells_its_clear_example_from_its_vague_one() {
    assert_labels(&examples());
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
fn the_wording_of_real_programs_is_read() {
    assert_labels(include_str!("real.tsv"));
}

#[test]
fn the_first_line_with_the_cause_is_the_one_given() {
    let words = fault("disk-full", "").words();
    let lines = [
        "step 1",
        "fatal error:",
        "the disk is full",
        "write: No space left on device",
    ];
    assert_eq!(words.cause_in(&lines), Some(2));
    let boxed = [
        "* aborted        *",
        "* write: No spa *",
        "* ce left       *",
    ];
    assert_eq!(words.cause_in(&boxed), Some(1));
    assert_eq!(words.cause_in(&[]), None);
}

#[test]
fn a_message_is_found_in_a_box_of_any_width() {
    let cases = [
        (
            "disk-full",
            "Could not write the restart file out.dat: No space left on device",
        ),
        (
            "read-only-dir",
            "Could not create the cache in the home: Read-only file system",
        ),
        (
            "host-memory",
            "The grid for 4 levels could not be built: out of memory",
        ),
    ];
    for (name, message) in cases {
        let words = fault(name, "").words();
        for width in 12..80 {
            let rows = message
                .as_bytes()
                .chunks(width)
                .map(String::from_utf8_lossy);
            let boxed: Vec<_> = rows.map(|row| format!(" * {row:width$} *")).collect();
            let lines: Vec<_> = boxed.iter().map(String::as_str).collect();
            assert!(words.cause_in(&lines).is_some(), "{lines:#?}");
        }
    }
}

#[test]
fn a_diagnostic_sign_is_mentioned_and_names_no_cause() {
    let cases = [
        ("host-memory", "", "job.sh: line 3: 42 Killed"),
        ("device-memory", "", "cuMemAlloc failed with code 2"),
        ("read-only-dir", "", "open failed, errno = 30"),
        ("cuda-error", "call=cuInit,code=712", "cuInit returned 712"),
    ];
    for (name, options, line) in cases {
        let words = fault(name, options).words();
        assert!(
            words.mentions(line) && words.cause_in(&[line]).is_none(),
            "{line}"
        );
        assert!(!words.mentions("step 2 of 30 took 712 ms"), "{name}");
    }
}

#[test]
fn a_clear_line_is_also_mentioned() {
    for [name, options, label, line] in rows(&(examples() + include_str!("phrases.tsv"))) {
        assert!(
            label == "vague" || fault(name, options).words().mentions(line),
            "{line}"
        );
    }
}

/// Patterns are compiled only when a line needs them, so a mistake could lie hidden.
#[test]
fn every_pattern_compiles_and_speaks_only_of_what_exists() {
    let slot = Regex::new("<([a-z-]+)>").unwrap();
    for definition in catalogue() {
        for group in definition
            .signs
            .iter()
            .flat_map(|sign| sign.groups().chain(sign.exceptions()))
        {
            let source = expand(group);
            assert!(bytes::Regex::new(&source).is_ok(), "{group:?}");
            for name in slot.captures_iter(&source) {
                assert!(definition.option(&name[1]).is_some(), "{group:?}");
            }
        }
    }
}

/// rustfmt gives up, in silence, on the whole list that holds a string too long for its line.
#[test]
fn every_faults_file_is_narrow_enough_for_rustfmt() {
    for entry in std::fs::read_dir("src/catalogue").unwrap() {
        let path = entry.unwrap().path();
        for line in std::fs::read_to_string(&path).unwrap().lines() {
            assert!(line.chars().count() <= 100, "{}: {line}", path.display());
        }
    }
}
