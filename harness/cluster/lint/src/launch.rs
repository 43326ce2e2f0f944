//! Holds the script's launches against the room that its header asks for.

use std::collections::HashMap;

use crate::finding::{Mistake, Rule, Setting};
use crate::request::last;
use crate::shell::Word;

const LAUNCHERS: [&str; 5] = ["srun", "mpirun", "mpiexec", "mpiexec.hydra", "orterun"];

/// These may stand before a launcher.
const LEADERS: [&str; 11] = [
    "time", "exec", "env", "nohup", "command", "if", "then", "else", "do", "{", "!",
];

/// Launchers' options that take the next word. After any other, the next word is the program.
const WITH_VALUE: &str = "-x -o -e -J -p -t -m -G -w -wdir -ppn -npernode --npernode -map-by \
    --map-by -bind-to --bind-to --rank-by --mpi --cpu-bind --gres --gpus --mem --output";

/// With these a launcher starts more ranks than it was given room for.
const OVERRIDES: [&str; 6] = [
    "oversubscribe",
    "overcommit",
    "host",
    "machinefile",
    "hwthread",
    "-O",
];

/// Words that show `mpirun` to be Hydra's, which starts as many ranks as it is told to.
const HYDRA: [&str; 6] = ["hydra", "mpich", "impi", "i_mpi_", "intel-mpi", "intelmpi"];

#[derive(Clone, Copy)]
struct Room {
    /// What `mpirun` may fill.
    tasks: u64,
    /// What `srun` may fill. On whole nodes, only the site knows.
    cpus: u64,
    /// The most of those that one node can have.
    cpus_on_a_node: u64,
    nodes: u64,
}

/// What a launcher's options ask for.
#[derive(Default)]
struct Launch<'a> {
    /// The rank count of each of its programs, with the word that holds it.
    ranks: Vec<(&'a Word, &'a str)>,
    cpus_per_task: Option<&'a str>,
    nodes: Option<&'a str>,
}

impl Room {
    /// Where the site's defaults decide, there is no limit.
    fn of(settings: &[Setting]) -> Self {
        let number = |options: &[&str]| {
            let setting = last(settings, options)?;
            // Of a range of nodes, the most.
            Some(
                setting
                    .value
                    .as_deref()?
                    .rsplit('-')
                    .next()?
                    .parse::<u64>()
                    .ok(),
            )
        };
        let has = |options: &[&str]| last(settings, options).is_some();
        let (per_task, given_tasks) = (number(&["cpus-per-task"]), number(&["ntasks"]));
        let by_devices = has(&["ntasks-per-gpu", "ntasks-per-socket", "ntasks-per-core"])
            || has(&["gpus-per-task", "nodelist", "nodefile"]);
        let nodes = match (number(&["nodes"]), given_tasks) {
            (Some(nodes), Some(tasks)) => nodes.min(tasks),
            (Some(nodes), None) | (None, Some(nodes)) => nodes,
            (None, None) => (!by_devices && !has(&["gpus"])).then_some(1),
        };
        let per_node = number(&["ntasks-per-node", "tasks-per-node"]);
        let tasks = match (given_tasks, per_node) {
            (Some(tasks), _) => tasks,
            (None, _) if by_devices => None,
            (None, Some(per_node)) => nodes.zip(per_node).map(|(a, b)| a.saturating_mul(b)),
            (None, None) => per_task.and(nodes),
        };
        let has_more = has(&["exclusive", "overcommit", "cpus-per-gpu", "mincpus"]);
        let cpus = |tasks: Option<u64>| {
            let known = tasks.zip(per_task.unwrap_or(Some(1))).filter(|_| !has_more);
            known.map_or(u64::MAX, |(tasks, each)| tasks.saturating_mul(each))
        };
        // Each of the other nodes has a task.
        let least_nodes = last(settings, &["nodes"]).and_then(|it| it.value.as_ref()?.parse().ok());
        let on_a_node = tasks.map(|all| all.saturating_sub(least_nodes.unwrap_or(1)) + 1);
        Self {
            tasks: tasks.unwrap_or(u64::MAX),
            cpus: cpus(tasks),
            cpus_on_a_node: cpus(per_node.flatten().or(on_a_node)),
            nodes: nodes.unwrap_or(u64::MAX),
        }
    }

    fn add(self, other: Self) -> Self {
        Self {
            tasks: self.tasks.saturating_add(other.tasks),
            cpus: self.cpus.saturating_add(other.cpus),
            cpus_on_a_node: self.cpus_on_a_node.max(other.cpus_on_a_node),
            nodes: self.nodes.saturating_add(other.nodes),
        }
    }
}

