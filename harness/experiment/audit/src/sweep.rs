//! The sweep: each call site fails in turn, with an error that its call can really give.

use shakedown_evidence::Site;
use shakedown_faults::{Candidate, cuda};
use shakedown_report::frames;
use shakedown_report::own_frame;
use shakedown_run::Folders;

use crate::survey::{self, Probe, Survey, file_call};

/// Each file call, its errno, and whether it loses data. A network file system reports a lost write
/// only when the file is synced or closed.
const FILE_CALLS: [(&str, &str, bool); 13] = [
    ("open", "EIO", false),
    ("read", "EIO", false),
    ("write", "ENOSPC", false),
    ("mkdir", "ENOSPC", false),
    ("rename", "EIO", false),
    ("link", "EIO", false),
    ("unlink", "EIO", false),
    ("ftruncate", "EIO", false),
    ("fallocate", "ENOSPC", false),
    ("flock", "ENOLCK", false),
    ("fsync", "EIO", true),
    ("fdatasync", "EIO", true),
    ("close", "EIO", true),
];

pub struct SweepSite {
    /// The call, and the place in the program that makes it.
    pub description: String,
    /// The call fails once, and from then on.
    pub points: Vec<Candidate>,
}

pub fn probes(folders: &Folders) -> Vec<Probe> {
    let in_folder = |path| FILE_CALLS.map(|(call, _, loses)| (file_call(call, path, loses), true));
    Vec::from_iter(folders.named.iter().flat_map(|(_, path)| in_folder(path)))
}

pub fn sites(survey: &Survey, ranks: u32) -> Vec<SweepSite> {
    // The loader opens the libraries in the program's folder, and its errors are not the program's.
    let in_loader =
        |site: &Site| (site.backtrace.first()).is_some_and(|it| it.object.starts_with("ld-"));
    // Nor can a script handle an error in the reading of its own source.
    let is_own = |site: &&Site| !in_loader(site) && !site.object.ends_with(".py");
    let found = |effect| survey.sites(&effect).iter().filter(is_own);
    let at = |site: &Site, fault: Candidate, nth: u64, is_sticky: bool| {
        let mut for_good = fault.with("nth", nth);
        if ranks > 1 {
            for_good = for_good.with("rank", site.rank);
        }
        let once = (!is_sticky).then(|| for_good.with("times", 1));
        SweepSite {
            description: match own_frame(&frames(&site.backtrace)) {
                Some(frame) => format!("{} from {frame}", site.call),
                None => site.call.clone(),
            },
            points: once.into_iter().chain([for_good]).collect(),
        }
    };

    let mut sites = Vec::new();
    for site in found(survey::DRIVER_CALLS) {
        if let Some(code) = cuda::natural_error(&site.call) {
            let fault = Candidate::new("cuda-error")
                .with("call", &site.call)
                .with("code", code.name);
            sites.push(at(site, fault, site.nth_of_call, code.sticky));
        }
    }
    for (folder, path) in &survey.folders.named {
        for (call, errno, loses_data) in FILE_CALLS {
            let fault = Candidate::new("syscall-error").with("call", call);
            let mut fault = fault.with("errno", errno).with("path", folder);
            if loses_data {
                fault = fault.with("loses-data", true);
            }
            for site in found(file_call(call, path, loses_data)) {
                sites.push(at(site, fault.clone(), site.nth_of_fault, false));
            }
        }
    }
    sites
}
