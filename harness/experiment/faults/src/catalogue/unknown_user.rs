use super::*;

pub const FAULT: Definition = Definition {
    name: "unknown-user",
    summary: "A node does not know the user's name.",
    modelled: "The user has no passwd entry, so `getpwuid` finds nothing.",
    not_modelled: "A directory service that is slow. `$USER` and `$HOME` stay, unless `env` unsets \
        them.",
    remedy: "Set `USER` and `HOME` in the job, and report the node.",
    advice: "`getpwuid` may return null: fall back on `$USER`, `$HOME` or the number.",
    group: Group::Host,
    timing: Timing::State,
    options: &[],
    effects: |_, _| vec![Effect::UnknownUser],
    audit: |run, fault| fault.when(run.looks_up_user),
    reproduce: &[],
    clear_line: "KeyError: 'getpwuid(): uid not found: 1000'",
    vague_line: "look-up failed",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error.clear(&[
        "uid not found|no user exists for uid|cannot find name for user id",
        "i have no name|unknown (uid|userid)|you don.t exist",
        r"(\bno|<cannot> (find|get)) (an? )?(passwd|password) (file )?entry",
        "no username set in the environment",
        r"getpwuid(_r)?(\(\w*\))?:? (failed|error|returned null)",
        r"user (\S+ )?not found on host",
        r"<cannot> (look up|determine) (the )?(local |current )?user\b",
        "does not exist in the passwd",
    ]),
    Error.diagnostic(&["invalid user id|invalid null input: name"]),
    Loose.clear(&[
        "unknown user|(user|uid)( name)? look up (has )?failed|no such user",
        "who are you",
        concat!(
            "<cannot> (look up|resolve|determine|get|identify|find) (the |your ",
            r"|an? )?(current |local |effective )?(user|login) (name|id|for|\W*$)"
        ),
    ]),
    Loose
        .clear(&[
            r"passwd|getpw(uid|nam)|\buid\b|\buser( name| id)?\s\d|\buser name",
            "(password|user) database",
        ])
        .and(&[
            r"<absent>|\bno (\w+ ){0,2}(entry|name|user|record)|not known|unknown",
            r"not in\b|<cannot> (look|resolve|determine|get|identify)",
        ]),
];
