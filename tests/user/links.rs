//! Relative links and their anchors.

use std::fs;

use crate::page::Page;

/// The links that lead nowhere.
pub fn broken(page: &Page) -> Vec<&str> {
    let links = page.links.iter().map(String::as_str);
    links
        .filter(|link| !link.contains("://") && !leads_somewhere(page, link))
        .collect()
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let has_anchor = |page: &Page| page.anchors.iter().any(|name| name == anchor);
    let target = testkit::root().join(&page.path).with_file_name(file);
    match (file, anchor) {
        ("", _) => has_anchor(page),
        (_, "") => target.exists(),
        _ => fs::read_to_string(&target).is_ok_and(|text| has_anchor(&Page::parse(&target, &text))),
    }
}
