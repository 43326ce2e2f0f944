//! Patterns that several signs share. A sign writes `<cannot>` for the first of them.

/// Each phrase's name and its alternatives, which may use other phrases.
pub const PHRASES: &[(&str, &[&str])] = &[
    // The ways to say that something could not be done.
    (
        "cannot",
        &[
            "can not|can.t|could not|couldn.t|unable to|fail(ed|ure|s)? to|not able to",
            "impossible to",
        ],
    ),
    // The ways to say that something is required.
    ("must", &[r"\bmust|should|has to|have to|needs? to"]),
    // Something was looked for in vain.
    (
        "not-found",
        &[
            r"not (be |been )?(found|installed|located)|no such file|\bENOENT\b",
            r"(does not|doesn.t|do not) exist|\bis missing",
            "(<cannot>|did not|didn.t) (find|locate)",
        ],
    ),
    // Something is not there.
    (
        "absent",
        &[
            "<not-found>",
            "(not|n.t) (be |been )?(available|present|detected|found|installed|visible)",
            r"\bmissing\b|\babsent\b|non existent|\bunavailable\b",
            r"(<cannot>|did not|didn.t) detect|(not|n.t|is it) (on|in) (the |your )?\$?PATH",
            r"\bnot mounted|in none of|\bnowhere\b|found none",
            "(not|n.t) (seem|appear) to (exist|be installed)|no longer exists",
        ],
    ),
    // A tool is asked for, which says that it is not there.
    (
        "wanted",
        &[
            r"\binstall\b|installed\?|\b(is|are) (required|needed)",
            r"\b(requires|needs|need)\s(an?\s|the\s)?\S*(nvcc|cuda|compiler)|module load",
            r"\bno\b.*\b(found|PATH)\b|(sure|ensure|check).{0,60}(installed|\bPATH\b)",
            r"\badd\b.{0,50}\bPATH\b|must be (installed|on|in|available)",
        ],
    ),
    // What shows that a tool did run, or that something else is missing.
    (
        "tool-ran",
        &[
            "<another-cause>|syntax error|missing [;)]|semicolon|report this",
            r"<input>\W{0,3}(file )?(is |was )?(not found|no such|missing|does not exist)",
            r"(missing|find|locate|open) (the |an? )?\S*<input>",
        ],
    ),
    // What a compiler reads or writes.
    (
        "input",
        &[
            r"\.(h|hpp|cuh|cu|o|ptx|cubin)\b",
            r"\b(header|include|kernel|symbol|entry|input|output|option|flag)s?\b",
        ],
    ),
    // Other troubles, which a message may wrongly blame.
    (
        "another-cause",
        &["no space left|disk (is )?(full|space)|out of memory|permission denied"],
    ),
    // An amount of memory or of space.
    ("size", &[r"\d\s*([KMGT]i?B|[KMGT]\b|[KMG]?bytes)"]),
    // There is too little memory, of whichever kind, as runtimes and libraries say it.
    (
        "no-memory",
        &[
            r"out of (\w+ )?(memory|v?ram\b)|out of (device|host) memory|bad alloc",
            r"\bmemoryerror|arraymemoryerror|memory (is )?exhausted|\bENOMEM\b",
            r"(not enough|insufficient) (\w+ ){0,2}(memory|v?ram\b)",
            "allocation would exceed memory|<cannot> reserve enough space for",
            r"memory allocation (of \d+ bytes )?(failed|error|failure)",
            r"<cannot> (re)?allocate (\w+ ){0,2}(memory|vector|\d)",
            r"\b[mc]alloc(\(\))? (of \d+ bytes )?failed|\brealloc(\(\))? failed",
            r"error allocating \d|allocation of \d+ bytes failed",
        ],
    ),
    // There is too little memory, in a program's own words.
    (
        "short-of-memory",
        &[
            r"<no-memory>|(\b|_)OOM\b",
            concat!(
                r"(too little|too much|lack of|short of|low on|\bno more)\s(\w+\s){0,3}(memory",
                r"|v?ram\b)"
            ),
            r"\bno (free |available |gpu |device |host )*memory\b",
            "memory (is )?(full|too small|insufficient|not enough)",
            concat!(
                r"(<cannot>|error|fail\w*) (in |while )?(re)?(alloc|reserv)\w*\s*([-:.(!]|$|.*",
                "(memory|<size>|<buffer>))"
            ),
            r"(\b(m|c|re)alloc\b|allocation|allocating).{0,60}(fail|refused|denied|returned null)",
            concat!(
                r"(exceed\w*|\bover|\babove|\bpast|reached|\bhit|fit (in|into|on))\s.{0,40}",
                r"(memory|\bv?ram\b)"
            ),
            concat!(
                r"(memory|\bv?ram\b).{0,40}(exceeded|exhausted|reached|too (low|small)|ran out",
                "|used up)"
            ),
            r"(approaching|near|\blow) (\w+ )?(memory|v?ram\b)",
            r"\balloc(ate|ation)?\b\S*\s(\S+\s){0,3}(fail|error|unsuccessful)",
            r"<cannot> (get|obtain|acquire|map|grow|fit|hold)\s.{0,40}(memory|\bv?ram\b)",
            r"(memory|\bv?ram\b).{0,40}(not|n.t) (be )?(allocated|enough|sufficient)",
            concat!(
                r"(need|require|request).{0,60}(memory|\bv?ram\b|<size>).{0,80}(\bonly|\bbut\b",
                "|limit|allow)"
            ),
            r"(needs?|requires?|requested) more (\w+ )?(memory|v?ram\b)",
            r"too (large|big) for.{0,30}(memory|\bv?ram\b)",
            "memory (requirement|request|need)s?.{0,40}exceed",
        ],
    ),
    // An amount is given as too small.
    (
        "little-left",
        &[
            concat!(
                r"(\bonly|\bjust|\bbut\b.{0,40}?)\s[\d.]*<size>\s(\w+\s){0,3}(left|free",
                "|available|remain)"
            ),
            r"(^|\s)0(\.0+)?\s*([KMGT]i?B|bytes)\s(left|free|available|remain)",
            concat!(
                r"(need|require|request)\w*:?\s(\w+\s){0,2}[\d.]*<size>.{0,40}\b(available|free",
                r"|have|left):?\s[\d.]*<size>"
            ),
        ],
    ),
    // What memory is allocated for.
    (
        "buffer",
        &[
            "bytes|buffer|array|matrix|vector|space|particles|storage|tensor|grid|mesh|heap",
            "pool|region|block|workspace",
        ],
    ),
    // The line is about a GPU.
    (
        "gpu",
        &[r"gpu|cuda|device|accelerator|\bvram\b|\bcard\b|cuMem|\bhip"],
    ),
    // The line is about a CUDA call.
    (
        "cuda-call",
        &[r"cuda|(?-i:\bcu[A-Z][a-z])|curesult|gpuassert|\bgpu (api )?error"],
    ),
    // The memory that the line speaks of is a GPU's.
    (
        "on-device",
        &[
            r"<cuda-call>|\bgpus?\b|gpu_\d|\bon (the )?device|accelerator",
            r"device (memory|alloc|buffer)|\bvram\b|\bcard\b|\bhip|cupy|cublas|cudnn|\brmm\b",
            "thrust::",
        ],
    ),
    // The memory that the line speaks of is the host's.
    (
        "on-host",
        &[
            r"host (alloc|memory|register|ram\b|space|oom)|(malloc|alloc) host",
            r"on the (host|cpu)|pinned|page locked|cpu (alloc|memory|ram\b)",
            r"(system|main) (memory|ram\b)|--mem\b|\bcgroup",
        ],
    ),
    // The line speaks of how many ranks there are.
    (
        "ranks",
        &[
            r"(number|no\.|#) of (mpi )?(process|ranks|tasks|procs|pes\b|cpus)",
            r"\bn(um)? (procs?|ranks|tasks)\b|(world|comm|communicator) size",
            r"\d (mpi )?(ranks|process(es|ors)?|procs|tasks)\b|mpi (ranks|processes|tasks)",
            "(rank|process|processor|task) count",
        ],
    ),
    // Two numbers do not agree.
    (
        "mismatch",
        &[
            "mismatch",
            "(not|n.t|no) (match|equal|agree|divisible|divide|fit|consistent|compatible)",
            "(not|n.t) an? (multiple|power|square|perfect)|<must> (equal|match|divide)",
            concat!(
                r"<must> be (an? |at |exactly |no |perfect )*(\d|equal|even|odd|the same",
                "|divisible|multiple|power|square|cube|between|least|most|less|greater)"
            ),
            "!=|differ(s|ent)? from",
            r"\b(wrong|incorrect|invalid|bad|inconsistent|incompatible)\b|too (few|many)",
            r"\b(needs|requires|expected) (exactly |at least )?\d|\bbut (\w+ ){0,5}\d",
        ],
    ),
    // Something cannot do what is asked of it.
    (
        "unsupported",
        &[
            "(not|n.t) (be )?(support|available|allow|compatible|implemented|have)",
            r"unsupported|incompatible|\blacks?\b|has no\b|\bno support",
        ],
    ),
    // Something does not come to an end.
    (
        "stuck",
        &[
            r"timed? out|\bh[au]ng(s|ing|ed)?\b|frozen|stuck|\bstall|unresponsive",
            "(not|n.t|never|stopped|no longer) (respond|answer|finish|complet|return)",
            r"\bno (answer|response|progress)|too long|deadline (was )?(exceeded|passed)",
        ],
    ),
    // The line blames something other than the choice of device.
    (
        "other-gpu-trouble",
        &[
            r"out of memory|kernel image|\bbusy\b|\bfile\b|licen[sc]e|array|particle|atom",
            "neighbou?r|device (function|pointer|context|symbol|memory|error)|gpu error",
        ],
    ),
    // A compiler for the host.
    (
        "compiler",
        &[r"(host|C\+\+|\bC) compiler|\b(gcc|cc|cc1plus|clang|CXX)\b|\b[gc]\+\+"],
    ),
];
