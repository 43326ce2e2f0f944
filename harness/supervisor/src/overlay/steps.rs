//! Rewrites a call so that it reaches another place.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use shakedown_tracer::{Entry, Sysno};

use super::Overlay;
use super::changes::{Halt, Place, refuse};
use super::store::Store;
use crate::calls::{Call, Ending, Target};

/// What to give the kernel in place of the program's own call.
pub enum Step {
    Answer(usize),
    Number(Sysno),
    Value(usize, usize),
    Data(usize, Vec<u8>),
}

/// The steps that lead a call to `place`.
pub fn send(
    call: &Call<'_>,
    target: &Target,
    place: Place,
    overlay: &Overlay,
) -> Result<Vec<Step>, Halt> {
    let Some(place) = place else {
        return Ok(Vec::new());
    };
    let text = |path: &Path| match target.ending {
        Ending::Name => [path.as_os_str().as_bytes(), b"\0"].concat(),
        Ending::Slash => [path.as_os_str().as_bytes(), b"/\0"].concat(),
        Ending::Dots => [path.as_os_str().as_bytes(), b"/.\0"].concat(),
    };
    let by_path = |number| vec![Step::Number(number), Step::Data(0, text(&place))];
    Ok(match (call.number, target.path_arg.or(call.path_arg())) {
        (Sysno::bind | Sysno::connect | Sysno::sendto, Some(arg)) => {
            let family = (libc::AF_UNIX as u16).to_ne_bytes();
            let mut address = [&family[..], &text(&place)].concat();
            if address.len() > size_of::<libc::sockaddr_un>() {
                let shortcut = Store(&overlay.upper).shortcut_to(&place);
                address = [&family[..], &text(&shortcut.unwrap_or(place))].concat();
            }
            if address.len() > size_of::<libc::sockaddr_un>() {
                return refuse(&target.path, "its path would be too long for a socket");
            }
            vec![
                Step::Value(arg + 1, address.len()),
                Step::Data(arg, address),
            ]
        }
        (_, Some(arg)) => vec![Step::Data(arg, text(&place))],
        (Sysno::fchmod, _) => by_path(Sysno::chmod),
        (Sysno::fchown, _) => by_path(Sysno::chown),
        (Sysno::fsetxattr, _) => by_path(Sysno::setxattr),
        (Sysno::fremovexattr, _) => by_path(Sysno::removexattr),
        _ => return refuse(&target.path, "the call takes no path"),
    })
}

pub fn apply(entry: &mut Entry, steps: Vec<Step>) -> io::Result<()> {
    for step in steps {
        match step {
            Step::Answer(value) => entry.answer(value as i64),
            Step::Number(number) => entry.set_number(number),
            Step::Value(arg, value) => entry.set_arg(arg, value as u64),
            Step::Data(arg, bytes) => entry.substitute(arg, &bytes)?,
        }
    }
    Ok(())
}
