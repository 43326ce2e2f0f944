//! A node that does not know the user.
//!
//! Models a passwd database without the user's entry: `/etc/passwd` lacks it, no other source
//! is configured, and nscd does not answer. Reading that file is the hit.
//!
//! Does not model groups, and cannot tell whose entry the program wanted. Wrappers are spared,
//! since a shell looks the user up whether or not the program does.

use std::fs;

use shakedown_tracer::{Sysno, Trap};

use super::{Action, Injector, redirect};
use crate::calls::{Call, Operation, traps_for};
use crate::fault_handle::FaultHandle;
use shakedown_evidence::Role;

const PASSWD: &str = "/etc/passwd";
const SOURCES: &str = "/etc/nsswitch.conf";

pub struct UnknownUser;

impl Injector for UnknownUser {
    fn traps(&self) -> Vec<Trap> {
        let mut traps = traps_for(|operation| operation == Operation::Open);
        traps.push(Trap::always(Sysno::connect));
        traps
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let pid = call.thread.pid();
        if !fault.is_open(pid) || fault.run.tree.get(pid)?.role() == Role::Wrapper {
            return None;
        }
        if call.number == Sysno::connect {
            let to_nscd = call.socket_path()?.ends_with("nscd/socket");
            return (to_nscd && fault.is_real()).then_some(Action::Fail(libc::ENOENT));
        }
        if call.operation()? != Operation::Open || call.open_flags() & libc::O_ACCMODE != 0 {
            return None;
        }
        let stand_in = match call.written_path()?.to_str()? {
            PASSWD if fault.strikes(call.thread, call.number.name(), PASSWD) => {
                let user = nix::unistd::getuid().to_string();
                let others = without(PASSWD, |entry| entry.split(':').nth(2) == Some(&user));
                fault.run.make_file("passwd", others)
            }
            SOURCES if fault.is_real() => {
                let others = without(SOURCES, |line| line.trim_start().starts_with("passwd:"));
                fault
                    .run
                    .make_file("nsswitch.conf", others + "passwd: files\n")
            }
            _ => None,
        };
        redirect(call, &stand_in?).map(Action::from)
    }
}

fn without(file: &str, unwanted: impl Fn(&str) -> bool) -> String {
    let text = fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let kept = text.lines().filter(|line| !unwanted(line));
    kept.flat_map(|line| [line, "\n"]).collect()
}
