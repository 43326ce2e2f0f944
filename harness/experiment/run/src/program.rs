//! A short name for what a command tests, under which a grid gathers its scenarios.
//!
//! It is only a label, and comes from the scenario's own text, so that one that never ran has it too.

use shakedown_evidence::tools::{Tool, tool};
use shakedown_evidence::{Evidence, Role};
use shakedown_scenario::text::shorten;
use shakedown_scenario::{CommandLine, Scenario, Template};

/// These are known by the script or module that they run.
const INTERPRETERS: [&str; 5] = ["julia", "perl", "python", "Rscript", "ruby"];
/// Words after which a shell still expects a command.
const KEYWORDS: [&str; 9] = [
    "!", "{", "do", "else", "exec", "if", "then", "until", "while",
];
/// What a shell does by itself before the real work.
#[rustfmt::skip]
const BUILT_INS: [&str; 12] = [
    ".", "cd", "conda", "export", "for", "module", "set", "source", "trap", "ulimit", "umask", "unset",
];

pub fn name(scenario: &Scenario, run: Option<&Evidence>) -> String {
    let variables = scenario.variables_as_env();
    let expand = |word: &Template| word.expand_lossy(&variables);
    let spec = &scenario.spec;
    let commands = match (&spec.under_test[..], &spec.command) {
        ([named, ..], _) => return shorten(file_name(&expand(named)), 80),
        ([], CommandLine::Words(words)) => vec![words.iter().map(expand).collect()],
        ([], CommandLine::Script(script)) => split(&expand(&Template::new(script))),
    };
    let processes = run.iter().flat_map(|run| &run.processes);
    let programs = processes.filter(|process| process.role == Role::Program);
    let seen: Vec<_> = programs.map(|process| process.name.as_str()).collect();
    first_program(&commands, &seen).unwrap_or_else(|| shorten(&spec.command.to_string(), 40))
}

/// Roughly, the simple commands of a script.
fn split(script: &str) -> Vec<Vec<String>> {
    let words = |command: &str| {
        shlex::split(command).unwrap_or_else(|| {
            let words = command.split_whitespace();
            words
                .map(|word| word.trim_matches(['\'', '"']).into())
                .collect()
        })
    };
    let joined = script.replace("\\\n", " ");
    let lines = joined
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(|line| line.split([';', '&', '|', '(', ')']))
        .map(words)
        .collect()
}

fn first_program(commands: &[Vec<String>], seen: &[&str]) -> Option<String> {
    commands.iter().find_map(|words| program(words, seen))
}

/// `seen` are the programs that ran, which tell a wrapper's operand from what it starts.
fn program(words: &[String], seen: &[&str]) -> Option<String> {
    let is_operand = |word: &&String| {
        !word.is_empty() && !word.starts_with(['-', '>', '<']) && !word.contains('=')
    };
    let is_prelude = |word: &str| {
        KEYWORDS.contains(&word)
            || matches!(tool(file_name(word)), Some(Tool::Wrapper | Tool::Launcher))
                && word != "conda"
            || word
                .trim_end_matches(['s', 'm', 'h'])
                .chars()
                .all(|c| c.is_ascii_digit() || ".,-".contains(c))
                && word.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut start = words
        .iter()
        .position(|word| is_operand(&word) && !is_prelude(word))?;
    if words[..start].iter().any(|word| word.starts_with('-')) {
        let ran = |word: &String| seen.contains(&file_name(word));
        start += words[start..].iter().position(ran).unwrap_or(0);
    }
    let (name, arguments) = (file_name(&words[start]), &words[start + 1..]);
    let operand = arguments
        .iter()
        .find(is_operand)
        .map(|word| file_name(word));
    let is_dash_c =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
    let inline = arguments
        .iter()
        .take_while(|word| word.starts_with('-'))
        .position(is_dash_c);
    let is_shell = tool(name) == Some(Tool::Shell);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match (inline, operand) {
        _ if name.is_empty() || BUILT_INS.contains(&name) || tool(name) == Some(Tool::Chore) => {
            None
        }
        (Some(flag), _) if is_shell => first_program(&split(arguments.get(flag + 1)?), seen),
        (None, Some(script)) if is_shell || INTERPRETERS.contains(&unversioned) => {
            Some(shorten(script, 80))
        }
        _ => Some(shorten(name, 80)),
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_is_found_behind_wrappers_and_chores() {
        for (script, expected) in [
            ("./build/solver --size 3", "solver"),
            (
                "OMP_NUM_THREADS=2 timeout 1.5s mpiexec -n 4 solver in",
                "solver",
            ),
            ("srun -p gpu solver in", "solver"),
            (
                "# first; a comment\nmodule load cuda; cd x &&\\\n exec solver | tee log",
                "solver",
            ),
            ("bash -lc 'solver in'", "solver"),
            ("bash job.sh", "job.sh"),
            ("python3.12 -u tools/train.py -c conf", "train.py"),
            ("python3 -m pkg.train", "pkg.train"),
            ("python3 -c 'import x; x.go()'", "python3"),
            ("'my dir/7zip' a", "7zip"),
        ] {
            let found = first_program(&split(script), &["solver"]);
            assert_eq!(found.as_deref(), Some(expected), "{script}");
        }
        assert_eq!(first_program(&split("echo a > b"), &[]), None);
    }
}
