//! A port that is taken, and a node with no way out.
//!
//! Models `EADDRINUSE` from `bind`, and `ENETUNREACH` from whatever addresses another host or a
//! name server. The node's own addresses work, and so do its neighbours' in a job on several nodes.
//!
//! Does not model a firewall that drops packets, or whoever holds the port.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;
use shakedown_tracer::{Remote, Sysno, Trap, sys};

use super::{Action, Injector};
use crate::Error;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;

const NAME_SERVICE_PORT: u16 = 53;

/// The sockets of the daemons that would look a name up on the program's behalf.
const RESOLVERS: [&str; 2] = ["nscd/socket", "io.systemd.Resolve"];

/// With `None`, every port that a program asks for by number is taken.
pub struct TakePort(pub Option<u16>);

impl Injector for TakePort {
    fn traps(&self) -> Vec<Trap> {
        vec![Trap::always(Sysno::bind)]
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let bind = sys::SocketAddress::of(call).filter(|_| call.number == Sysno::bind)?;
        let port = address_at(call, *bind.address, *bind.length)?.port();
        let is_taken = port != 0 && self.0.is_none_or(|taken| taken == port);
        let struck = is_taken && fault.strikes(call.thread, "bind", port);
        struck.then_some(Action::Fail(libc::EADDRINUSE))
    }
}

pub struct CutNetwork {
    within_reach: Vec<IpNet>,
}

impl CutNetwork {
    pub fn new(has_neighbours: bool) -> Result<Self, Error> {
        let ip = |it: &nix::sys::socket::SockaddrStorage| match it.as_sockaddr_in() {
            Some(v4) => Some(IpAddr::from(v4.ip())),
            None => Some(it.as_sockaddr_in6()?.ip().into()),
        };
        let interfaces = nix::ifaddrs::getifaddrs().map_err(std::io::Error::from)?;
        let networks = interfaces.filter_map(|it| match has_neighbours {
            true => IpNet::with_netmask(ip(&it.address?)?, ip(&it.netmask?)?).ok(),
            false => ip(&it.address?).map(IpNet::from),
        });
        Ok(Self {
            within_reach: networks.collect(),
        })
    }

    fn is_cut_off(&self, to: SocketAddr) -> bool {
        let host = to.ip().to_canonical();
        let is_near = host.is_loopback()
            || host.is_unspecified()
            || self.within_reach.iter().any(|it| it.contains(&host));
        !is_near || to.port() == NAME_SERVICE_PORT
    }
}

impl Injector for CutNetwork {
    fn traps(&self) -> Vec<Trap> {
        let mut traps = sys::SocketAddress::traps(|it| it.length.when_any_bit(!0));
        traps.extend([Sysno::sendmsg, Sysno::sendmmsg].map(Trap::always));
        traps
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if call.number == Sysno::bind || !fault.is_open(call.thread.pid()) {
            return None;
        }
        if let Some(path) = call.socket_path() {
            // The C library then asks a name server itself, which is the hit.
            let is_resolver = RESOLVERS.iter().any(|it| path.ends_with(it));
            return (is_resolver && fault.is_real()).then_some(Action::Fail(libc::ENOENT));
        }
        let to = destination(call).filter(|&to| self.is_cut_off(to))?;
        let struck = fault.strikes(call.thread, call.number.name(), to);
        struck.then_some(Action::Fail(libc::ENETUNREACH))
    }
}

fn destination(call: &Call<'_>) -> Option<SocketAddr> {
    if let Some(to) = sys::SocketAddress::of(call) {
        return address_at(call, *to.address, *to.length);
    }
    let header = *sys::SendMessage::of(call)?.header;
    let [address, length] = call.thread.read_words(header).ok()?;
    address_at(call, Remote(address), length as i32)
}

/// Reads a `sockaddr_in` or a `sockaddr_in6`. Both have the port after the family.
fn address_at(call: &Call<'_>, address: Remote, length: i32) -> Option<SocketAddr> {
    let mut bytes = [0; 24];
    let given = usize::try_from(length).ok()?.min(bytes.len());
    call.thread.read(address, &mut bytes[..given]).ok()?;
    let host = match u16::from_ne_bytes([bytes[0], bytes[1]]).into() {
        libc::AF_INET => IpAddr::from(*bytes[4..].first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes[8..].first_chunk::<16>()?),
        _ => return None,
    };
    Some((host, u16::from_be_bytes([bytes[2], bytes[3]])).into())
}
