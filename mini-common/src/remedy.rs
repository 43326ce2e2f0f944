//! Words and a remedy for each way that the kernel and the CUDA driver say no.

use std::io;

use cudarc::driver::DriverError;

use crate::{Cause, Error};

pub(crate) const MORE_MEMORY: &str =
    "ask for more memory (sbatch --mem, ulimit), or run a smaller problem";

impl Cause for io::Error {
    fn explain(&self) -> Error {
        let text = self.to_string();
        let words = text.split(" (os error").next().unwrap_or(&text);
        let mut reason = words.to_owned();
        if let Some(first) = reason.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        let help = match self.raw_os_error().unwrap_or(0) {
            libc::EROFS => "choose a writable folder; compute nodes often mount the home read-only",
            libc::ENOSPC => "free some space, or write to another file system",
            libc::EDQUOT => "delete files to get under the quota, or write to another file system",
            libc::EFBIG => "raise the file size limit (ulimit -f)",
            libc::EACCES | libc::EPERM => "check the owner and permissions of the path",
            libc::ENOENT | libc::ENOTDIR => {
                "check the path, and that this node mounts it; a relative path starts from the \
                 job's working directory"
            }
            libc::EISDIR => "name a file, not a folder",
            libc::ENOLCK => "use a file system that supports file locks, or turn locking off",
            libc::ENOMEM => MORE_MEMORY,
            libc::EAGAIN => "raise the limits on processes and memory (ulimit -u, -d)",
            libc::EMFILE | libc::ENFILE => "raise the limit on open files (ulimit -n)",
            libc::EPIPE => "the program that was reading the output has ended; see why",
            libc::EIO | libc::ESTALE | libc::ETIMEDOUT => {
                "the storage is failing or unreachable; try again, and tell the administrators"
            }
            _ => "check the path and the file system that holds it",
        };
        Error::new(reason, help)
    }
}

impl Cause for DriverError {
    fn explain(&self) -> Error {
        let code = self.0 as u32;
        let (reason, help) = known(code).unwrap_or_else(|| {
            let words = self.error_string().ok().and_then(|text| text.to_str().ok());
            (
                words.unwrap_or("the driver gave no reason"),
                "check the GPU with nvidia-smi, and try another node",
            )
        });
        Error::new(format!("{reason} (CUDA error {code})"), help)
    }
}

/// The errors that a cluster causes. Any other gets the driver's own words.
fn known(code: u32) -> Option<(&'static str, &'static str)> {
    const BAD_NODE: &str = "run on another node (sbatch --exclude), and tell the administrators";
    const GPU_NODE: &str =
        "run on a GPU node (sbatch --gres=gpu:1), and check CUDA_VISIBLE_DEVICES";
    const NEWER_DRIVER: &str =
        "update the driver, or load an older CUDA toolkit and empty the kernel cache";
    Some(match code {
        2 => (
            "out of device memory",
            "see with nvidia-smi what else holds the GPU's memory, or run a smaller problem",
        ),
        34 => ("the CUDA driver library is only a stub", GPU_NODE),
        35 | 222 => (
            "the CUDA driver is too old for the toolkit that compiled this PTX version",
            NEWER_DRIVER,
        ),
        46 => (
            "the device is busy or unavailable: another process holds it in exclusive mode",
            "choose another with --device, or ask the scheduler for a GPU of your own",
        ),
        100 => ("no CUDA-capable device is detected", GPU_NODE),
        101 => (
            "invalid device ordinal",
            "pass a --device that nvidia-smi lists, and check CUDA_VISIBLE_DEVICES",
        ),
        209 => (
            "no kernel image is available for this GPU's architecture",
            "empty the kernel cache, and load a CUDA toolkit that supports this GPU",
        ),
        214 => ("uncorrectable ECC error in the GPU's memory", BAD_NODE),
        700 => (
            "a kernel made an illegal memory access",
            "find it with compute-sanitizer; if only one node does this, report the node",
        ),
        701 => (
            "too many resources requested for launch",
            "use smaller blocks, or a GPU with more registers",
        ),
        702 => (
            "a kernel timed out, and the driver's watchdog ended it",
            "use a GPU that drives no display; if it has none, report the node",
        ),
        803 | 804 => (
            "the CUDA driver library does not match the kernel module's version",
            BAD_NODE,
        ),
        999 => (
            "unknown error: the GPU is lost, or has fallen off the bus",
            BAD_NODE,
        ),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_known_cuda_error_has_words_and_a_remedy() {
        let rows = (0..1000).filter_map(|code| Some((code, known(code)?)));
        let table: Vec<_> = rows
            .map(|(code, (reason, help))| format!("{code}: {reason}\n  help: {help}"))
            .collect();
        insta::assert_snapshot!(table.join("\n"));
    }

    #[test]
    fn every_known_errno_has_words_and_a_remedy() {
        use libc::*;
        let table = [
            EROFS, ENOSPC, EDQUOT, EFBIG, EACCES, ENOENT, EISDIR, ENOLCK, ENOMEM, EAGAIN, EMFILE,
            EPIPE, EIO, EXDEV,
        ]
        .map(|errno| io::Error::from_raw_os_error(errno).explain().to_string());
        insta::assert_snapshot!(table.join("\n"));
    }
}
