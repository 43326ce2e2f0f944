//! A test for each page of the manual, and for each code block in it.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};

use crate::page::Page;
use crate::{blocks, links, mentions, test};

pub fn tests() -> Vec<Trial> {
    let mut tests = vec![test(a_wrong_page_fails)];
    for page in pages() {
        let name = format!("manual::{}", page.path.display());
        for block in page.blocks.clone() {
            let name = format!("{name}:{}", block.line);
            tests.push(match blocks::excuse(&block).map(String::from) {
                Some(reason) => Trial::test(format!("{name} ({reason})"), || Err(reason.into()))
                    .with_ignored_flag(true),
                None => Trial::test(name, move || Ok(blocks::check(&block)?)),
            });
        }
        tests.push(Trial::test(name, move || check_references(&page)));
    }
    tests
}

fn pages() -> Vec<Page> {
    let root = testkit::root();
    let docs = fs::read_dir(root.join("docs")).unwrap();
    let mut paths: Vec<_> = docs
        .map(|entry| Path::new("docs").join(entry.unwrap().file_name()))
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain(["README.md", "examples/README.md", "fuzz/README.md"].map(PathBuf::from))
        .collect();
    paths.sort();
    let read = |path: &PathBuf| Page::parse(path, &fs::read_to_string(root.join(path)).unwrap());
    paths.iter().map(read).collect()
}

/// All that can be known of a page without running its blocks.
fn check_references(page: &Page) -> Result<(), Failed> {
    let unrun = page.blocks.iter();
    let unrun = unrun.filter(|block| blocks::excuse(block).is_some());
    unrun.clone().try_for_each(blocks::check_unrun)?;
    let code = unrun.map(|block| &block.text).chain(&page.spans);
    let code: Vec<_> = code.map(String::as_str).collect();
    match (links::broken(page), mentions::unknown(&code.join("\n"))) {
        (broken, unknown) if broken.is_empty() && unknown.is_empty() => Ok(()),
        (broken, unknown) => Err(format!("broken: {broken:?}; unknown: {unknown:?}").into()),
    }
}

fn a_wrong_page_fails() {
    let passes = |markdown: &str| {
        let page = Page::parse(Path::new("docs/page.md"), markdown);
        let mut blocks = page.blocks.iter();
        check_references(&page).is_ok()
            && blocks.all(|block| blocks::excuse(block).is_some() || blocks::check(block).is_ok())
    };
    // Each page is right with the first word in place of `@`, and wrong with the second.
    for (page, right, wrong) in [
        ("```sh\n@\ntrue\n```", "true", "false"),
        ("```@\ntrue\n```", "sh", "text"),
        ("```console\n$ seq 3\n…\n@\n```", "3", "4"),
        (
            "```yaml\n{command: mkdir ~/a, faults: @}\n```",
            "read-only-dir",
            "no-gpu",
        ),
        ("<!-- not run:@ -->\n```\nssh\n```", " it is far", ""),
        ("<!-- not run: far -->@\n```\nssh\n```", "", "\nText."),
        (
            "<!-- not run: far -->\n```sh\nshakedown run --@\n```",
            "keep",
            "kep",
        ),
        (
            "<!-- not run: far -->\n```yaml\ncommand: a\nfaults: @\n```",
            "no-gpu",
            "no-gpus",
        ),
        (
            "<!-- from: LICENSE -->\n```\n@ License\n```",
            "Apache",
            "MIT",
        ),
        (
            "<!-- output of: echo '{\"a\": 1}' -->\n```json\n{\"@\": 2}\n```",
            "a",
            "b",
        ),
        ("<!-- given: touch @ -->\n```sh\ncat a\n```", "a", "b"),
        ("`shakedown run --fault @ -- a --any`", "no-gpu", "no-gpus"),
        ("`shakedown @`", "doctor", "nurse"),
        ("[a](@.md)", "faults", "fault"),
        ("[a](faults.md#@)", "no-gpu", "no-gpus"),
        ("# A `b`, c\n[a](#@)", "a-b-c", "a-b"),
    ] {
        assert!(passes(&page.replace('@', right)), "{page} with {right}");
        assert!(!passes(&page.replace('@', wrong)), "{page} with {wrong}");
    }
}
