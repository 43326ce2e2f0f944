//! File systems of a test's own. Nothing outside its user and mount namespaces sees them.

use std::path::Path;
use std::process::Command;

/// Mounts each pair of arguments up to `--`, and gives up the namespace's root for the rest.
const MOUNT_AND_RUN: &str = r#"
    while [ "$1" != -- ]; do mount -t tmpfs -o "$2" none "$1"; shift 2; done
    exec unshare --map-user=65534 --map-group=65534 "$@""#;

/// The same command, run by an ordinary user who sees an empty tmpfs on each of these folders.
/// The options are `mount`'s, such as `size=1m`, `ro` or `noexec`.
///
/// It keeps the command's arguments, directory and variables, but not its streams or an
/// `env_clear`. List the test in [`tests_in_namespaces`](crate::tests_in_namespaces).
pub fn with_tmpfs(command: &Command, mounts: &[(&Path, &str)]) -> Command {
    let mut outer = Command::new("unshare");
    outer.args(["--map-root-user", "--mount"]);
    outer.args(["sh", "-ec", MOUNT_AND_RUN, "sh"]);
    for (folder, options) in mounts {
        outer.arg(folder).arg(options);
    }
    outer.arg("--").arg(command.get_program());
    outer.args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    if let Some(dir) = command.get_current_dir() {
        outer.current_dir(dir);
    }
    outer
}

/// Makes tests of a module's functions that need user namespaces. Where those are denied, the
/// tests are skipped.
#[macro_export]
macro_rules! tests_in_namespaces {
    ($($name:ident),+ $(,)?) => {
        mod in_namespaces {
            $($crate::test_in_namespaces!($name);)+
        }
    };
}

#[cfg(namespaces)]
#[doc(hidden)]
#[macro_export]
macro_rules! test_in_namespaces {
    ($name:ident) => {
        #[test]
        fn $name() {
            super::$name()
        }
    };
}

#[cfg(not(namespaces))]
#[doc(hidden)]
#[macro_export]
macro_rules! test_in_namespaces {
    ($name:ident) => {
        #[test]
        #[ignore = "user namespaces are denied here"]
        fn $name() {
            super::$name()
        }
    };
}
