//! Shuffles, votes and the other operations for which a warp's lanes wait for each other.
//!
//! Lanes may arrive from different places in the code. Each leaves its request here, and finds its
//! result here once all the members that it named have come or exited.

use super::group::{Strand, Wait};
use super::runner::Runner;
use super::shuffle::Routes;
use crate::alu::{Versions, versions};
use crate::code::Collective;
use crate::lanes::{self, Bits, LANES, Mask, WARP, WARPS};
use crate::registers::{File, Reg, Register};

#[repr(C, align(32))]
pub struct Exchange {
    pub received: [u32; LANES],
    pub flags: [u32; LANES],
    waiting: Mask,
    /// These hold the requests of the lanes that are waiting.
    kinds: [Collective; LANES],
    members: [[u32; WARP]; WARPS],
    values: [[u32; WARP]; WARPS],
    sources: [[u32; WARP]; WARPS],
    clamps: [[u32; WARP]; WARPS],
}

/// One warp's operands.
struct Requests<'a> {
    members: &'a [u32; WARP],
    values: &'a [u32; WARP],
    sources: &'a [u32; WARP],
    clamps: &'a [u32; WARP],
}

impl Default for Exchange {
    fn default() -> Self {
        Self {
            received: [0; _],
            flags: [0; _],
            waiting: 0,
            kinds: [Collective::Sync; _],
            members: Default::default(),
            values: Default::default(),
            sources: Default::default(),
            clamps: Default::default(),
        }
    }
}

impl Exchange {
    pub fn deliver(&mut self, lanes: Mask, value: u32) {
        if lanes == Mask::MAX {
            return self.received.fill(value);
        }
        for (warp, bits) in lanes::warps(lanes) {
            lanes::blend(
                &mut self.received.as_chunks_mut().0[warp],
                &[value; WARP],
                bits,
            );
        }
    }
}

/// Answers the warps whose members are all there, and returns the lanes that must wait. It takes
/// the lanes that have arrived and those that are alive, and four 32-bit registers.
pub type MeetFn = unsafe fn(&mut Exchange, Collective, &[Register; 4], Mask, Mask) -> Mask;

pub fn meet() -> Versions<MeetFn> {
    versions!(<AVX2> fn(exchange: &mut Exchange, kind: Collective, operands: &[Register; 4], arrived: Mask, live: Mask) -> Mask {
        // SAFETY: the caller's promise, and `AVX2` is true to its name.
        unsafe { exchange.meet::<AVX2>(kind, operands, arrived, live) }
    })
}

impl Exchange {
    #[inline(always)]
    unsafe fn meet<const AVX2: bool>(
        &mut self,
        kind: Collective,
        &[members, values, sources, clamps]: &[Register; 4],
        arrived: Mask,
        live: Mask,
    ) -> Mask {
        let (exchange, mut waiting, mut routes) = (self, 0, None);
        for (warp, present) in lanes::warps(arrived) {
            // SAFETY: all four are 32 bits wide.
            let requests = unsafe {
                Requests {
                    members: members.warp(warp),
                    values: values.warp(warp),
                    sources: sources.warp(warp),
                    clamps: clamps.warp(warp),
                }
            };
            let absent = lanes::in_warp(live, warp) & !present;
            if absent == 0 || Bits(present).all(|lane| requests.members[lane] & absent == 0) {
                let received = &mut exchange.received.as_chunks_mut().0[warp];
                let flags = &mut exchange.flags.as_chunks_mut().0[warp];
                let (Collective::Shuffle(mode), 0) = (kind, absent) else {
                    requests.answer(kind, present, received, flags);
                    continue;
                };
                // SAFETY: as above.
                if routes.is_none() || unsafe { !(sources.is_uniform() && clamps.is_uniform()) } {
                    routes = Some(Routes::new(mode, requests.sources, requests.clamps));
                }
                let routes = routes.as_ref().expect("they have just been made");
                // SAFETY: the caller's promise.
                *received = unsafe { routes.deliver::<AVX2>(requests.values, present) };
                *flags = routes.in_range;
                continue;
            }
            for lane in Bits(present) {
                exchange.kinds[warp * WARP + lane] = kind;
                exchange.members[warp][lane] = requests.members[lane];
                exchange.values[warp][lane] = requests.values[lane];
                exchange.sources[warp][lane] = requests.sources[lane];
                exchange.clamps[warp][lane] = requests.clamps[lane];
            }
            waiting |= lanes::from_warp(present, warp);
        }
        waiting
    }
}

