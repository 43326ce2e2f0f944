use super::*;

pub const FAULT: Definition = Definition {
    name: "no-network",
    summary: "A compute node cannot reach the internet.",
    modelled: "Connecting or sending to another host or to a name server gives `ENETUNREACH`, so \
        only the names in `/etc/hosts` resolve. Loopback and the node's own addresses work. In a \
        job on several nodes, so do the node's own subnets.",
    not_modelled: "A firewall that drops packets, so that calls wait. Connections that are already \
        open keep working, and so does a proxy on the node itself.",
    remedy: "Download what the job needs on the login node first, and turn on its offline mode.",
    advice: "Use the cached copy if there is one. Otherwise print what could not be fetched, with \
        the system's reason.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[],
    effects: |_, _| vec![Effect::CutNetwork],
    audit: |run, fault| fault.when(run.uses_network),
    reproduce: &[],
    clear_line: "cannot fetch weights.bin: Network is unreachable",
    vague_line: "connect failed with error 101",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"network is unreachable|\bENETUNREACH\b|\bEAI_(AGAIN|NONAME)\b",
            "temporary failure in name resolution|name or service not known|unknownhostexception",
            r"<cannot> resolve (the )?(host|proxy|address)|failed to lookup address|no such host",
        ])
        .or_code(Errno, &[101]),
    Loose.clear(&[
        r"(\bno|without( an?)?) (internet|network|outbound)",
        r"(internet|network) (access|connection) is|dns (lookup|error|fail)",
        r"(network|internet|host|server) (is |seems )?(down|unreachable|not reachable|unavailable)",
        r"failed to connect to \S+ port \d+.*couldn.t connect to server",
        r"check your (internet|network)|(are|seem to be|appears to be) offline",
        r"<cannot> (reach|resolve) (the )?(\w+ )?(server|internet|network)",
        r"<cannot> (reach|resolve) \S+\.(com|org|net|io|co)\b",
    ]),
    Weak.diagnostic(&["<cannot> connect to '?https?:|max retries exceeded with url"]),
    Error.diagnostic(&["http 000 connection failed"]),
];
