//! Every error and value has a place in the text, and a tree survives being written and CRLF.

#![no_main]

#[expect(dead_code, unused_imports, reason = "scenarios use the rest")]
#[path = "../../harness/experiment/scenario/src/yaml/mod.rs"]
mod yaml;

use yaml::{Node, Value};

/// A tree without its places.
fn contents(node: &Node) -> String {
    let entry = |(key, value): &(Node, Node)| (contents(key), contents(value));
    match &node.value {
        Value::Null(text) if text != "~" => "null".into(),
        Value::Null(text) | Value::Scalar(text) => format!("{text:?}"),
        Value::List(items) => format!("[{}]", items.iter().map(contents).collect::<String>()),
        Value::Map(entries) => {
            let entries = entries.iter().map(entry);
            let entries: String = entries.map(|(key, value)| key + ":" + &value).collect();
            format!("{{{entries}}}")
        }
    }
}

fn read(text: &str) -> Option<Vec<String>> {
    Some(yaml::parse(text).ok()?.iter().map(contents).collect())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((text, _)) = shakedown_fuzz::both_ways(bytes) else {
        return;
    };
    assert_eq!(read(&text.replace('\n', "\r\n")), read(text));
    let documents = match yaml::parse(text) {
        Ok(documents) => documents,
        Err(problem) => {
            assert!(yaml::locate(text, problem.place).is_some(), "{problem}");
            return;
        }
    };
    for document in &documents {
        let last = document.entries().last().map_or(document, |(_, last)| last);
        assert!(yaml::locate(text, last.place).is_some_and(|at| at <= text.len()));
        assert_eq!(read(&yaml::emit(document)), Some(vec![contents(document)]));
    }
});
