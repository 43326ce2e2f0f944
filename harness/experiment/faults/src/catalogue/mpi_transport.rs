use super::*;

pub const FAULT: Definition = Definition {
    name: "mpi-transport",
    summary: "The network is down, and the MPI library finds no usable transport.",
    modelled: "The real MPI library is told to use a transport that does not exist, and prints its \
        own complaint, itself or through its launcher. A job that needs no network, as with Intel \
        MPI's `I_MPI_FABRICS=shm`, does not meet the fault.",
    not_modelled: "A link that fails in mid-run, or is only slow. MPICH's `ch3` device.",
    remedy: "Report the node. Until then choose another transport, such as `--mca pml ob1`.",
    advice: "`MPI_Init` ends the job itself, so keep its output in the log.",
    group: Group::Mpi,
    timing: Timing::Start,
    options: &[],
    effects: |_, _| vec![Effect::NoMpiTransport],
    audit: never,
    reproduce: &[],
    clear_line: "No components were able to be opened in the pml framework.",
    vague_line: "An error occurred in MPI_Init",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"no components were able to be opened|pml \w+ cannot be selected",
            "unable to reach each other",
            "no (active messages|usable|remote registered memory access) transport",
            "fabric is not available|no socket interface found",
        ])
        .fatal(),
    Error
        .diagnostic(&[
            "pml add procs failed",
            r"ofi (\w+ )?(addrinfo|fi_getinfo|endpoint open|fi_open domain)\S* failed",
            "transport retry count exceeded|retry exceeded error",
            "retry count between two mpi processes",
            "failed to create ucp (worker|endpoint)",
            r"psm2? (was unable|can.t open|could not)|ucp_ep_create\S* failed",
            r"net/ib : got completion|ofi (poll|\w+ send) failed",
            "ucx function returned with failed status",
            "failed to (receive|resolve) ucx (worker|endpoint)",
            "failure in initializing endpoint",
        ])
        .fatal(),
    Hint.diagnostic(&[
        r"\bucx\s+(error|warn)|no active ports|(port|link) (state )?(is )?down",
        "no ib devices found|destination is unreachable|ncclsystemerror",
    ]),
    Hint.diagnostic(&["error (occurred )?in (p?mpi|internal)_init"])
        .other_causes(&["library-version"])
        .note("Also a launcher that does not match the MPI library."),
    Noise
        .diagnostic(&[
            "invalid comp_mask|error initializing an openfabrics device",
            "no preset parameters were found|no openfabrics connection schemes",
            "unable to find any relevant network interfaces",
        ])
        .note("MPI prints this, and goes on with another transport."),
    Ambiguous
        .clear(&[r"transport|infiniband|interconnect|fabric|network|\b(pml|btl|ucx|ofi)\b"])
        .and(&[
            r"\bno\b|\bdown\b|not (found|available)|unavailable|unreachable|<cannot>",
            "fail",
        ]),
];
