//! What a line says of the job's course, whatever its subject.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    /// It repeats source code, a command or a test's name, or it counts no errors.
    Echo,
    /// It is a warning, or says that the program goes on.
    Soft,
    /// A shell, a launcher or a scheduler says that a process died.
    Death,
    /// The program says that it gives up.
    Complaint,
    /// It has the form of an error message.
    Error,
    /// It cannot be good news.
    Negative,
    /// The program says that it ended well.
    Success,
    /// A script or the scheduler gives a status of 0, which a script may do after a crash.
    ExitedWell,
    Progress,
    /// The program says what it does next, which a dying program may do too.
    Activity,
}

/// Patterns in the faults' notation. A line has the first tone that fits it.
pub const TONES: [(Tone, &[&str]); 10] = [
    (
        Tone::Echo,
        &[
            r#"\bFile\s"|^\++\s|^#(SBATCH|PBS|BSUB)"#,
            r#"^\s*(echo|export|except|raise|if|grep)\s(-|["'$\[(]|(?-i:[A-Z]\w+[=(:]))"#,
            r"\[\s+(RUN|OK|SKIPPED)\s+\]|\.\.\.\s?(ok|passed|skipped)\b",
            r"(?-i:\b(PASSED|XFAIL)\s+\[)|\bStart\s+\d+:\s",
            r"Compile with .TORCH_USE_CUDA_DSA|\bBuilding (C|CXX|CUDA|Fortran) object",
            r"error: no error|(install|register)\w* (\w+ )?handler",
            r"\b(no|0|zero)\s(\w+ )?(illegal|oom|out of memory|segfault|segmentation|bus error)",
            r"(errors|events|kills|count|failures) [:=] (0|none)$",
        ],
    ),
    (
        Tone::Soft,
        &[
            r"\bwarn(ing|s)?\b\s*[:\]!(|-]|^\W*(note|hint|tip)\b",
            // NCCL logs its errors as `WARN Error`.
            r"(?-i:\bWARN\b($|\S|\s[^E]|\sE[^r]))",
            r"(?-i:\bWARNING\b|[a-z]Warning\b|\b[WI]\d{4}\s|:\s[WI]\s)",
            r"(fall(ing|s)?|fell) back|\bretrying|will retry|trying again|\bhalving\b",
            r"\bignor(ed|ing)\b|ignore (above|this)|\bskipping\b|\bdisabling\b",
            r"\bcontinuing|not a failure|non fatal|harmless|as expected|expected (error|failure)",
            r"\b(using|running on|defaulting to|switching to) (the )?cpu|\brecovered\b",
            r"\breducing (the )?(batch|block|chunk)|\b(using|trying|writing)\s\S+(\s\S+)? instead",
            r"\bif (you|the job|it|this) (see|get|run|encounter|fail|is killed)",
            // TensorFlow logs this as an error, and then runs on the CPU.
            "failed call to cuInit",
        ],
    ),
    (
        Tone::Death,
        &[
            r"core dumped|segmentation (fault|violation)|\bbus error\b($|[^:])",
            r"\b(exited on|killed by|died (due to|with)|terminated (by|with)) signal",
            r"(process|program|rank \d+) received signal|caught signal (4|6|7|8|11)\b",
            "terminate called|mpi_abort|bad termination|error termination|job killed",
            r"(^|:\s|\d\s+)(killed|aborted|terminated)($|\s\s)|non zero (exit|status)",
            r"\*\*\*(exception|failed)|childfailederror|forrtl: (severe|error)",
            r"(?-i:srun: (error|fatal)|\bCANCELLED AT\b|\bTERM_[A-Z]+:)",
            "(?-i:State: (FAILED|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL))",
            "slurmstepd: error: (detected [1-9]|exceeded)",
            r"\]\sError\s\d+|build stopped|execution halted|an error occurred in mpi_",
            r"assertion (.\w+. )?failed|check failed:\s",
        ],
    ),
    (
        Tone::Complaint,
        &[
            r"traceback \(most recent|\bfatal(\s\w+)? error|\bfatal[:\]]|^stacktrace:",
            r"(?-i:\bFATAL\b|:\sF\s|\bF\d{4}\s)|panicked at|^panic:|\baborting\b|what\(\):",
            r"exception in thread|(unhandled|uncaught) exception|\berror stop\b|::abort",
            r"cannot continue|giving up|\b(job|run|simulation) (has )?failed",
        ],
    ),
    (
        Tone::Error,
        &[
            r"(error|exception)(\s?[:!]|\])\s*([^\s\d+-]|\d+\s[a-z]|$)",
            r"^\W*error\s(in|at|on|while|occurred|\w+ing)\b",
            r#""(level|severity)":\s?"(error|critical)|level=error"#,
        ],
    ),
    (
        Tone::Negative,
        &[
            r"\b(not|never|un) (success|complet|converg|finish|done)|primary job",
            r"\b[1-9]\d* (tests? )?failed|with errors|\bfailed (to|at|in)\b|<cannot>",
            r"\b(wrote|saved|written to)\s\S*(core|backtrace|crash)",
        ],
    ),
    (
        Tone::Success,
        &[
            r"(complete|finishe|ende|terminate|exite)d? (successfully|normally|ok\b|without error)",
            "successfully (completed|finished)|normal termination|total wall time",
            concat!(
                r"\b(training|simulation|run|calculation|computation|benchmark|analysis|inference",
                "|optimi[sz]ation) (is |has )?(complete|finished|done)",
            ),
            "all differences are within tolerance",
            r"\btests? passed|\b\d+ passed|result = pass|(?-i:JOB DONE)|^\W*all done\W*$",
        ],
    ),
    (
        Tone::ExitedWell,
        &[r"(?-i:State: COMPLETED)|exit (code|status)[\s:=]+0($|[^:\d]|:0)"],
    ),
    (
        Tone::Progress,
        &[
            concat!(
                r"\b(step|epoch|iter|iteration|it|cycle|batch|frame|timestep|sweep|generation)s?",
                r"[\s.:=#\[]+\d",
            ),
            r"\d\s?(it/s|s/it|ns/day|[MG]B/s|[GT]flop)|\bconverged\b",
            r"\b(loss|residual|accuracy|energy|elapsed( time)?)[\s:=]+-?\d",
            r"^\s*-?\d[\d.e+-]*(\s+-?\d[\d.e+-]*)+$|^\W*(done|finished)\W*$",
            r"\b(wrote|saved)\s\S|\b(results?|output) (written|saved)|\b(written|saved) to\s",
        ],
    ),
    (
        Tone::Activity,
        &[
            r"^(\[[^\]]*\]\s*|\W)*(start|read|load|runn|solv|comput|process|train)ing\b",
            r"^(\[[^\]]*\]\s*|\W)*(build|assembl)ing\b",
            r"^(\[[^\]]*\]\s*|\W)*(convert|evaluat|generat|calculat|initiali[sz]|resum|us)ing\b",
        ],
    ),
];
