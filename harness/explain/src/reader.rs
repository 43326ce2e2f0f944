//! Works out what each line says, from the phrases in it.

use std::sync::LazyLock;

use memchr::{memchr_iter, memchr2, memrchr2};
use regex_automata::hybrid::dfa::DFA;

use crate::automaton::{Automaton, LANES, Match};
use crate::codes::{self, Code, Family};
use crate::notes::{Line, Notes};
use crate::phrases::{Found, Phrase, Vocabulary};
use crate::signatures::{SIGNATURES, Tone, Weight, tones};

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
    automaton: Automaton,
    lanes: [Vec<Match>; LANES],
    found: Found,
    ended_lines: u64,
    within_line: bool,
}

impl Reader {
    pub fn new() -> Self {
        Self {
            grammar: &GRAMMAR,
            automaton: Automaton::new(&GRAMMAR.automaton),
            lanes: Default::default(),
            found: Found::new(GRAMMAR.tones.len()),
            ended_lines: 0,
            within_line: false,
        }
    }

    pub fn lines(&self) -> u64 {
        self.ended_lines + u64::from(self.within_line)
    }

    /// `chunk` ends with a line end.
    pub fn read(&mut self, chunk: &[u8], notes: &mut Notes) {
        let mut lanes = std::mem::take(&mut self.lanes);
        self.automaton.search(chunk, &mut lanes);
        let mut counted = 0;
        for mut matches in lanes.iter().map(Vec::as_slice) {
            while let Some(first) = matches.first().map(|first| first.end as usize) {
                let start = memrchr2(b'\n', b'\r', &chunk[counted..first])
                    .map_or(counted, |end| counted + end + 1);
                let end =
                    memchr2(b'\n', b'\r', &chunk[first..]).map_or(chunk.len(), |end| first + end);
                self.count(&chunk[counted..start]);
                counted = start;
                let count = matches
                    .iter()
                    .take_while(|found| found.end as usize <= end)
                    .count();
                self.found.clear();
                for &found in &matches[..count] {
                    for &phrase in self.automaton.phrases(found) {
                        self.found.add(phrase, found.end as usize - start);
                    }
                }
                let mut line = self.interpret(&chunk[start..end]);
                // A flood is mostly one line over and over, which need be read only once.
                let whole = &chunk[start..end + 1 + usize::from(chunk[end..].starts_with(b"\r\n"))];
                loop {
                    line.number = self.ended_lines + 1;
                    notes.take(&line);
                    matches = &matches[count..];
                    self.ended_lines += u64::from(whole.ends_with(b"\n"));
                    counted += whole.len();
                    if matches.len() < count || !chunk[counted..].starts_with(whole) {
                        break;
                    }
                }
            }
        }
        self.count(&chunk[counted..]);
        self.lanes = lanes;
        self.within_line = chunk.last().map_or(self.within_line, |&last| last != b'\n');
        notes.lines = self.lines();
    }

    fn count(&mut self, text: &[u8]) {
        self.ended_lines += match text {
            [] => 0,
            _ => memchr_iter(b'\n', text).count() as u64,
        };
    }

    fn interpret<'a>(&self, text: &'a [u8]) -> Line<'a> {
        let (grammar, found) = (self.grammar, &self.found);
        let mut line = Line::new(text);
        let mut signature = usize::MAX;
        for &phrase in found.phrases() {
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
                line.focus = found.end(phrase);
            }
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
        line.signature = (signature != usize::MAX).then_some(signature);
        line
    }

    fn fits(&self, rule: &Rule) -> bool {
        let has = |&phrase: &Phrase| self.found.has(phrase);
        rule.all.iter().all(has) && !rule.unless.iter().any(has)
    }

    fn code(&self, text: &[u8]) -> Option<Code> {
        let (family, rule) = self
            .grammar
            .numbers
            .iter()
            .find(|(_, rule)| self.fits(rule))?;
        Code::before(*family, &text[..self.found.end(rule.all[0])])
    }
}
