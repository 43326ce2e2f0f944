//! The sweep: each call site fails in turn, with an error that its call can really give.

use shakedown_evidence::Site;
use shakedown_faults::cuda;

use super::survey::Probe;
use super::{Candidate, Survey};
use crate::report::{Frame, frames};

pub(super) struct FileCall {
    pub name: &'static str,
    errno: &'static str,
    /// A network file system reports a lost write only now.
    pub loses_data: bool,
}

const fn call(name: &'static str, errno: &'static str) -> FileCall {
    FileCall {
        name,
        errno,
        loses_data: false,
    }
}

const fn write_back(name: &'static str) -> FileCall {
    FileCall {
        name,
        errno: "EIO",
        loses_data: true,
    }
}

pub(super) const FILE_CALLS: [FileCall; 13] = [
    call("open", "EIO"),
    call("read", "EIO"),
    call("write", "ENOSPC"),
    call("mkdir", "ENOSPC"),
    call("rename", "EIO"),
    call("link", "EIO"),
    call("unlink", "EIO"),
    call("ftruncate", "EIO"),
    call("fallocate", "ENOSPC"),
    call("flock", "ENOLCK"),
    write_back("fsync"),
    write_back("fdatasync"),
    write_back("close"),
];

pub struct SweepSite {
    pub call: String,
    pub backtrace: Vec<Frame>,
    /// The call fails once, and from then on.
    pub points: Vec<Candidate>,
}

pub fn sites(survey: &Survey, ranks: u32) -> Vec<SweepSite> {
    // The loader opens the libraries in the program's folder, and its errors are not the program's.
    let is_own = |site: &&Site| {
        !site
            .backtrace
            .first()
            .is_some_and(|it| it.object.starts_with("ld-"))
    };
    let found = |probe| {
        survey
            .met(probe)
            .into_iter()
            .flat_map(|met| &met.sites)
            .filter(is_own)
    };
    let at = |site: &Site, fault: Candidate, nth: u64, lasts_anyway: bool| {
        let for_good = fault.with("nth", nth);
        let for_good = if ranks > 1 {
            for_good.with("rank", site.rank)
        } else {
            for_good
        };
        let once = (!lasts_anyway).then(|| for_good.clone().with("times", 1));
        SweepSite {
            call: site.call.clone(),
            backtrace: frames(&site.backtrace),
            points: once.into_iter().chain([for_good]).collect(),
        }
    };

    let mut sites = Vec::new();
    for site in found(Probe::DriverCalls) {
        if let Some(code) = cuda::natural_error(&site.call) {
            let fault = Candidate::new("cuda-error")
                .with("call", &site.call)
                .with("code", code.name);
            sites.push(at(site, fault, site.nth_of_call, code.sticky));
        }
    }
    for (index, (folder, _)) in survey.folders.named.iter().enumerate() {
        for call in &FILE_CALLS {
            let fault = Candidate::new("syscall-error")
                .with("call", call.name)
                .with("errno", call.errno)
                .with("path", folder);
            let fault = if call.loses_data {
                fault.with("loses-data", true)
            } else {
                fault
            };
            sites.extend(
                found(Probe::FileCall(call.name, index))
                    .map(|site| at(site, fault.clone(), site.nth_of_fault, false)),
            );
        }
    }
    sites
}
