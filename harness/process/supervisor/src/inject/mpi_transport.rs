//! The interconnect is down.
//!
//! Models an MPI library that finds nothing to send with, by ruling every transport out in the
//! library's own settings, so that the complaint is its own. Loading the library is a notice, and
//! the hit is that the process then fails: one that needs no network, as Intel MPI's does with
//! `I_MPI_FABRICS=shm`, has recovered from nothing.
//!
//! Does not model a link that fails in mid-run, or MPICH's `ch3` device, which has no such
//! setting. A library that is linked statically fails without a hit.

use std::collections::HashMap;
use std::path::PathBuf;

use shakedown_evidence::End;
use shakedown_tracer::{Pid, Trap};

use super::{Action, Injector, Start, loader, variable};
use crate::calls::{Call, loader_opens};
use crate::fault_handle::FaultHandle;

const SETTINGS: [(&str, &str); 3] = [
    // This leaves Open MPI no point-to-point layer.
    ("OMPI_MCA_pml", "^ob1,cm,ucx,yalla,ubcl,monitoring,v"),
    // These leave MPICH and its relatives no transport in libfabric or UCX.
    ("FI_PROVIDER", "none"),
    ("UCX_TLS", "none"),
];

const LIBRARIES: [&str; 4] = ["libmpi", "libmpich", "libmpi_abi", "libmpi_cray"];

#[derive(Default)]
pub struct NoMpiTransport {
    /// The library that each process has loaded under the fault.
    loaded: HashMap<Pid, PathBuf>,
}

impl Injector for NoMpiTransport {
    fn traps(&self) -> Vec<Trap> {
        loader_opens()
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        for (name, value) in SETTINGS {
            variable::give(name, value, start, fault);
        }
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let is_mpi = |file: &str| LIBRARIES.iter().any(|name| loader::is_library(file, name));
        let path = loader::finds(call, fault.run, is_mpi)?;
        let (pid, name) = (call.thread.pid(), call.number.name());
        if fault.answers(pid, name, path.display()) {
            self.loaded.insert(pid, path.into());
        } else {
            // A rehearsal has no failure to wait for.
            fault.strikes(call.thread, name, path.display());
        }
        None
    }

    fn on_ended(&mut self, pid: Pid, end: End, fault: &mut FaultHandle<'_, '_>) {
        if let Some(library) = self.loaded.get(&pid).filter(|_| end != End::Exited(0)) {
            fault.hits(pid, "MPI_Init", library.display());
        }
    }

    fn forget(&mut self, pid: Pid) {
        self.loaded.remove(&pid);
    }
}
