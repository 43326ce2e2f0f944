use super::*;

pub const FAULT: Definition = Definition {
    name: "missing-file",
    summary: "The job cannot see a file or a volume.",
    modelled: "Every call at or below the path gives `ENOENT`, and listings leave it out.",
    not_modelled: "Files that are already open stay readable.",
    remedy: "Give an absolute path on a file system that the compute nodes mount.",
    advice: "Print the path that could not be opened, with the system's reason.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option("path", Kind::Path, Required, "The file or folder.")],
    effects: |fault, setting| {
        vec![Effect::HidePath {
            path: fault.path(setting),
        }]
    },
    audit: never,
    reproduce: &[("path", Capture(PATHS, Some("FILE")))],
    clear_line: "mesh.dat: No such file or directory",
    vague_line: "cannot load the mesh",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Weak.clear(&[
        r"no such file|\bENOENT\b|file not found|nosuchfile",
        r"(file|directory|folder|path) (\S+ )?(does not|doesn.t) exist",
        r"(file|directory|folder) (\S+ )?(was |is )?(not found|missing)",
        r"<cannot> find (the )?(\w+ )?(file|directory|folder)",
    ])
    .or_code(Errno, &[2]),
    Weak.diagnostic(&["couldn.t chdir"]),
    Ambiguous.clear(&["<path>"]).and(&["<absent>"]),
];
