//! What faults do at the driver's interface.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A fault's place in its run's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FaultId(pub usize);

/// The effects that apply to one process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub effects: Vec<(FaultId, GpuEffect)>,
    /// This is a control: nothing may change, but whatever a fault would have refused or
    /// trapped is still put to [`Request::Strike`](crate::Request::Strike).
    pub rehearsal: bool,
    /// Back managed allocations with pinned, mapped host memory.
    pub stand_in_managed: bool,
    /// On the virtual GPU, device code without PTX loads, with kernels that do nothing.
    pub skips_kernels: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GpuEffect {
    /// The calls fail with `code`. If `sticky`, so does all later work of the process.
    Fail {
        calls: Calls,
        code: u32,
        sticky: bool,
    },
    /// The program was told to use this ordinal, which does not exist: the driver's own
    /// refusal of it is a hit, and the device count is a notice.
    AbsentDevice { ordinal: i32 },
    /// Opening a context on one of these ordinals is refused as invalid.
    RefuseDevices { ordinals: Vec<i32> },
    /// A card is in exclusive mode, and another process has it. With `None` it is card 0, and a
    /// rehearsal counts every card, since the control has yet to show which the program opens.
    CardTaken { card: Option<u32> },
    /// The devices go by their UUIDs: a driver that starts with such a list has met the fault.
    NamedByUuid,
    /// The MPI library has been told not to take device pointers. A rehearsal counts one that does.
    MpiOnHostOnly,
    /// Only the first `count` devices exist.
    VisibleDevices { count: u32 },
    /// The host takes `signal` if it touches managed memory while a kernel may be running.
    NoConcurrentManaged { signal: i32 },
    /// Only this many bytes of each device's memory can be had.
    FreeMemory { bytes: u64 },
    /// The driver is this old, written as `cuDriverGetVersion` does: 12020 is 12.2.
    DriverVersion { version: i32 },
    /// Launches with larger blocks lack resources.
    MaxThreads { per_block: u32 },
    /// A kernel whose name contains `kernel` fails: the next synchronising call gives `code`,
    /// which is sticky.
    KernelFails { kernel: Option<String>, code: u32 },
    /// Launched work never completes, or ends in a time-out after `watchdog`.
    Hang { watchdog: Option<Duration> },
}

/// A set of driver calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Calls {
    /// `cuInit`. After it has failed, other calls find the driver not initialised.
    Init,
    /// Whatever makes device code ready to run.
    LoadCode,
    /// Whatever gives a device work or waits for it.
    Work,
    /// Every call that can fail in a working program: all but look-ups and error texts.
    Any,
    /// One call, by its name without `_v2`, `_ptsz` and the like.
    Named(String),
}
