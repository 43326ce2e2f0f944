//! Checks one code block. "The manual's examples" in docs/architecture.md gives the rules.

use std::fs;

use crate::page::Block;
use crate::sandbox::Sandbox;
use crate::shown::{json_fits, text_matches};

type Checked = Result<(), String>;

/// Why the block is not run, if it says so.
pub fn excuse(block: &Block) -> Option<&str> {
    marked(block, "not run")
}

pub fn check(block: &Block) -> Checked {
    if let Some(file) = marked(block, "from") {
        return is_excerpt(&block.text, file);
    }
    let sandbox = Sandbox::new();
    if let Some(command) = marked(block, "output of") {
        return shows(&sandbox, command, &block.text, &block.language);
    }
    if let Some(command) = marked(block, "given") {
        sandbox.prepare(command)?;
    } else if let Some(comment) = &block.comment {
        return Err(format!("`{comment}` is no marker"));
    }
    match block.language.as_str() {
        "sh" | "bash" => sandbox.succeed(&block.text),
        "console" => replay(&sandbox, &block.text),
        "yaml" => scenario(&sandbox, &block.text, "run --no-skip"),
        _ => Err("nothing checks this block: see docs/architecture.md#the-manuals-examples".into()),
    }
}

/// A scenario that cannot run here must still be valid.
pub fn check_unrun(block: &Block) -> Checked {
    let is_scenario = block.text.lines().any(|line| line.starts_with("faults:"));
    if block.language == "yaml" && is_scenario {
        scenario(&Sandbox::new(), &block.text, "check")?;
    }
    Ok(())
}

fn marked<'a>(block: &'a Block, marker: &str) -> Option<&'a str> {
    let rest = block.comment.as_ref()?.strip_prefix(marker)?;
    Some(rest.strip_prefix(':')?.trim()).filter(|rest| !rest.is_empty())
}

fn is_excerpt(text: &str, file: &str) -> Checked {
    let whole = fs::read_to_string(testkit::root().join(file));
    let whole = whole.map_err(|error| format!("{file}: {error}"))?;
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    if unindented(&whole).contains(&unindented(text)) {
        Ok(())
    } else {
        Err(format!("{file} does not hold these lines"))
    }
}

fn shows(sandbox: &Sandbox, command: &str, shown: &str, language: &str) -> Checked {
    let real = sandbox.run(command).output;
    let agrees = match language {
        "json" => match (serde_json::from_str(shown), serde_json::from_str(&real)) {
            (Ok(shown), Ok(real)) => json_fits(&shown, &real),
            _ => false,
        },
        _ => text_matches(shown, &real),
    };
    if agrees {
        Ok(())
    } else {
        Err(format!("$ {command}\n{real}\nbut the page shows:\n{shown}"))
    }
}

fn replay(sandbox: &Sandbox, session: &str) -> Checked {
    let session = session
        .strip_prefix("$ ")
        .ok_or("it must start with `$ `")?;
    session
        .replace("\\\n", "")
        .split("\n$ ")
        .try_for_each(|step| {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            shows(sandbox, command, shown, "text")
        })
}

fn scenario(sandbox: &Sandbox, yaml: &str, subcommand: &str) -> Checked {
    fs::write(sandbox.path().join("example.yaml"), yaml).unwrap();
    sandbox.succeed(&format!("shakedown {subcommand} example.yaml"))
}
