//! Rewrites a call so that it reaches another place.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use shakedown_tracer::{Edit, sys};

use super::Overlay;
use super::changes::{Halt, Place, refuse};
use super::store::Store;
use crate::calls::{Call, Ending, Target};

/// Returns the edits that lead a call to `place`.
pub fn send(
    call: &Call<'_>,
    target: &Target,
    place: Place,
    overlay: &Overlay,
) -> Result<Vec<Edit>, Halt> {
    let Some(place) = place else {
        return Ok(Vec::new());
    };
    let text = |path: &Path| match target.ending {
        Ending::Name => [path.as_os_str().as_bytes(), b"\0"].concat(),
        Ending::Slash => [path.as_os_str().as_bytes(), b"/\0"].concat(),
        Ending::Dots => [path.as_os_str().as_bytes(), b"/.\0"].concat(),
    };
    if let Some(socket) = sys::SocketAddress::of(call) {
        let family = (libc::AF_UNIX as u16).to_ne_bytes();
        let mut address = [&family[..], &text(&place)].concat();
        if address.len() > size_of::<libc::sockaddr_un>() {
            let shortcut = Store(&overlay.upper).shortcut_to(&place);
            address = [&family[..], &text(&shortcut.unwrap_or(place))].concat();
        }
        if address.len() > size_of::<libc::sockaddr_un>() {
            return refuse(&target.path, "its path would be too long for a socket");
        }
        let length = socket.length.set(address.len() as i32);
        return Ok(vec![length, socket.address.point_at(address)]);
    }
    let edits = match target.path_arg.or(call.path_arg()) {
        Some(path) => Some(vec![path.point_at(text(&place))]),
        None => call.by_path(text(&place)),
    };
    edits.map_or_else(|| refuse(&target.path, "the call takes no path"), Ok)
}