impl Runner<'_, '_> {
    /// Returns whether all the lanes can go straight on. If not, they are queued or parked.
    ///
    /// # Safety
    ///
    /// The inputs must be those of a warp operation, in `file`.
    #[inline(never)]
    pub unsafe fn arrive_in_warp(
        &mut self,
        strand: Strand,
        kind: Collective,
        inputs: &[Reg],
        file: &File,
    ) -> bool {
        let operands = [0, 1, 2, 3].map(|input| file.get(inputs[input]));
        let (exchange, live) = (&mut self.group.exchange, self.group.live);
        // SAFETY: all four are 32 bits wide.
        let waiting =
            unsafe { (self.worker.grid.meet)(exchange, kind, &operands, strand.lanes, live) };
        if waiting == 0 {
            return true;
        }
        exchange.waiting |= waiting;
        if waiting != strand.lanes {
            self.group.make_ready(Strand {
                lanes: strand.lanes & !waiting,
                ..strand
            });
        }
        self.group.parked.push((
            Strand {
                lanes: waiting,
                ..strand
            },
            Wait::Warp,
        ));
        self.settle_warps();
        false
    }

    /// Completes the operations whose members are all there.
    pub fn settle_warps(&mut self) {
        let (exchange, mut settled) = (&mut self.group.exchange, 0);
        for (warp, mut rest) in lanes::warps(exchange.waiting) {
            let (at, live) = (warp * WARP, lanes::in_warp(self.group.live, warp));
            let requests = Requests {
                members: &exchange.members[warp],
                values: &exchange.values[warp],
                sources: &exchange.sources[warp],
                clamps: &exchange.clamps[warp],
            };
            let request = |lane: usize| (exchange.kinds[at + lane], requests.members[lane]);
            while let Some(first) = Bits(rest).next() {
                let (kind, members) = request(first);
                let peers = those(rest, |lane| request(lane) == (kind, members));
                if members & live & !peers == 0 {
                    requests.answer(
                        kind,
                        peers,
                        &mut exchange.received[at..],
                        &mut exchange.flags[at..],
                    );
                    settled |= lanes::from_warp(peers, warp);
                }
                rest &= !peers;
            }
        }
        if settled != 0 {
            exchange.waiting &= !settled;
            self.group.wake(Wait::Warp, settled);
        }
    }
}

fn those(lanes: u32, test: impl Fn(usize) -> bool) -> u32 {
    Bits(lanes).fold(0, |passing, lane| passing | u32::from(test(lane)) << lane)
}

impl Requests<'_> {
    fn answer(&self, kind: Collective, present: u32, received: &mut [u32], flags: &mut [u32]) {
        let value =
            |lane: usize| u64::from(self.sources[lane]) << 32 | u64::from(self.values[lane]);
        let team = |lane: usize| self.members[lane] & present;
        let reduce = |lane: usize, combine: fn(i64, i64) -> i64| {
            let values = Bits(team(lane)).map(|member| value(member) as i64);
            (values.reduce(combine).unwrap_or(0) as u32, false)
        };
        macro_rules! each {
            (|$lane:ident| $answer:expr) => {
                for $lane in Bits(present) {
                    let (result, flag) = $answer;
                    (received[$lane], flags[$lane]) = (result, u32::from(flag));
                }
            };
        }
        match kind {
            Collective::Sync => {}
            Collective::Shuffle(mode) => {
                let routes = Routes::new(mode, self.sources, self.clamps);
                // SAFETY: this version runs on any processor.
                let values = unsafe { routes.deliver::<false>(self.values, present) };
                each!(|lane| (values[lane], routes.in_range[lane] != 0));
            }
            Collective::Ballot => {
                let ayes = present & those(u32::MAX, |lane| self.values[lane] != 0);
                each!(|lane| (ayes & team(lane), team(lane) & !ayes == 0));
            }
            Collective::Match => each!(|lane| {
                let alike = those(team(lane), |other| value(other) == value(lane));
                (alike, alike == team(lane))
            }),
            Collective::Add => each!(|lane| reduce(lane, i64::wrapping_add)),
            Collective::Min => each!(|lane| reduce(lane, i64::min)),
            Collective::Max => each!(|lane| reduce(lane, i64::max)),
            Collective::And => each!(|lane| reduce(lane, |a, b| a & b)),
            Collective::Or => each!(|lane| reduce(lane, |a, b| a | b)),
            Collective::Xor => each!(|lane| reduce(lane, |a, b| a ^ b)),
        }
    }
}
