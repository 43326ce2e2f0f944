//! Holds what the header asks for against itself, the file system and the script's launches.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::directive::Directive;
use crate::finding::{Mistake, Rule, Setting};
use crate::shell::Word;

const LAUNCHERS: [&str; 5] = ["srun", "mpirun", "mpiexec", "mpiexec.hydra", "orterun"];

/// These may stand before a launcher.
const LEADERS: [&str; 11] = [
    "time", "exec", "env", "nohup", "command", "if", "then", "else", "do", "{", "!",
];

/// Launchers' options that take the next word. After any other, the next word is the program.
const WITH_VALUE: &str = "-N -x -o -e -J -p -t -m -G -w -wdir -ppn -npernode --npernode -map-by \
    --map-by -bind-to --bind-to --rank-by --mpi --nodes --cpu-bind --gres --gpus --mem --output";

/// With these a launcher starts more ranks than it was given room for.
const OVERRIDES: [&str; 6] = [
    "oversubscribe",
    "overcommit",
    "host",
    "machinefile",
    "hwthread",
    "-O",
];

/// Each mistake comes with its line.
pub fn check(
    header: &[Setting],
    commands: &[Vec<Word>],
    lines: &[&str],
    folders: &[&Path],
) -> Vec<(usize, Mistake)> {
    let mut mistakes = Vec::new();
    let components = || header.chunk_by(|a, b| a.component == b.component);
    for component in components() {
        mistakes.extend(conflict(component));
        mistakes.extend(missing_folders(component, lines, folders));
    }
    if let Some(room) = components().map(Room::of).reduce(Room::add).flatten() {
        mistakes.extend(too_many_ranks(room, commands, lines));
    }
    mistakes
}

/// The last of an option's settings is the one that holds.
fn last<'a>(settings: &'a [Setting], options: &[&str]) -> Option<&'a Setting> {
    settings
        .iter()
        .rfind(|setting| options.contains(&setting.option))
}

fn conflict(settings: &[Setting]) -> Option<(usize, Mistake)> {
    let mut given = ["mem", "mem-per-cpu", "mem-per-gpu"]
        .into_iter()
        .filter_map(|name| last(settings, &[name]));
    let (one, other) = (given.next()?, given.next()?);
    let message = format!(
        "`--{}` and `--{}` exclude each other; keep one",
        one.option, other.option
    );
    Some((
        one.line.max(other.line),
        Rule::ConflictingOptions.broken(message, None),
    ))
}

fn missing_folders(
    settings: &[Setting],
    lines: &[&str],
    folders: &[&Path],
) -> Vec<(usize, Mistake)> {
    let chdir = last(settings, &["chdir"])
        .and_then(|setting| setting.value.as_deref())
        .unwrap_or(".");
    let missing = |option| {
        let setting = last(settings, &[option])?;
        let file = Path::new(setting.value.as_deref()?);
        let parts = file.parent()?.iter().map(|part| part.to_string_lossy());
        // No folder can be named after a job before the job exists. Of other patterns, nothing is known.
        let known = parts
            .take_while(|part| !part.contains('%') || part.contains("%j") || part.contains("%A"));
        let folder: PathBuf = known.map(String::from).collect();
        let exists = folders
            .iter()
            .any(|base| base.join(chdir).join(&folder).is_dir());
        if exists
            || folder.as_os_str().is_empty()
            || file.to_string_lossy().contains(['$', '~', '`'])
        {
            return None;
        }
        let message = format!(
            "there is no folder `{}`: before Slurm 23.02 the job then fails with no log, and a \
             `mkdir` in the script comes too late; make it before you submit, or write elsewhere",
            folder.display()
        );
        let directive = Directive::read(lines[setting.line - 1]);
        let fix = directive.and_then(|directive| {
            let given = directive
                .options()
                .find(|given| given.spec.name == option)?;
            Some(directive.with_value(&given, file.file_name()?.to_str()?))
        });
        Some((setting.line, Rule::MissingOutputFolder.broken(message, fix)))
    };
    ["output", "error"]
        .into_iter()
        .filter_map(missing)
        .collect()
}

#[derive(Clone, Copy)]
struct Room {
    /// What `mpirun` may fill.
    tasks: u64,
    /// What `srun` may fill. On whole nodes, only the site knows.
    cpus: u64,
}

