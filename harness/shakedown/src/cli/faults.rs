//! `shakedown faults`, which also writes the reference page.

use serde_json::{Value, json};
use shakedown_faults::{Definition, Group, OptionSpec, Presence, catalogue};
use shakedown_run::Result;

use super::ad_hoc::{known_fault, usage};
use super::flags::JsonFlag;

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
    let named = arguments.names.iter().map(|name| known_fault(name));
    let mut faults: Vec<_> = named.collect::<Result<_, _>>().map_err(usage)?;
    let text = match &faults[..] {
        [] if arguments.markdown => reference(),
        [] => overview(),
        named => Vec::from_iter(named.iter().map(|fault| section(fault))).join("\n"),
    };
    if faults.is_empty() {
        faults.extend(catalogue());
    }
    let json = json!({"faults": Vec::from_iter(faults.into_iter().map(to_json))});
    arguments.json.present(&text, json).map(|()| 0)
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
    format!(
        "### {}\n\n{}\n\n{options}\n**Modelled:** {}\n\n**Not modelled:** {}\n\n\
         **For the user:** {}\n\n**For the maintainer:** {}\n",
        fault.name, fault.summary, fault.modelled, fault.not_modelled, fault.remedy, fault.advice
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
