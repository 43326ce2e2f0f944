//! Reads several runs' texts side by side, and pairs their lines by shape.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::rc::Rc;

use shakedown_evidence::Content;

use super::tokens::Vocabulary;

/// In bytes: what may wait for its partners, or be sorted.
pub const ROOM: usize = 8 << 20;

#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub shape: u64,
    pub text: String,
    /// The last line of words alone before it, which may head its columns.
    pub heading: Rc<str>,
}

/// Which lines of a text are compared, and in which order.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    Sorted,
    /// The last line of each shape, since a restart does not go through the earlier steps again.
    Finals,
    LastLine,
}

type Lines<'a> = Box<dyn Iterator<Item = io::Result<Line>> + 'a>;

fn read<'a>(
    content: &Content,
    words: &'a Vocabulary,
    extent: Extent,
    ignored: &'a HashSet<&str>,
) -> io::Result<Lines<'a>> {
    let mut heading = Rc::<str>::from("");
    let lines = content.lines().filter(|line| {
        !line
            .as_ref()
            .is_ok_and(|it| it.is_empty() || ignored.contains(it.trim()))
    });
    let lines = lines.enumerate().map(move |(number, text)| {
        // A progress bar redraws itself as often as the machine's speed allows.
        let text = text?.rsplit('\r').next().unwrap_or_default().to_owned();
        let text = crate::speech::without_colours(&text).into_owned();
        if text.contains(char::is_alphabetic) && !text.contains(|c: char| c.is_ascii_digit()) {
            heading = Rc::from(&*text);
        }
        Ok(Line {
            number,
            shape: words.shape(&text),
            text,
            heading: heading.clone(),
        })
    });
    let mut kept = HashMap::new();
    let key = |line: &Line| match extent {
        Extent::Finals => line.shape,
        Extent::LastLine => 0,
        Extent::Whole | Extent::Sorted => line.number as u64,
    };
    if extent == Extent::Whole {
        return Ok(Box::new(lines));
    }
    for line in lines {
        let line: Line = line?;
        kept.insert(key(&line), line);
    }
    let mut kept: Vec<_> = kept.into_values().collect();
    kept.sort_by_cached_key(|line| Vec::from_iter(line.text.split_whitespace()).join(" "));
    Ok(Box::new(kept.into_iter().map(Ok)))
}

/// Shows `visit` the Nth line of each shape from all the texts, with `None` for a text that has
/// fewer. Returns `false` if the texts are too unlike to pair within [`ROOM`].
pub fn pair(
    texts: &[&Content],
    words: &Vocabulary,
    extent: Extent,
    ignored: &HashSet<&str>,
    mut visit: impl FnMut(&[Option<Line>]),
) -> io::Result<bool> {
    let readers = texts.iter().map(|text| read(text, words, extent, ignored));
    let mut readers = readers.collect::<io::Result<Vec<_>>>()?;
    let mut waiting = HashMap::<u64, Vec<VecDeque<Line>>>::new();
    let weight = |line: &Line| line.text.len() + size_of::<Line>();
    let next_row =
        |queues: &mut [VecDeque<Line>]| Vec::from_iter(queues.iter_mut().map(VecDeque::pop_front));
    let (mut held, mut is_open) = (0, true);
    while std::mem::take(&mut is_open) {
        for (index, reader) in readers.iter_mut().enumerate() {
            let Some(line) = reader.next().transpose()? else {
                continue;
            };
            let shape = line.shape;
            (held, is_open) = (held + weight(&line), true);
            let queues = waiting
                .entry(shape)
                .or_insert_with(|| vec![VecDeque::new(); texts.len()]);
            queues[index].push_back(line);
            if queues.iter().all(|queue| !queue.is_empty()) {
                let row = next_row(queues);
                held -= row.iter().flatten().map(weight).sum::<usize>();
                visit(&row);
                if queues.iter().all(VecDeque::is_empty) {
                    waiting.remove(&shape);
                }
            }
        }
        if held > 2 * ROOM {
            return Ok(false);
        }
    }
    for mut queues in waiting.into_values() {
        while queues.iter().any(|queue| !queue.is_empty()) {
            visit(&next_row(&mut queues));
        }
    }
    Ok(true)
}