/// `components` are the settings of each part of the job. Each mistake comes with its line.
pub fn check<'a>(
    components: impl Iterator<Item = &'a [Setting]>,
    commands: &[Vec<Word>],
    lines: &[&str],
) -> Vec<(usize, Mistake)> {
    let Some(room) = components.map(Room::of).reduce(Room::add) else {
        return Vec::new();
    };
    let mut words = commands.iter().flatten().map(|it| it.text.to_lowercase());
    let is_hydra = words.any(|word| HYDRA.iter().any(|sign| word.contains(sign)));
    let mut variables = HashMap::new();
    let mut mistakes = Vec::new();
    for command in commands {
        let leads = |word: &&Word| {
            LEADERS.contains(&word.text.as_str())
                || word.text == "export"
                || word.text.contains('=')
        };
        let leaders = command.iter().take_while(leads).count();
        for (name, value) in command[..leaders]
            .iter()
            .filter_map(|word| word.text.split_once('='))
        {
            if name.contains("MCA_rmaps") {
                return mistakes;
            }
            // A variable that is set twice may hold either value.
            variables
                .entry(name)
                .and_modify(|known| *known = None)
                .or_insert(value.parse::<u64>().ok());
        }
        let Some((program, arguments)) = command[leaders..].split_first() else {
            continue;
        };
        let launcher = program.text.rsplit('/').next().unwrap_or_default();
        let is_srun = launcher == "srun";
        let launch = LAUNCHERS
            .contains(&launcher)
            .then(|| Launch::read(arguments));
        let Some(launch) = launch.flatten() else {
            continue;
        };
        let value = |text: &str| match text.strip_prefix('$') {
            Some(name) => *variables.get(name.trim_matches(['{', '}']))?,
            None => text.parse().ok(),
        };
        // Other launchers mean something else by these letters.
        let of_srun = |text: Option<&str>| value(text.filter(|_| is_srun)?.split('-').next()?);
        let counts = launch.ranks.iter().filter_map(|(_, count)| value(count));
        let ranks = counts.fold(0, u64::saturating_add);
        let each = of_srun(launch.cpus_per_task).unwrap_or(1);
        // srun uses no more nodes than it has tasks.
        let tasks = if launch.ranks.is_empty() {
            room.tasks
        } else {
            ranks
        };
        let nodes = of_srun(launch.nodes).map(|nodes| nodes.min(tasks));
        let most = if is_srun || is_hydra {
            room.cpus
        } else {
            room.tasks
        };

        let (line, message, fix) = if ranks > most {
            let (word, count) = launch.ranks[0];
            let (line, span) = (lines[word.line], &word.span);
            let option = word.text.strip_suffix(count).unwrap_or_default();
            let (before, after) = (&line[..span.start], &line[span.end..]);
            let fix = format!("{before}{option}\"$SLURM_NTASKS\"{after}");
            let message = format!(
                "{launcher} is to start {ranks} ranks, and the header makes `--ntasks` {}",
                room.tasks
            );
            (word.line, message, (launch.ranks.len() == 1).then_some(fix))
        } else if is_srun && ranks.max(1).saturating_mul(each) > room.cpus {
            let (wanted, most) = (ranks.max(1).saturating_mul(each), room.cpus);
            let message = format!("srun needs {wanted} CPUs, and the header asks for {most}");
            (program.line, message, None)
        } else if each > room.cpus_on_a_node {
            let most = room.cpus_on_a_node;
            let message = format!("srun needs {each} CPUs on a node, and the header gives {most}");
            (program.line, message, None)
        } else if let Some(wanted) = nodes.filter(|&it| it > room.nodes) {
            let most = room.nodes;
            let message = format!("srun needs {wanted} nodes, and the header asks for {most}");
            (program.line, message, None)
        } else {
            continue;
        };
        // A line gets one finding, since each holds two copies of it.
        if mistakes.last().is_none_or(|&(last, _)| last != line + 1) {
            mistakes.push((line + 1, Rule::TooManyRanks.broken(message, fix)));
        }
    }
    mistakes
}

impl<'a> Launch<'a> {
    /// Returns `None` for a launch that has no limit.
    fn read(arguments: &'a [Word]) -> Option<Self> {
        let mut launch = Self::default();
        for part in arguments.split(|word| word.text == ":") {
            let mut words = part.iter();
            while let Some(word) = words.next().filter(|word| word.text.starts_with('-')) {
                let text = word.text.as_str();
                let mut value_of = |names: &[&str]| match names.contains(&text) {
                    true => words.next().map(|next| (next, next.text.as_str())),
                    false => names
                        .iter()
                        .find_map(|name| Some((word, attached(text, name)?))),
                };
                if let Some(count) = value_of(&["-n", "-np", "--np", "--n", "--ntasks"]) {
                    launch.ranks.push(count);
                } else if let Some((_, count)) = value_of(&["-c", "--cpus-per-task"]) {
                    launch.cpus_per_task = Some(count);
                } else if let Some((_, count)) = value_of(&["-N", "--nodes"]) {
                    launch.nodes = Some(count);
                }
                let skipped = match text {
                    "-mca" | "--mca" | "-genv" | "-env" => 2,
                    _ => usize::from(WITH_VALUE.split(' ').any(|option| option == text)),
                };
                let values = words.by_ref().take(skipped);
                let values = values.map(|value| value.text.to_lowercase());
                let lifts = |text: String| OVERRIDES.iter().any(|name| text.contains(name));
                if values.chain([text.to_owned()]).any(lifts) || text == "-H" {
                    return None;
                }
            }
        }
        Some(launch)
    }
}

/// The value in a word such as `--nodes=2` or `-N2`.
fn attached<'a>(word: &'a str, option: &str) -> Option<&'a str> {
    let rest = word.strip_prefix(option)?;
    let is_count = |text: &&str| text.starts_with(|c: char| c.is_ascii_digit() || c == '$');
    rest.strip_prefix('=').or(Some(rest).filter(is_count))
}
