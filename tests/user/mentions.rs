//! The `shakedown` command lines in a text, held to the binary's help without running them.

use regex::Regex;

/// The subcommands, flags and faults that do not exist.
pub fn unknown(text: &str) -> Vec<String> {
    let command = Regex::new(r"(?m)(?:^\s*|[$|&;:] +)shakedown ([a-z]+)(.*?)(?: -- | [#|&>]|$)");
    let flag = Regex::new(r" '?(--?[a-z][a-z-]*)").unwrap();
    let fault = Regex::new(r#"--fault[ =]['"]?([a-z][a-z-]+)"#).unwrap();

    let mut unknown = Vec::new();
    for line in command.unwrap().captures_iter(&text.replace("\\\n", " ")) {
        let (_, [subcommand, arguments]) = line.extract();
        let Some(help) = shakedown([subcommand, "--help"]) else {
            unknown.push(subcommand.into());
            continue;
        };
        let known: Vec<_> = help
            .split(|c: char| !c.is_ascii_alphabetic() && c != '-')
            .collect();
        let named = |pattern: &Regex| -> Vec<String> {
            let found = pattern.captures_iter(arguments);
            found.map(|found| found[1].into()).collect()
        };
        let flags = named(&flag).into_iter();
        unknown.extend(flags.filter(|flag| !known.contains(&flag.as_str())));
        let faults = named(&fault).into_iter();
        unknown.extend(faults.filter(|fault| shakedown(["faults", fault]).is_none()));
    }
    unknown
}

fn shakedown(arguments: [&str; 2]) -> Option<String> {
    let mut command = testkit::command(testkit::programs().join("shakedown"));
    let output = command.args(arguments).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    output.status.success().then_some(text)
}
