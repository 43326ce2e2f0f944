//! Finds every phrase in a text, with one table look-up for each byte.
//!
//! regex-automata follows the phrases from one starting place. A state here is a set of such
//! attempts, worked out when it is first needed. Its own unanchored search would do the same, but
//! takes a hundred times as long over each new state, since each holds the start of every phrase.
//!
//! A look-up must wait for the one before it, so the text is cut into lanes that advance together.

use std::collections::HashMap;

use memchr::memchr2;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::{Anchored, util::start};

use crate::phrases::{Phrase, ends_line};

pub const LANES: usize = 8;

/// How many bytes of a lane are read before its matches are gathered. A power of two would put
/// all lanes into the same sets of the CPU's cache.
const STRIDE: usize = 992;

/// With more states than this, all are forgotten. That bounds the memory.
const MOST_STATES: usize = 20_000;

/// No phrase is longer, so this much of a line brings a forgotten state back.
const LONGEST_PHRASE: usize = 160;

/// A state's number has this bit if a phrase ends on entering it.
const MATCHES: u16 = 1 << 15;

/// Where a step that has not been worked out leads, and stays.
const UNKNOWN: u16 = u16::MAX;
const LINE_START: u16 = 0;

const NEVER_GIVES_UP: &str = "the automaton has no quit bytes and no limit on clearing its cache";

/// Some phrases end just before this byte.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub end: u32,
    /// The same number for the same phrases.
    pub set: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    attempts: Vec<LazyStateID>,
    /// The phrases that end on entering it.
    set: u32,
}

pub struct Automaton {
    dfa: &'static DFA,
    cache: Cache,
    /// The next state, by state and byte. It has a row for every number, so that no index needs a
    /// check; only those in use take memory.
    table: Box<[u16; 256 << 16]>,
    states: Vec<State>,
    numbers: HashMap<State, u16>,
    sets: Vec<Vec<Phrase>>,
    set_numbers: HashMap<Vec<Phrase>, u32>,
}

impl Automaton {
    pub fn new(dfa: &'static DFA) -> Self {
        let table = vec![0; 256 << 16].into_boxed_slice().try_into();
        let mut automaton = Self {
            dfa,
            cache: dfa.create_cache(),
            table: table.expect("it has that length"),
            states: Vec::new(),
            numbers: HashMap::new(),
            sets: vec![Vec::new()],
            set_numbers: [(Vec::new(), 0)].into(),
        };
        automaton.clear_row(UNKNOWN);
        automaton.forget();
        automaton
    }

    pub fn phrases(&self, found: Match) -> &[Phrase] {
        &self.sets[found.set as usize]
    }

