//! The causes that a log can show: every fault, and a few that no fault brings about.

use std::sync::LazyLock;

use shakedown_faults::Family::{Cuda, Exit};
use shakedown_faults::Weight::{Ending, Error, Hint, Loose, Symptom, Weak};
use shakedown_faults::{Matcher, Sign, catalogue};

struct Cause {
    name: &'static str,
    summary: &'static str,
    remedy: &'static str,
    signs: &'static [Sign],
}

const OTHERS: &[Cause] = &[
    Cause {
        name: "segfault",
        summary: "The program used a bad address on the host.",
        remedy: "Get a backtrace from the core file, or build with `-fsanitize=address`. Check \
            `ulimit -s` too.",
        signs: &[
            Weak.diagnostic(&[
                r"\]: segfault at [0-9a-f]+ ip",
                "general protection (ip|fault)",
            ])
            .fatal(),
            Symptom
                .diagnostic(&[
                    "segmentation (fault|violation)|exception: segfault",
                    r"(?-i:\bSIGSEGV\b)|\bsignal:? 11\b",
                ])
                .or_code(Exit, &[139])
                .other_causes(&["host-memory", "managed-access"]),
        ],
    },
    Cause {
        name: "device-assert",
        summary: "An assertion in a kernel failed.",
        remedy: "Run with `CUDA_LAUNCH_BLOCKING=1` to find the launch, and check its indices.",
        signs: &[Error
            .clear(&["device.side assert triggered|cuda error assert"])
            .or_code(Cuda, &[710, 59])
            .fatal()],
    },
    Cause {
        name: "cancelled",
        summary: "The job was cancelled or preempted.",
        remedy: "`sacct -j JOB -o state%30` says by whom. Restart from a checkpoint.",
        signs: &[
            Ending
                .diagnostic(&[
                    r"due to (preemption|job requeue)|(?-i:CANCELLED by \d)",
                    r"term_(owner|admin|preempt|force_\w+)",
                ])
                .fatal(),
            // Slurm also says this of the step that it ends after one of its tasks has failed.
            Hint.diagnostic(&[r"\*\*\* job \d+ on \S+ cancelled at \S+ \*\*\*"])
                .fatal(),
        ],
    },
    Cause {
        name: "stage-out",
        summary: "The scheduler could not copy the job's output back.",
        remedy: "Look for it in the node's spool folder, and write output to a shared file system.",
        signs: &[Error
            .diagnostic(&[
                "unable to copy file|post job file processing error",
                r"stage out (\w+ )?fail|failed to stage out",
            ])
            .fatal()],
    },
    Cause {
        name: "profiling-denied",
        summary: "The driver keeps the GPU's performance counters from ordinary users.",
        remedy: "Ask the site for `NVreg_RestrictProfilingToAdminUsers=0`, or trace without \
            counters.",
        signs: &[Error
            .diagnostic(&[
                "err_nvgpuctrperm|cupti_error_insufficient_privileges",
                "permission to access nvidia gpu performance counters",
            ])
            .fatal()],
    },
    Cause {
        name: "pcie-errors",
        summary: "A PCIe link has errors, which it corrects.",
        remedy: "No data was lost. Report the node: a link that gets worse drops its device.",
        signs: &[Weak.diagnostic(&[
            "aer: (multiple )?correct(ed|able) error",
            "pcie bus error: severity=correct",
        ])],
    },
    Cause {
        name: "soft-lockup",
        summary: "A CPU was stuck in the kernel.",
        remedy: "Restart on another node, and report this one.",
        signs: &[Weak
            .diagnostic(&[r"(soft|hard) lockup|rcu_\w+ (self-)?detected stall"])
            .fatal()],
    },
];

/// A sign that is looked for in every line, and the cause that it shows.
pub struct Known {
    pub cause: &'static str,
    pub matcher: Matcher,
}

pub static SIGNS: LazyLock<Vec<Known>> = LazyLock::new(|| {
    let known = |(cause, signs): (_, &'static [Sign])| {
        let stock = signs.iter().filter(|sign| sign.weight > Loose);
        stock.filter_map(move |sign| {
            Some(Known {
                cause,
                matcher: Matcher::new(sign, None)?,
            })
        })
    };
    causes().flat_map(known).collect()
});

fn causes() -> impl Iterator<Item = (&'static str, &'static [Sign])> {
    let faults = catalogue().map(|fault| (fault.name, fault.signs));
    faults.chain(OTHERS.iter().map(|other| (other.name, other.signs)))
}

/// A cause's summary and remedy.
pub fn describe(cause: &str) -> Option<(&'static str, &'static str)> {
    let fault = shakedown_faults::find(cause).map(|fault| (fault.summary, fault.remedy));
    let other = OTHERS.iter().find(|other| other.name == cause);
    fault.or(other.map(|other| (other.summary, other.remedy)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cause_has_a_sign_that_names_it_alone() {
        for (name, signs) in causes() {
            assert!(
                signs.iter().any(|sign| sign.weight > Symptom),
                "nothing names {name}"
            );
        }
    }

    #[test]
    fn every_alternative_is_a_known_cause() {
        for cause in SIGNS.iter().flat_map(|known| known.matcher.sign.others) {
            assert!(describe(cause).is_some(), "{cause} is unknown");
        }
    }

    #[test]
    fn a_code_has_a_meaning_and_only_one_sign() {
        let mut seen = std::collections::BTreeSet::new();
        for code in SIGNS.iter().flat_map(|known| known.matcher.sign.codes()) {
            assert!(
                crate::codes::meaning(code).is_some() && seen.insert(code),
                "{code:?}"
            );
        }
    }
}
