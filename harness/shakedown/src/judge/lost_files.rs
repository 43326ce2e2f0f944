//! With no `result` key: the files that two controls agree on must also be in the run.

use super::compare::Difference;
use super::record::{Files, Left};

pub fn lost_file(control: &Files, again: &Files, left: &Files) -> Difference {
    if let Some(how) = lost_among_the_listed(control, again, left) {
        Difference::Found(how)
    } else if control == left || [control, again, left].map(Files::are_all_listed) == [true; 3] {
        Difference::None
    } else if control.count == again.count && left.count < control.count {
        Difference::Found(format!(
            "it left {} files, and the control {}",
            left.count, control.count
        ))
    } else {
        Difference::Unknown(
            "there are too many files to compare: say what matters with `result`".into(),
        )
    }
}

fn lost_among_the_listed(control: &Files, again: &Files, left: &Files) -> Option<String> {
    let last_listed = left.listed.last_key_value().map(|(path, _)| path);
    control.listed.iter().find_map(|(path, wanted)| {
        let again = again.listed.get(path)?;
        let name = path.display();
        match left.listed.get(path) {
            None if !left.are_all_listed() && Some(path) > last_listed => None,
            None => Some(format!("the file {name} is missing")),
            Some(left) if left.size < least_size(wanted, again) => Some(format!(
                "the file {name} has {} bytes, and the control's has {}",
                left.size, wanted.size
            )),
            // A longer file may be a log with a warning in it.
            Some(left) if wanted == again && left.size == wanted.size && left != wanted => {
                Some(format!("the file {name} differs from the control's"))
            }
            Some(_) => None,
        }
    })
}

/// A file that holds a date or a timing may be a little shorter than in either control.
fn least_size(control: &Left, again: &Left) -> u64 {
    if control == again {
        return control.size;
    }
    let smaller = control.size.min(again.size);
    let slack = match control.size.abs_diff(again.size) {
        0 => (smaller / 4).min(16),
        spread => (smaller / 4).min(64).max(smaller / 100).max(4 * spread),
    };
    smaller.saturating_sub(slack).max(smaller.min(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_varies_excuses_only_a_little() {
        let files = |size, digest| Files {
            listed: [(
                "out".into(),
                Left {
                    size,
                    digest: Some(digest),
                },
            )]
            .into(),
            count: 1,
            digest,
        };
        for (controls, size, is_lost) in [
            ([(400_000, 1), (400_001, 2)], 4096, true),
            ([(400_000, 1), (400_001, 2)], 390_000, true),
            ([(400_000, 1), (400_001, 2)], 399_990, false),
            ([(400_000, 1), (400_000, 2)], 399_998, false),
            ([(400_000, 1), (400_000, 2)], 399_900, true),
            ([(400_000, 1), (400_000, 1)], 399_999, true),
            ([(100, 1), (900, 2)], 50, false),
            ([(100, 1), (900, 2)], 0, true),
        ] {
            let [control, again] = controls.map(|(size, digest)| files(size, digest));
            let difference = lost_file(&control, &again, &files(size, 3));
            assert_eq!(
                difference != Difference::None,
                is_lost,
                "{controls:?} {size}"
            );
        }
    }
}
