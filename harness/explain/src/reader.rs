//! Works out what each line says, from the phrases in it.

use std::sync::LazyLock;

use regex_automata::hybrid::dfa::DFA;

use crate::codes::{self, Code, Family};
use crate::notes::{Line, Notes};
use crate::phrases::{Finder, Phrase, Vocabulary, ends_line};
use crate::signatures::{SIGNATURES, Tone, Weight, tones};

/// No shorter line says anything.
const SHORTEST_LINE: usize = 4;

/// The tables, with their phrases numbered.
struct Grammar {
    automaton: DFA,
    rules: Vec<Rule>,
    /// For each phrase, the rules that begin with it, in the tables' order.
    begun_by: Vec<Vec<usize>>,
    /// For each phrase, the tone that it gives a line.
    tones: Vec<Option<Tone>>,
    numbers: Vec<(Family, Rule)>,
}

struct Rule {
    all: Vec<Phrase>,
    unless: Vec<Phrase>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let mut vocabulary = Vocabulary::default();
    let mut rule = |all: &[&str], unless: &[&str]| Rule {
        all: all.iter().map(|text| vocabulary.add(text)).collect(),
        unless: unless.iter().map(|text| vocabulary.add(text)).collect(),
    };
    let numbers: Vec<_> = codes::SPELLINGS
        .iter()
        .map(|spelling| (spelling.family, rule(spelling.all, spelling.unless)))
        .collect();
    let rules: Vec<_> = SIGNATURES
        .iter()
        .map(|known| rule(known.all, known.unless))
        .collect();
    let toned = tones::PHRASES.map(|(tone, text)| (tone, vocabulary.add(text)));

    let mut tones = vec![None; vocabulary.len()];
    toned
        .iter()
        .for_each(|&(tone, phrase)| tones[phrase.0] = Some(tone));
    let mut begun_by = vec![Vec::new(); vocabulary.len()];
    for (index, rule) in rules.iter().enumerate() {
        if let Some(first) = rule.all.first() {
            begun_by[first.0].push(index);
        }
    }
    Grammar {
        automaton: vocabulary.compile(),
        rules,
        begun_by,
        tones,
        numbers,
    }
});

/// The signatures that go by a number.
static BY_CODE: LazyLock<Vec<(Code, usize)>> = LazyLock::new(|| {
    let signatures = SIGNATURES.iter().enumerate();
    let mut all: Vec<_> = signatures
        .flat_map(|(index, signature)| signature.codes().map(move |code| (code, index)))
        .collect();
    all.sort_unstable();
    all
});

pub struct Reader {
    grammar: &'static Grammar,
    finder: Finder,
    ended_lines: u64,
    within_line: bool,
}

impl Reader {
    pub fn new() -> Self {
        Self {
            grammar: &GRAMMAR,
            finder: Finder::new(&GRAMMAR.automaton),
            ended_lines: 0,
            within_line: false,
        }
    }

    pub fn lines(&self) -> u64 {
        self.ended_lines + u64::from(self.within_line)
    }

    pub fn read(&mut self, chunk: &[u8], notes: &mut Notes) {
        let (mut start, mut at) = (0, 0);
        while let Some(&byte) = chunk.get(at) {
            if ends_line(byte) {
                self.ended_lines += u64::from(byte == b'\n');
                at += 1;
                start = at;
            } else if at - start + 1 < SHORTEST_LINE {
                at += 1;
            } else {
                at = start + self.finder.search(&chunk[start..]);
                if !self.finder.found().is_empty() {
                    self.interpret(&chunk[start..at], notes);
                }
            }
        }
        self.within_line = chunk.last().map_or(self.within_line, |&last| last != b'\n');
        notes.lines = self.lines();
    }

    fn interpret(&self, text: &[u8], notes: &mut Notes) {
        let (grammar, finder) = (self.grammar, &self.finder);
        let mut line = Line::new(self.ended_lines + 1, text);
        let mut signature = usize::MAX;
        for &phrase in finder.found() {
            if let Some(tone) = grammar.tones[phrase.0] {
                line.add(tone);
            }
            let earlier = grammar.begun_by[phrase.0]
                .iter()
                .take_while(|&&rule| rule < signature);
            if let Some(fitting) = earlier
                .copied()
                .find(|&rule| self.fits(&grammar.rules[rule]))
            {
                signature = fitting;
                line.focus = finder.end(phrase).unwrap_or_default();
            }
        }
        if line.is(Tone::Echo) {
            return;
        }
        if let Some(code) = self.code(text) {
            line.code = Some(code);
            // Words are the better witness: a number means other things in other releases.
            let worded = SIGNATURES.get(signature).map(|signature| signature.weight);
            if let Ok(found) = BY_CODE.binary_search_by_key(&code, |&(code, _)| code)
                && worded < Some(SIGNATURES[BY_CODE[found].1].weight.min(Weight::Error))
            {
                signature = BY_CODE[found].1;
            }
        }
        notes.take(&line, (signature != usize::MAX).then_some(signature));
    }

    fn fits(&self, rule: &Rule) -> bool {
        let has = |&phrase: &Phrase| self.finder.has(phrase);
        rule.all.iter().all(has) && !rule.unless.iter().any(has)
    }

    fn code(&self, text: &[u8]) -> Option<Code> {
        let (family, rule) = self
            .grammar
            .numbers
            .iter()
            .find(|(_, rule)| self.fits(rule))?;
        Code::before(*family, &text[..self.finder.end(rule.all[0])?])
    }
}
