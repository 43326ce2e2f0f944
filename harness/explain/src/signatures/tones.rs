//! What a line says of the job's course, whatever its subject.

#[derive(Clone, Copy, Debug)]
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
    Progress,
    Success,
}

#[rustfmt::skip]
pub const PHRASES: [(Tone, &str); 8] = [
    (Tone::Echo, concat!(
        r#"\bFile "|^\++ |^#(SBATCH|PBS|BSUB)|^\s*(echo|export|except|raise|if|grep) (-|["'$\[(]|(?-i:[A-Z]\w+[=(:]))"#,
        r"|\[ +(RUN|OK|SKIPPED) +\]|\.\.\. ?(ok|passed|skipped)\b|(?-i:\b(PASSED|XFAIL)\b +\[)|\bStart +\d+: ",
        r"|Compile with .TORCH_USE_CUDA_DSA|\bBuilding (C|CXX|CUDA|Fortran) object|error: no error|(install|register)\w* (\w+ )?handler",
        r"|\b(no|0|zero) (\w+ )?(illegal|oom|out.of.memory|segfault|segmentation|bus error)|(errors|events|kills|count|failures) *[:=] *(0|none) *$",
    )),
    (Tone::Soft, concat!(
        r"\bwarn(ing|s)?\b *[:\]!(|-]|(?-i:\bWARN(ING)?\b|[a-z]Warning\b|\bW\d{4} |: [WI] |\bI\d{4} )|^\W*(note|hint|tip)\b",
        r"|(fall(ing|s)?|fell) ?back|\bretrying|will retry|trying again|\bignor(ed|ing)\b|ignore (above|this)|\bskipping\b",
        r"|\bcontinuing|not a failure|non~fatal|harmless|as expected|expected (error|failure)|\brecovered\b",
        r"|\b(using|running on|defaulting to|switching to) (the )?cpu|\b(reducing|halving) (the )?(batch|block|chunk)|\binstead\.?$",
        r"|\bif (you|the job|it|this) (see|get|run|encounter|fail|is killed)|\bto (avoid|prevent) (an? |the )?(oom|out~of~memory|cuda|running)",
    )),
    (Tone::Death, concat!(
        r"core dumped|segmentation (fault|violation)|\bbus error\b($|[^:])|\b(exited on|killed by|died (due to|with)|terminated (by|with)) signal",
        r"|process received signal|(program|rank \d+) received signal|caught signal (4|6|7|8|11)\b|terminate called|mpi_abort|bad termination",
        r"|(^|: |\d +)(killed|aborted|terminated)( *$|  )|non~zero (exit|status)|\*\*\*(exception|failed)|childfailederror|forrtl: (severe|error)",
        r"|(?-i:srun: (error|fatal)|\bCANCELLED AT\b|\bTERM_[A-Z]+:|State: (FAILED|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL))|job killed|slurmstepd: error: (detected [1-9]|exceeded)|error termination",
        r"|\] Error \d+|build stopped|execution halted|an error occurred in mpi_|assertion (.\w+. )?failed|check failed: ",
    )),
    (Tone::Complaint, concat!(
        r"traceback \(most recent|\bfatal( \w+)? error|\bfatal[:\]]|(?-i:\bFATAL\b|: F |\bF\d{4} )|panicked at|\baborting\b|what\(\):",
        r"|^stacktrace:|exception in thread|(unhandled|uncaught) exception|\berror stop\b|cannot continue|giving up|\b(job|run|simulation) (has )?failed",
    )),
    (Tone::Error, r"(error|exception)( ?[:!]|\]) *([^ \d+-]|\d+ [a-z]|$)|^\W*error (in|at|on|while|\w+ing)\b"),
    (Tone::Negative, r"\b(not|never|un)~(success|complet|converg|finish|done)|\b[1-9]\d* (tests? )?failed|with errors|\bfailed (to|at|in)\b"),
    (Tone::Progress, concat!(
        r"\b(step|epoch|iter|iteration|it|cycle|batch|frame|timestep|sweep|generation)s?[ .:=#\[]+\d|\d ?(it/s|s/it|ns/day|[MG]B/s|[GT]flop)",
        r"|\b(loss|residual|accuracy|energy|elapsed( time)?)[ :=]+-?\d|^\s*-?\d[\d.e+-]*([ \t]+-?\d[\d.e+-]*)+\s*$",
        r"|^\W*(all )?(done|finished)\W*$|\b(wrote|saved) (\d|results?|output|checkpoint|model)|\b(results?|output) (written|saved)",
    )),
    (Tone::Success, concat!(
        r"(complete|finishe|ende|terminate|exite)d? (successfully|ok\b|without error)|successfully (completed|finished)|normal termination",
        r"|\b(training|simulation|run|calculation|computation|benchmark|analysis|optimi[sz]ation|inference) (is |has )?(complete|finished|done)",
        r"|\bconverged\b|\btests? passed|\b\d+ passed|result = pass|total wall time|(?-i:JOB DONE|State: COMPLETED)|exit~(code|status)[ :=]+0($|[^:\d]|:0)",
    )),
];
