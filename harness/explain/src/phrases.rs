//! Finds all phrases in a line at once, with one table look-up for each byte.
//!
//! A phrase is a regular expression over bytes. Case is ignored, and `~` stands for a space, an
//! underscore, a hyphen or nothing. Phrases have no open gaps such as `.*`, which would multiply
//! the automaton's states: a signature asks for two phrases instead.

use regex_automata::MatchKind;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};

/// The most memory that the automaton's states may take.
const CACHE_BYTES: usize = 24 << 20;

const NEVER_GIVES_UP: &str = "the automaton has no quit bytes and no limit on clearing its cache";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phrase(pub usize);

#[derive(Default)]
pub struct Vocabulary(Vec<String>);

impl Vocabulary {
    pub fn add(&mut self, pattern: &str) -> Phrase {
        let pattern = pattern.replace('~', "[ _-]?");
        let known = self.0.iter().position(|known| *known == pattern);
        Phrase(known.unwrap_or_else(|| {
            self.0.push(pattern);
            self.0.len() - 1
        }))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn compile(&self) -> DFA {
        DFA::builder()
            .configure(
                DFA::config()
                    .match_kind(MatchKind::All)
                    .cache_capacity(CACHE_BYTES),
            )
            .syntax(
                syntax::Config::new()
                    .case_insensitive(true)
                    .unicode(false)
                    .utf8(false),
            )
            .thompson(thompson::Config::new().utf8(false))
            .build_many(&self.0)
            .expect("the phrases are tested")
    }
}

pub struct Finder {
    automaton: &'static DFA,
    cache: Cache,
    /// For each phrase, where it first ended in the line; 0 if it is not there.
    ends: Vec<usize>,
    found: Vec<Phrase>,
}

impl Finder {
    pub fn new(automaton: &'static DFA) -> Self {
        Self {
            automaton,
            cache: automaton.create_cache(),
            ends: vec![0; automaton.pattern_len()],
            found: Vec::new(),
        }
    }

    /// Searches the first line of `text`, and returns its length.
    #[inline]
    pub fn search(&mut self, text: &[u8]) -> usize {
        for phrase in self.found.drain(..) {
            self.ends[phrase.0] = 0;
        }
        let automaton = self.automaton;
        let start = automaton.start_state(&mut self.cache, &start::Config::new());
        let mut state = start.expect(NEVER_GIVES_UP);
        let mut length = 0;
        for &byte in text.iter().take_while(|&&byte| !ends_line(byte)) {
            state = automaton
                .next_state(&mut self.cache, state, byte)
                .expect(NEVER_GIVES_UP);
            // A match shows one byte after its end.
            if state.is_match() {
                self.record(state, length);
            }
            length += 1;
        }
        state = automaton
            .next_eoi_state(&mut self.cache, state)
            .expect(NEVER_GIVES_UP);
        if state.is_match() {
            self.record(state, length);
        }
        length
    }

    fn record(&mut self, state: LazyStateID, end: usize) {
        for index in 0..self.automaton.match_len(&self.cache, state) {
            let phrase = self
                .automaton
                .match_pattern(&self.cache, state, index)
                .as_usize();
            if self.ends[phrase] == 0 {
                self.ends[phrase] = end;
                self.found.push(Phrase(phrase));
            }
        }
    }

    pub fn found(&self) -> &[Phrase] {
        &self.found
    }

    pub fn end(&self, phrase: Phrase) -> Option<usize> {
        Some(self.ends[phrase.0]).filter(|&end| end > 0)
    }

    pub fn has(&self, phrase: Phrase) -> bool {
        self.ends[phrase.0] > 0
    }
}

/// A progress bar ends its lines with a carriage return alone.
pub fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