impl Room {
    /// `None` if the site's defaults decide.
    fn of(settings: &[Setting]) -> Option<Self> {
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
        let per_task = number(&["cpus-per-task"]);
        let nodes = number(&["nodes"]).unwrap_or(Some(1))?;
        let by_devices = last(
            settings,
            &[
                "ntasks-per-gpu",
                "ntasks-per-socket",
                "ntasks-per-core",
                "gpus-per-task",
                "nodelist",
            ],
        );
        let tasks = match (
            number(&["ntasks"]),
            number(&["ntasks-per-node", "tasks-per-node"]),
        ) {
            (Some(tasks), _) => tasks?,
            (None, _) if by_devices.is_some() => return None,
            (None, Some(per_node)) => nodes.checked_mul(per_node?)?,
            (None, None) => per_task.map(|_| nodes)?,
        };
        let cpus = match last(
            settings,
            &["exclusive", "overcommit", "cpus-per-gpu", "mincpus"],
        ) {
            Some(_) => u64::MAX,
            None => tasks.saturating_mul(per_task.unwrap_or(Some(1))?),
        };
        Some(Self { tasks, cpus })
    }

    fn add(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        Some(Self {
            tasks: a?.tasks.saturating_add(b?.tasks),
            cpus: a?.cpus.saturating_add(b?.cpus),
        })
    }
}

fn too_many_ranks(room: Room, commands: &[Vec<Word>], lines: &[&str]) -> Vec<(usize, Mistake)> {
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
        let Some(counts) = LAUNCHERS
            .contains(&launcher)
            .then(|| rank_counts(arguments))
            .flatten()
        else {
            continue;
        };
        let value = |(_, text): &(&Word, &str)| match text.strip_prefix('$') {
            Some(name) => *variables.get(name.trim_matches(['{', '}']))?,
            None => text.parse().ok(),
        };
        let ranks = counts.iter().filter_map(value).fold(0, u64::saturating_add);
        if ranks
            > if launcher == "srun" {
                room.cpus
            } else {
                room.tasks
            }
        {
            let (word, count) = counts[0];
            // One finding for a line, since each holds two copies of it.
            if mistakes
                .last()
                .is_some_and(|&(line, _)| line == word.line + 1)
            {
                continue;
            }
            let (line, span) = (lines[word.line], &word.span);
            let option = word.text.strip_suffix(count).unwrap_or_default();
            let fix = format!(
                "{}{option}\"$SLURM_NTASKS\"{}",
                &line[..span.start],
                &line[span.end..]
            );
            let message = format!(
                "{launcher} is to start {ranks} ranks, and the header makes `--ntasks` {}",
                room.tasks
            );
            mistakes.push((
                word.line + 1,
                Rule::TooManyRanks.broken(message, (counts.len() == 1).then_some(fix)),
            ));
        }
    }
    mistakes
}

/// The rank count of each program of a launch, with the word that holds it. `None` if there is no limit.
fn rank_counts(arguments: &[Word]) -> Option<Vec<(&Word, &str)>> {
    let mut counts = Vec::new();
    for part in arguments.split(|word| word.text == ":") {
        let mut words = part.iter();
        while let Some(word) = words.next().filter(|word| word.text.starts_with('-')) {
            let text = word.text.as_str();
            let skipped = match text {
                "-mca" | "--mca" | "-genv" | "-env" => 2,
                _ => usize::from(WITH_VALUE.split(' ').any(|option| option == text)),
            };
            let values = words
                .by_ref()
                .take(skipped)
                .map(|value| value.text.to_lowercase());
            let lifts = |text: String| OVERRIDES.iter().any(|name| text.contains(name));
            if values.chain([text.to_owned()]).any(lifts) || text == "-H" {
                return None;
            }
            let attached = text.strip_prefix("--ntasks=").or(text
                .strip_prefix("-n")
                .filter(|rest| rest.parse::<u64>().is_ok()));
            match (text, attached) {
                ("-n" | "-np" | "--np" | "--n" | "--ntasks", _) => {
                    counts.extend(words.next().map(|count| (count, count.text.as_str())))
                }
                (_, Some(count)) => counts.push((word, count)),
                _ => {}
            }
        }
    }
    Some(counts)
}