    /// Puts the matches in `text`, which ends with a line end, into `lanes`, in order.
    pub fn search(&mut self, text: &[u8], lanes: &mut [Vec<Match>; LANES]) {
        let line_after =
            |at: usize| memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |end| at + end + 1);
        let ends: [usize; LANES] =
            std::array::from_fn(|lane| line_after(text.len() * (lane + 1) / LANES));
        let mut at: [usize; LANES] =
            std::array::from_fn(|lane| lane.checked_sub(1).map_or(0, |before| ends[before]));
        let mut states = [LINE_START; LANES];
        let (mut bytes, mut visited) = ([[0; STRIDE]; LANES], [[0; STRIDE]; LANES]);
        lanes.iter_mut().for_each(Vec::clear);
        while at != ends {
            let lengths: [usize; LANES] =
                std::array::from_fn(|lane| STRIDE.min(ends[lane] - at[lane]));
            for (lane, length) in lengths.into_iter().enumerate() {
                bytes[lane][..length].copy_from_slice(&text[at[lane]..][..length]);
            }
            self.advance(states, &bytes, &mut visited);
            // What a lane visits past its end is of no account.
            for (lane, length) in lengths
                .into_iter()
                .enumerate()
                .filter(|&(_, length)| length > 0)
            {
                let visited = &mut visited[lane][..length];
                if visited[length - 1] == UNKNOWN {
                    let mut state = states[lane];
                    for (visit, &byte) in visited.iter_mut().zip(&bytes[lane]) {
                        state = self.learn(state, byte);
                        *visit = state;
                    }
                }
                self.gather(visited, at[lane], &mut lanes[lane]);
                (states[lane], at[lane]) = (visited[length - 1], at[lane] + length);
            }
            if self.states.len() > MOST_STATES {
                self.forget();
                states = at.map(|at| self.replay(&text[..at]));
            }
        }
    }

    #[inline(never)]
    fn advance(
        &self,
        mut states: [u16; LANES],
        bytes: &[[u8; STRIDE]; LANES],
        visited: &mut [[u16; STRIDE]; LANES],
    ) {
        for index in 0..STRIDE {
            for lane in 0..LANES {
                states[lane] = self.table[place(states[lane], bytes[lane][index])];
                visited[lane][index] = states[lane];
            }
        }
    }

    fn gather(&self, visited: &[u16], at: usize, matches: &mut Vec<Match>) {
        for (block, states) in visited.chunks(u32::BITS as usize).enumerate() {
            let mut matching = match <&[u16; 32]>::try_from(states) {
                // With its length known, this becomes a few vector instructions.
                Ok(whole) => matching(whole),
                Err(_) => matching(states),
            };
            while matching != 0 {
                let index = matching.trailing_zeros() as usize;
                matching &= matching - 1;
                let set = self.states[usize::from(states[index] & !MATCHES)].set;
                matches.push(Match {
                    end: (at + block * 32 + index) as u32,
                    set,
                });
            }
        }
    }

    fn learn(&mut self, state: u16, byte: u8) -> u16 {
        let known = self.table[place(state, byte)];
        if known != UNKNOWN {
            return known;
        }
        let dfa = self.dfa;
        let (mut attempts, mut phrases) = (Vec::new(), Vec::new());
        for &attempt in &self.states[usize::from(state & !MATCHES)].attempts {
            let next = match ends_line(byte) {
                true => dfa.next_eoi_state(&mut self.cache, attempt),
                false => dfa.next_state(&mut self.cache, attempt, byte),
            };
            let next = next.expect(NEVER_GIVES_UP);
            let count = if next.is_match() {
                dfa.match_len(&self.cache, next)
            } else {
                0
            };
            phrases.extend(
                (0..count)
                    .map(|index| Phrase(dfa.match_pattern(&self.cache, next, index).as_usize())),
            );
            if !next.is_dead() && !ends_line(byte) && !attempts.contains(&next) {
                attempts.push(next);
            }
        }
        attempts.push(self.attempt(Some(byte).filter(|&byte| !ends_line(byte))));
        let set = *self.set_numbers.entry(phrases).or_insert_with_key(|set| {
            self.sets.push(set.clone());
            self.sets.len() as u32 - 1
        });
        let entry = self.number(State { attempts, set });
        self.table[place(state, byte)] = entry;
        entry
    }

    /// A new attempt, which begins after this byte.
    fn attempt(&mut self, after: Option<u8>) -> LazyStateID {
        let config = start::Config::new()
            .anchored(Anchored::Yes)
            .look_behind(after);
        self.dfa
            .start_state(&mut self.cache, &config)
            .expect(NEVER_GIVES_UP)
    }

    fn number(&mut self, state: State) -> u16 {
        if let Some(&number) = self.numbers.get(&state) {
            return number;
        }
        let number = self.states.len() as u16 | if state.set > 0 { MATCHES } else { 0 };
        self.clear_row(number);
        self.states.push(state.clone());
        self.numbers.insert(state, number);
        number
    }

    fn clear_row(&mut self, state: u16) {
        self.table[place(state, 0)..=place(state, u8::MAX)].fill(UNKNOWN);
    }

    fn forget(&mut self) {
        self.dfa.reset_cache(&mut self.cache);
        self.states.clear();
        self.numbers.clear();
        let attempts = vec![self.attempt(None)];
        self.number(State { attempts, set: 0 });
    }

    /// The state at the end of `text`.
    fn replay(&mut self, text: &[u8]) -> u16 {
        let recent = &text[text.len().saturating_sub(LONGEST_PHRASE)..];
        recent
            .iter()
            .fold(LINE_START, |state, &byte| self.learn(state, byte))
    }
}

#[inline(always)]
fn place(state: u16, byte: u8) -> usize {
    usize::from(state) << 8 | usize::from(byte)
}

/// A bit for each of these states in which a phrase ends.
#[inline(always)]
fn matching(states: &[u16]) -> u32 {
    let bits = states
        .iter()
        .enumerate()
        .map(|(index, &state)| u32::from(state & MATCHES != 0) << index);
    bits.fold(0, |mask, bit| mask | bit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phrases::Vocabulary;

    #[test]
    fn no_match_is_lost_when_states_are_forgotten() {
        // This has a state for each of the 2^15 ways in which a text can end.
        let mut vocabulary = Vocabulary::default();
        vocabulary.add("a[ab]{14}c");
        let mut automaton = Automaton::new(Box::leak(Box::new(vocabulary.compile())));
        let line = |number: u32| {
            format!("{number:015b}c\n")
                .replace('0', "a")
                .replace('1', "b")
        };
        let text: String = (0..1 << 15).map(line).collect();
        let mut lanes = Default::default();
        automaton.search(text.as_bytes(), &mut lanes);
        let ends = lanes.iter().flatten().map(|found| found.end);
        assert!(ends.eq((0..1 << 14).map(|line| line * 17 + 16)));
    }
}
