//! The phrases that lines are searched for.
//!
//! A phrase is a regular expression over bytes. Case is ignored, and `~` stands for a space, an
//! underscore, a hyphen or nothing. Phrases have no open gaps such as `.*`, which would multiply
//! the automaton's states: a signature asks for two phrases instead.

use regex_automata::MatchKind;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// Its cache is never cleared unasked: its user keeps states, and bounds their number.
    pub fn compile(&self) -> DFA {
        DFA::builder()
            .configure(
                DFA::config()
                    .match_kind(MatchKind::All)
                    .cache_capacity(usize::MAX),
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

/// The phrases of one line.
pub struct Found {
    /// For each phrase, where it first ended; 0 if it is not there.
    ends: Vec<usize>,
    phrases: Vec<Phrase>,
}

impl Found {
    pub fn new(phrases: usize) -> Self {
        Self {
            ends: vec![0; phrases],
            phrases: Vec::new(),
        }
    }

    pub fn add(&mut self, phrase: Phrase, end: usize) {
        if !self.has(phrase) {
            self.ends[phrase.0] = end;
            self.phrases.push(phrase);
        }
    }

    pub fn clear(&mut self) {
        for phrase in self.phrases.drain(..) {
            self.ends[phrase.0] = 0;
        }
    }

    pub fn phrases(&self) -> &[Phrase] {
        &self.phrases
    }

    pub fn end(&self, phrase: Phrase) -> usize {
        self.ends[phrase.0]
    }

    pub fn has(&self, phrase: Phrase) -> bool {
        self.ends[phrase.0] > 0
    }
}

/// A progress bar ends its lines with a carriage return alone.
pub fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
