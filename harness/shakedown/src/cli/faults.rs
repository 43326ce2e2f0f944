//! `shakedown faults`, which also writes the reference page.

use serde_json::{Value, json};
use shakedown_faults::{Definition, Group, OptionSpec, Presence, catalogue, find};
use shakedown_run::Result;
use shakedown_scenario::yaml::Problem;

use super::ad_hoc::usage;
use super::flags::JsonFlag;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Describe these in full
    #[arg(value_name = "FAULT")]
    names: Vec<String>,
    /// Print the whole reference, as Markdown
    #[arg(long, conflicts_with = "names")]
    markdown: bool,
    #[command(flatten)]
    json: JsonFlag,
}

const GROUPS: [(Group, &str); 3] = [
    (Group::Host, "Host"),
    (Group::Gpu, "GPU"),
    (Group::Mpi, "MPI"),
];

pub fn main(arguments: Arguments) -> Result<u8> {
    let known: Vec<_> = catalogue().map(|fault| fault.name).collect();
    let named = arguments
        .names
        .iter()
        .map(|name| find(name).ok_or_else(|| usage(Problem::unknown("fault", name, &known))));
    let named: Vec<_> = named.collect::<Result<_>>()?;
    let (text, faults) = match &named[..] {
        [] => (
            if arguments.markdown {
                reference()
            } else {
                overview()
            },
            catalogue().collect(),
        ),
        _ => (
            named
                .iter()
                .map(|fault| section(fault))
                .collect::<Vec<_>>()
                .join("\n"),
            named,
        ),
    };
    let faults: Vec<_> = faults.into_iter().map(to_json).collect();
    output::present(
        &text,
        arguments.json.json.as_deref(),
        json!({"faults": faults}),
    )
    .map(|()| 0)
}

fn in_group(group: Group) -> impl Iterator<Item = &'static Definition> {
    catalogue().filter(move |fault| fault.group == group)
}

fn overview() -> String {
    let group = |(group, title)| {
        let rows: String = in_group(group)
            .map(|fault| format!("  {:<20} {}\n", fault.name, fault.summary))
            .collect();
        format!("{title}\n{rows}\n")
    };
    GROUPS.map(group).concat()
        + "`shakedown faults NAME` gives a fault's options, and what it models.\n"
}

fn reference() -> String {
    let group = |(group, title)| {
        let sections: String = in_group(group)
            .map(|fault| format!("\n{}", section(fault)))
            .collect();
        format!("\n## {title}\n{sections}")
    };
    include_str!("faults.md").to_owned() + &GROUPS.map(group).concat()
}

fn section(fault: &Definition) -> String {
    let option = |option: &OptionSpec| {
        let presence = match option.presence {
            Presence::Required => ", required".into(),
            Presence::Optional => String::new(),
            Presence::Default(value) => format!(", by default `{value}`"),
        };
        format!(
            "- `{}` ({}{presence}): {}\n",
            option.name,
            option.kind.describe(),
            option.help
        )
    };
    let mut options: String = fault.options.iter().map(option).collect();
    if let general @ [_, ..] = fault.timing.options() {
        options += &format!("- `{}`\n", general.join("`, `"));
    }
    let Definition {
        name,
        summary,
        modelled,
        not_modelled,
        remedy,
        advice,
        ..
    } = fault;
    format!(
        "### {name}\n\n{summary}\n\n{options}\n**Modelled:** {modelled}\n\n**Not modelled:** {not_modelled}\n\n\
         **For the user:** {remedy}\n\n**For the maintainer:** {advice}\n"
    )
}

fn to_json(fault: &Definition) -> Value {
    let option = |option: &OptionSpec| {
        let default = match option.presence {
            Presence::Default(value) => Some(value),
            _ => None,
        };
        json!({
            "name": option.name, "type": option.kind.describe(), "help": option.help,
            "required": option.presence == Presence::Required, "default": default,
        })
    };
    json!({
        "name": fault.name, "summary": fault.summary, "modelled": fault.modelled,
        "not_modelled": fault.not_modelled, "remedy": fault.remedy, "advice": fault.advice,
        "options": fault.options.iter().map(option).collect::<Vec<_>>(),
        "general_options": fault.timing.options(),
    })
}
