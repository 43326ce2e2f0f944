//! One injector for each [`Effect`](shakedown_faults::Effect) on the host. Each module opens
//! with what it models and what it does not.

mod arm;
mod delay;
mod fail_syscall;
mod hide_executables;
mod hide_library;
mod hide_path;
mod injector;
mod listing;
pub mod loader;
mod locks;
mod memory;
mod mention;
mod mpi_transport;
mod network;
mod no_exec;
mod older_cpu;
mod outdate_library;
mod race;
mod read_only;
mod rlimit;
mod signal;
mod space;
mod stall;
mod unknown_user;
mod variable;

pub use arm::{Armed, arm};
pub use injector::{Action, Injector, Mend, PAGE, Start, pages, redirect};
pub use race::{Review, review};
