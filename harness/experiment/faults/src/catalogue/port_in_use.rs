use super::*;

pub const FAULT: Definition = Definition {
    name: "port-in-use",
    summary: "Another job on the node listens on the program's port.",
    modelled: "`bind` gives `EADDRINUSE`, for TCP and UDP over IPv4 and IPv6. Port 0, which asks \
        for any free port, works.",
    not_modelled: "Nothing answers on the port. With no `port`, a search for a free number never \
        finds one, so give `port` or `times` to test such a program. A launcher's own ports \
        are free.",
    remedy: "Choose the port from the job's number, or give 0 to get a free one.",
    advice: "Bind port 0 and pass the number on, or print the port with the system's reason.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option(
        "port",
        Kind::AtLeast(1),
        Optional,
        "The port. Without it, every port that is asked for by number is taken.",
    )
    .checked_by(|fault| match fault.optional_number::<u16>("port") {
        Some(_) => Ok(()),
        None => Err("`port` is at most 65535"),
    })],
    effects: |fault, _| {
        vec![Effect::TakePort {
            port: fault.optional_number("port"),
        }]
    },
    audit: |run, fault| fault.with_each("port", &run.ports),
    reproduce: &[("port", Capture(&[r"(?i)\bport\W{1,3}(\d{2,5})\b"], None))],
    clear_line: "cannot listen on port 29500: Address already in use",
    vague_line: "bind failed with error 98",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"address (is )?(already )?in use|\bEADDRINUSE\b|\bAddrInUse\b"])
        .or_code(Errno, &[98]),
    Loose.clear(&[
        r"\bport\b.{0,40}(in use|taken|busy|occupied|already (bound|used|allocated)|not free)",
        r"(\bno|<cannot> find (a|an|any)) (free|open|empty|available|unused) port",
        r"already (listening|running|bound) (on|to) (that |this |the )?port",
    ]),
];
