//! Works out what each line says, from the phrases in it.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::hybrid::dfa::DFA;

use crate::automaton::{Automaton, LANES, Match};
use crate::codes::{self, Code, Family};
use crate::lines;
use crate::notes::{Line, Notes, Tones};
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
    /// For each phrase, whether one of `numbers` begins with it.
    ends_in_number: Vec<bool>,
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
    let mut ends_in_number = vec![false; vocabulary.len()];
    for (_, rule) in &numbers {
        ends_in_number[rule.all[0].0] = true;
    }
    Grammar {
        automaton: vocabulary.compile(),
        rules,
        begun_by,
        tones,
        numbers,
        ends_in_number,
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
    /// For each of the automaton's sets of phrases, what it says alone.
    senses: Vec<Option<Sense>>,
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
            senses: Vec::new(),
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
            while let Some(&first) = matches.first() {
                let Range { start, end } = lines::around(chunk, first.end as usize);
                self.ended_lines += lines::count(&chunk[counted..start]);
                counted = start;
                let in_line = |found: &&Match| found.end as usize <= end;
                let count = 1 + matches[1..].iter().take_while(in_line).count();
                let mut line = self.interpret(&chunk[start..end], start, &matches[..count]);
                // A flood is mostly one line over and over, which need be read only once.
                let whole = &chunk[start..end + 1 + usize::from(chunk[end..].starts_with(b"\r\n"))];
                loop {
                    line.number = self.ended_lines + 1;
                    notes.take(&line);
                    matches = &matches[count..];
                    self.ended_lines += u64::from(whole.ends_with(b"\n"));
                    counted += whole.len();
                    let may_repeat =
                        matches.len() >= count && count > 1 && matches[0].set == first.set;
                    if !may_repeat || !chunk[counted..].starts_with(whole) {
                        break;
                    }
                }
            }
        }
        self.ended_lines += lines::count(&chunk[counted..]);
        self.lanes = lanes;
        self.within_line = chunk.last().map_or(self.within_line, |&last| last != b'\n');
        notes.lines = self.lines();
    }

    /// `text` begins at `start` in the chunk that `matches` are of.
    #[inline(always)]
    fn interpret<'a>(&mut self, text: &'a [u8], start: usize, matches: &[Match]) -> Line<'a> {
        let &[only] = matches else {
            return self
                .sense(start, matches)
                .of(text, |phrase| self.found.end(phrase));
        };
        // The shorter the lines, the more there are, and the likelier each has but one match.
        let set = only.set as usize;
        let sense = match self.senses.get(set) {
            Some(&Some(sense)) => sense,
            _ => {
                let sense = self.sense(start, matches);
                self.senses.resize(self.senses.len().max(set + 1), None);
                *self.senses[set].insert(sense)
            }
        };
        sense.of(text, |_| only.end as usize - start)
    }

    fn sense(&mut self, start: usize, matches: &[Match]) -> Sense {
        self.found.clear();
        for &found in matches {
            for &phrase in self.automaton.phrases(found) {
                self.found.add(phrase, found.end as usize - start);
            }
        }
        let grammar = self.grammar;
        let (mut sense, mut has_number) = (Sense::default(), false);
        for &phrase in self.found.phrases() {
            if let Some(tone) = grammar.tones[phrase.0] {
                sense.tones.add(tone);
            }
            has_number |= grammar.ends_in_number[phrase.0];
            let best = sense.signature.map_or(usize::MAX, |(rule, _)| rule);
            let mut earlier = grammar.begun_by[phrase.0]
                .iter()
                .take_while(|&&rule| rule < best);
            if let Some(&fitting) = earlier.find(|&&rule| self.fits(&grammar.rules[rule])) {
                sense.signature = Some((fitting, phrase));
            }
        }
        if has_number {
            let spelling = grammar.numbers.iter().find(|(_, rule)| self.fits(rule));
            sense.number = spelling.map(|(family, rule)| (*family, rule.all[0]));
        }
        sense
    }

    fn fits(&self, rule: &Rule) -> bool {
        let has = |&phrase: &Phrase| self.found.has(phrase);
        rule.all.iter().all(has) && !rule.unless.iter().any(has)
    }
}

/// What a line's phrases say, wherever in it they stand.
#[derive(Clone, Copy, Default)]
struct Sense {
    tones: Tones,
    /// Each of these comes with the phrase that shows it.
    signature: Option<(usize, Phrase)>,
    number: Option<(Family, Phrase)>,
}

impl Sense {
    #[inline(always)]
    fn of(self, text: &[u8], end_of: impl Fn(Phrase) -> usize) -> Line<'_> {
        let mut line = Line::new(text, self.tones);
        if let Some((signature, phrase)) = self.signature {
            (line.signature, line.focus) = (Some(signature), end_of(phrase));
        }
        if let Some((family, phrase)) = self.number {
            line.code = Code::before(family, &text[..end_of(phrase)]);
        }
        // Words are the better witness: a number means other things in other releases.
        if let Some(code) = line.code
            && let Ok(found) = BY_CODE.binary_search_by_key(&code, |&(code, _)| code)
            && let (_, numbered) = BY_CODE[found]
            && line.signature.map(|worded| SIGNATURES[worded].weight)
                < Some(SIGNATURES[numbered].weight.min(Weight::Error))
        {
            line.signature = Some(numbered);
        }
        line
    }
}
