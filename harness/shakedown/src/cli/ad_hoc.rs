//! A scenario that flags describe. It becomes a document, and is read like any file's.

use std::path::Path;

use shakedown_faults::{Definition, catalogue, find};
use shakedown_run::{Context, Error, Result};
use shakedown_scenario::yaml::{self, Node, Problem};
use shakedown_scenario::{Scenario, escape, from_argument};

use super::flags::{Variables, assignment};

// A scenario's keys, as flags. A doc comment would replace the subcommand's own in `--help`.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "With a command")]
pub struct Keys {
    /// Start this many ranks
    #[arg(long, value_name = "N")]
    ranks: Option<String>,
    /// mpiexec, srun, torchrun, or a template such as '[srun, -K, -n, $RANKS]'
    #[arg(long)]
    launcher: Option<String>,
    /// The number of devices, or '{count: 2, memory: 1G}'
    #[arg(long, value_name = "YAML")]
    devices: Option<String>,
    /// With `skip`, kernels that have no PTX do nothing, and the numbers are garbage
    #[arg(long, value_name = "MODE", value_parser = ["run", "skip"])]
    kernels: Option<String>,
    /// More exit codes that mean success
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    exit_ok: Vec<String>,
    /// How long a run may take
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// A command to run first, without faults
    #[arg(long, value_name = "COMMAND")]
    setup: Vec<String>,
    /// A file or folder that runs may really change, in place of a private copy
    #[arg(long, value_name = "PATH")]
    pub writable: Vec<String>,
    /// An input from elsewhere to copy into the run's directory
    #[arg(long, value_name = "PATH")]
    file: Vec<String>,
    /// A variable for the run
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Exception types that are the program's proper way to report an error
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    raises: Vec<String>,
    /// What must equal the control's, such as '{lines: ^energy, tolerance: 1e-6}'
    #[arg(long, value_name = "YAML")]
    result: Option<String>,
    /// The program's executable, where the default guesses wrong
    #[arg(long, value_name = "NAME")]
    under_test: Vec<String>,
    /// A file that the program writes its errors to
    #[arg(long, value_name = "PATH")]
    log: Vec<String>,
    /// Outcomes, such as crash,killed; or '{outcome: crash, signal: SIGBUS}'
    #[arg(long, value_name = "YAML")]
    expect: Option<String>,
}

impl Keys {
    /// The scenario for this command and these faults.
    pub fn scenario(
        &self,
        faults: &[String],
        command: &[String],
        variables: &Variables,
    ) -> Result<Scenario> {
        let dir = std::env::current_dir().cannot("find the current directory")?;
        let name = shakedown_scenario::text::shell_line(command);
        let document = self.document(faults, command)?;
        let loader = variables.loader();
        let mut scenario = loader
            .document(&document, &dir, &name)
            .map_err(usage)?
            .remove(0);
        let faults = faults.iter().map(|fault| format!("--fault={fault}"));
        scenario.replay = faults
            .chain(self.replay())
            .chain(loader.flags())
            .chain(["--".into()])
            .chain(command.to_vec())
            .collect();
        Ok(scenario)
    }

    pub fn document(&self, faults: &[String], command: &[String]) -> Result<Node> {
        let words = command.iter().enumerate().map(|(index, word)| {
            let before = index.checked_sub(1).map(|before| &*command[before]);
            Node::scalar(from_argument(word, before))
        });
        let words = Node::list(words);
        let texts = |texts: &[String]| Node::list(texts.iter().map(Node::scalar));
        let given = self
            .file
            .iter()
            .map(|file| yaml_or(file, || Node::scalar(escape(file))));
        let files: Result<Vec<_>> = given.collect();
        let writable = self.writable.iter().map(|path| Node::scalar(escape(path)));
        let env = self.env.iter();
        let env = env.map(|(name, value)| (name, Node::scalar(from_argument(value, None))));

        let mut keys = vec![
            ("command", words),
            ("faults", parse_all(faults)?),
            ("dir", Node::scalar(".")),
            ("writable", Node::list(writable)),
            ("files", Node::list(files?)),
            ("exit-ok", texts(&self.exit_ok)),
            ("setup", texts(&self.setup)),
            ("raises", texts(&self.raises)),
            ("under-test", texts(&self.under_test)),
            ("logs", texts(&self.log)),
            ("env", Node::map(env)),
        ];
        for (key, value) in self.single_values() {
            let plain = || match key {
                "expect" => Node::list(value.split(',').map(|name| Node::scalar(name.trim()))),
                _ => Node::scalar(value),
            };
            keys.push((key, yaml_or(value, plain)?));
        }
        Ok(Node::map(keys))
    }

    fn single_values(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let keys = [
            ("ranks", &self.ranks),
            ("launcher", &self.launcher),
            ("devices", &self.devices),
            ("kernels", &self.kernels),
            ("timeout", &self.timeout),
            ("result", &self.result),
            ("expect", &self.expect),
        ];
        keys.into_iter()
            .filter_map(|(key, value)| Some((key, value.as_ref()?)))
    }

    fn replay(&self) -> impl Iterator<Item = String> {
        let lists = [
            ("exit-ok", &self.exit_ok),
            ("setup", &self.setup),
            ("writable", &self.writable),
            ("file", &self.file),
            ("raises", &self.raises),
            ("under-test", &self.under_test),
            ("log", &self.log),
        ];
        let repeated = lists
            .into_iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| (flag, value)));
        let env = self
            .env
            .iter()
            .map(|(name, value)| format!("--env={name}={value}"));
        self.single_values()
            .chain(repeated)
            .map(|(flag, value)| format!("--{flag}={value}"))
            .chain(env)
    }
}

pub fn usage(problem: Problem) -> Error {
    match problem.help {
        Some(help) => Error::usage(problem.message, &help),
        None => Error::Usage(problem.message),
    }
}

pub fn known_fault(name: &str) -> Result<&'static Definition, Problem> {
    let known = Vec::from_iter(catalogue().map(|fault| fault.name));
    find(name).ok_or_else(|| Problem::unknown("fault", name, &known))
}

pub fn parse(text: &str) -> Result<Node> {
    let in_flag = |problem: Problem| {
        usage(Problem {
            message: format!("in `{text}`: {}", problem.message),
            ..problem
        })
    };
    let mut documents = yaml::parse(text).map_err(in_flag)?;
    documents
        .pop()
        .filter(|_| documents.is_empty())
        .ok_or_else(|| in_flag(Problem::new("expected one value")))
}

pub fn parse_all(texts: &[String]) -> Result<Node> {
    let nodes: Result<Vec<_>> = texts.iter().map(|text| parse(text)).collect();
    nodes.map(Node::list)
}

pub fn yaml_or(text: &str, plain: impl FnOnce() -> Node) -> Result<Node> {
    let is_yaml = text.trim_start().starts_with(['[', '{']) || text.contains(": ");
    if is_yaml && !Path::new(text).exists() {
        parse(text)
    } else {
        Ok(plain())
    }
}
