//! Makes the C++ names of kernels readable, in what the program's libraries report.
//!
//! Demangling takes stack and heap, which a program under faults may not have, so it is done here.

use std::sync::LazyLock;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use regex::{Captures, Regex};

const LONGEST_NAME: usize = 100;

/// Template libraries nest more deeply than the demangler allows by default.
const DEEPEST_NESTING: u32 = 256;

pub fn readable(text: &str) -> String {
    static MANGLED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b_Z[\w$]+"));
    if !text.contains("_Z") {
        return text.into();
    }
    let shorten = |found: &Captures| {
        let name = demangle(&found[0]).unwrap_or_else(|| found[0].into());
        match name.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => format!("{}…", &name[..end]),
            None => name,
        }
    };
    MANGLED.replace_all(text, shorten).into()
}

/// Frameworks launch all their work through one kernel, and only its templates' arguments tell
/// which. So those stay, without their namespaces.
fn demangle(mangled: &str) -> Option<String> {
    static NAMESPACE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u)(\w+|\(anonymous namespace\))::"));
    let parsing = ParseOptions::default().recursion_limit(DEEPEST_NESTING);
    let options = DemangleOptions::new().no_params().no_return_type();
    let symbol = Symbol::new_with_options(mangled, &parsing).ok()?;
    let name = symbol
        .demangle(&options.recursion_limit(DEEPEST_NESTING))
        .ok()?;
    let (kernel, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));
    Some(format!("{kernel}{}", NAMESPACE.replace_all(arguments, "")))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_template_arguments_and_loses_its_parameters() {
        assert_eq!(readable("kernel add"), "kernel add");
        assert_eq!(
            readable("in kernel _Z3addPii, block"),
            "in kernel add, block"
        );
        assert_eq!(
            readable("_ZN3lib6launchIN3app4PushEfEEvT_"),
            "lib::launch<Push, float>"
        );
    }

    #[test]
    fn a_long_name_is_cut_even_if_it_cannot_be_demangled() {
        let long = "k".repeat(3000);
        for name in [format!("_Z3000{long}v"), format!("_Z9999{long}")] {
            assert_eq!(readable(&name).chars().count(), LONGEST_NAME + 1);
        }
    }
}
