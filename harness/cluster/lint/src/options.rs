//! The options of `sbatch`, from release 20.02 to 25.11.

use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Nothing,
    Value,
    /// A value only if it is attached: `--nice=10`.
    Attached,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub name: &'static str,
    pub letter: Option<char>,
    pub takes: Takes,
}

/// A name, and after a colon its letter.
const NAMES: [(Takes, &str); 4] = [
    (
        Takes::Value,
        "account:A acctg-freq array:a batch bb bbf begin:b chdir:D cluster cluster-constraint \
         clusters:M comment constraint:C container container-id context core-spec:S \
         cores-per-socket cpu-freq cpus-per-gpu cpus-per-task:c deadline delay-boot dependency:d \
         distribution:m error:e exclude:x export export-file extra extra-node-info:B gid gpu-bind \
         gpu-freq gpus:G gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input:i \
         job-name:J kill-on-invalid-dep licenses:L mail-type mail-user mcs-label mem mem-bind \
         mem-per-cpu mem-per-gpu mincpus network nodefile:F nodelist:w nodes:N ntasks:n \
         ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres \
         open-mode output:o partition:p power prefer priority profile qos:q reservation resources \
         segment signal sockets-per-node switches tasks-per-node thread-spec threads-per-core \
         time:t time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap",
    ),
    (
        Takes::Attached,
        "exclusive get-user-env nice no-kill:k oom-kill-step propagate requeue resv-ports",
    ),
    (
        Takes::Nothing,
        "consolidate-segments contiguous external help:h hold:H ignore-pbs no-requeue overcommit:O \
         oversubscribe:s parsable quiet:Q reboot spread-job spread-segments stepmgr test-only usage \
         use-min-nodes verbose:v version:V wait:W",
    ),
    // Those of widespread plugins: Pyxis, Shifter, uenv and EAR.
    (
        Takes::Value,
        "container-image container-mounts container-name container-workdir image module volume \
         uenv view ear ear-policy ear-verbose",
    ),
];

static ALL: LazyLock<Vec<Spec>> = LazyLock::new(|| {
    let specs = |(takes, names): (Takes, &'static str)| {
        names.split_whitespace().map(move |entry| {
            let (name, letter) = entry.split_once(':').unwrap_or((entry, ""));
            Spec {
                name,
                letter: letter.chars().next(),
                takes,
            }
        })
    };
    NAMES.into_iter().flat_map(specs).collect()
});

pub fn all() -> impl Iterator<Item = Spec> {
    ALL.iter().copied()
}

pub fn by_letter(letter: char) -> Option<Spec> {
    all().find(|spec| spec.letter == Some(letter))
}

pub fn exactly(name: &str) -> Option<Spec> {
    all().find(|spec| spec.name == name)
}

/// A name may be cut short as long as only one option begins so.
pub fn by_name(name: &str) -> Option<Spec> {
    let mut begun = all().filter(|spec| spec.name.starts_with(name));
    exactly(name).or(begun.next().filter(|_| begun.next().is_none()))
}

/// The option that a wrong name was probably meant for.
pub fn nearest(name: &str) -> Option<Spec> {
    let name = name.to_ascii_lowercase().replace('_', "-");
    let name = match name.as_str() {
        "workdir" => "chdir",
        "walltime" => "time",
        "memory" => "mem",
        "queue" => "partition",
        "name" => "job-name",
        "share" => "oversubscribe",
        "node" => "nodes",
        "ntask" | "tasks" => "ntasks",
        "gpu" => "gpus",
        name if name.len() > 40 => return None,
        name => name,
    };
    let most = (name.len() / 4).min(2);
    let near = all().filter(|spec| spec.name.len().abs_diff(name.chars().count()) <= most);
    let distances = near.map(|spec| (strsim::osa_distance(name, spec.name), spec));
    let (distance, spec) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= most).then_some(spec)
}
