use super::*;
use crate::Resource;

pub const FAULT: Definition = Definition {
    name: "resource-limit",
    summary: "A batch job has a lower `ulimit` than the login shell.",
    modelled: "Each rank starts with this soft and hard limit, also as root, and cannot raise it. \
        `getrlimit` and `prlimit` agree, which is a notice. Past the limit, `mlock` gives \
        `ENOMEM`, a new descriptor `EMFILE`, a new process or thread `EAGAIN`, a deeper stack \
        `SIGSEGV`, and a longer file `SIGXFSZ` or `EFBIG`.",
    not_modelled: "`/proc/self/limits` shows the machine's hard limit. `processes` counts only the \
        job's ranks on the node, and no launcher and no thread of the virtual GPU. Memory that a \
        network driver pins is no hit, and for root has no limit.",
    remedy: "Raise the limit with `ulimit` in the job script, and keep `sbatch` from passing on \
        the login node's limits (`--propagate=NONE`).",
    advice: "Compare the need with `getrlimit`, and name the `ulimit` flag. Keep large arrays off \
        the stack, and ignore `SIGXFSZ` so that the write fails instead.",
    group: Group::Host,
    timing: Timing::Start,
    options: &[
        option(
            "resource",
            Kind::Choice(&Resource::NAMES),
            Default("locked-memory"),
            "What is limited.",
        ),
        option(
            "limit",
            Kind::Size,
            Optional,
            "A size, or a number of files or processes. By default 64 KiB of locked memory, 256 \
            open files, 64 processes, 2 MiB of stack, or 64 MiB in a file.",
        ),
    ],
    effects: |fault, _| {
        let resource = Resource::named(&fault.string("resource"));
        let limit = fault.optional_number("limit");
        let limit = limit.unwrap_or(resource.default_limit());
        vec![Effect::ResourceLimit { resource, limit }]
    },
    audit: |run, fault| {
        let names = run.outgrown_limits.iter().map(|it| it.name());
        fault.with_each("resource", names)
    },
    reproduce: &[],
    clear_line: "cannot pin the queue: raise max locked memory (ulimit -l)",
    vague_line: "ibv_create_cq(cqe=4096) failed: Cannot allocate memory",
    signs: SIGNS,
};

const LOCKED: &str = "resource: locked-memory";
const FILES: &str = "resource: open-files";
const PROCESSES: &str = "resource: processes";
const STACK: &str = "resource: stack";
const SIZE: &str = "resource: file-size";

const SIGNS: &[Sign] = &[
    Root.diagnostic(&[r"\bibv_(create_cq|create_qp|reg_mr)"])
        .and(&["cannot allocate memory"])
        .only_with(LOCKED),
    Hint.clear(&["max locked memory|rlimit_memlock|memlock limit"])
        .only_with(LOCKED),
    Loose
        .clear(&[
            r"ulimit (-[SH] )?-[SH]?l\b|locked memory limit|limit (on|of|for) locked memory",
            r"\bmemlock\b",
        ])
        .only_with(LOCKED),
    Loose
        .clear(&[
            r"too many open files|\bEMFILE\b|ulimit (-[SH] )?-[SH]?n\b|rlimit_nofile",
            "(open files?|file descriptors?) limit|limit (on|of|for) (open files|file descriptors)",
            "(out of|not enough|too few|no more) file (descriptors|handles)",
        ])
        .only_with(FILES),
    Loose
        .clear(&[
            r"ulimit (-[SH] )?-[SH]?u\b|rlimit_nproc|max user processes",
            r"(process|thread|task)(es|s)? limit|limits? (on|of|for) (\w+ )?(processes|threads)",
            "too many (processes|threads)|process/resource limits reached",
        ])
        .only_with(PROCESSES),
    Ending
        .diagnostic(&[
            "thread creation failed|pthread_create( failed|: resource)|can.t start new thread",
            "unable to create (new )?native thread",
            "fork: (retry: )?resource temporarily",
        ])
        .only_with(PROCESSES)
        .other_causes(&["host-memory"]),
    Error
        .diagnostic(&["received 0 items of ancdata"])
        .only_with(FILES),
    Error
        .diagnostic(&[r"has overflowed its stack|AddressSanitizer: stack.overflow"])
        .only_with(STACK)
        .fatal(),
    Loose
        .clear(&[
            r"ulimit (-[SH] )?-[SH]?s\b|rlimit_stack|stack (size )?limit|stack overflow",
            r"stack (size )?(\S+ ){0,4}too (small|low)|(not enough|insufficient|out of) stack",
        ])
        .only_with(STACK),
    Error
        .clear(&["file size limit exceeded"])
        .or_code(Exit, &[153])
        .only_with(SIZE)
        .fatal(),
    Weak.clear(&[r"file too large|\bEFBIG\b"])
        .or_code(Errno, &[27])
        .only_with(SIZE),
    Loose
        .clear(&[r"ulimit (-[SH] )?-[SH]?f\b|rlimit_fsize|file size limit"])
        .only_with(SIZE),
];
