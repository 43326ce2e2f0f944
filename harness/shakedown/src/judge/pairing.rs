//! Gives each of some items a partner of its own, by augmenting paths.

/// How many pairs are tried beyond one for each item, since a try compares whole files.
const EXTRA_TRIES: usize = 2048;

#[derive(Debug, PartialEq)]
pub struct Unpaired {
    pub at: usize,
    /// A partner that is left over and does not fit it. `None` also if the search was given up.
    pub spare: Option<usize>,
}

/// It is quickest if items and partners come in the same order.
pub fn pair_up(
    items: usize,
    partners: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> Result<(), Unpaired> {
    let mut search = Search {
        fits,
        holders: vec![None; partners],
        asked_for: vec![None; partners],
        tries: items + EXTRA_TRIES,
    };
    match (0..items).find(|&item| !search.place(item, item)) {
        None => Ok(()),
        Some(at) => {
            let spare = search.holders.iter().position(Option::is_none);
            let spare = spare.filter(|_| search.tries > 0);
            Err(Unpaired { at, spare })
        }
    }
}

struct Search<F> {
    fits: F,
    /// By partner: the item that has it, and the last newcomer for which that was asked to move.
    holders: Vec<Option<usize>>,
    asked_for: Vec<Option<usize>>,
    tries: usize,
}

impl<F: Fn(usize, usize) -> bool> Search<F> {
    fn place(&mut self, item: usize, newcomer: usize) -> bool {
        let count = self.holders.len();
        let found = (0..count)
            .map(|step| (item + step) % count)
            .find(|&partner| self.holders[partner].is_none() && self.tried(item, partner))
            .or_else(|| (0..count).find(|&partner| self.frees(partner, item, newcomer)));
        found
            .map(|partner| self.holders[partner] = Some(item))
            .is_some()
    }

    /// Moves the holder of a partner that `item` could use.
    fn frees(&mut self, partner: usize, item: usize, newcomer: usize) -> bool {
        let Some(holder) = self.holders[partner] else {
            return false;
        };
        if self.asked_for[partner] == Some(newcomer) || !self.tried(item, partner) {
            return false;
        }
        self.asked_for[partner] = Some(newcomer);
        self.place(holder, newcomer)
    }

    fn tried(&mut self, item: usize, partner: usize) -> bool {
        self.tries = self.tries.saturating_sub(1);
        self.tries > 0 && (self.fits)(item, partner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_succeeds_just_when_some_order_of_the_partners_fits() {
        let orders = [
            [0, 1, 2],
            [0, 2, 1],
            [1, 0, 2],
            [1, 2, 0],
            [2, 0, 1],
            [2, 1, 0],
        ];
        for table in 0..1 << 9 {
            let fits = |item: usize, partner: usize| table >> (3 * item + partner) & 1 == 1;
            let is_possible = orders
                .iter()
                .any(|order| (0..3).all(|item| fits(item, order[item])));
            assert_eq!(pair_up(3, 3, fits).is_ok(), is_possible, "{table:09b}");
        }
    }

    #[test]
    fn a_long_search_is_given_up_and_blames_no_partner() {
        assert_eq!(
            pair_up(10_000, 10_000, |item, partner| item == partner),
            Ok(())
        );
        let all_but_the_last = |_, partner| partner < 9_999;
        let given_up = Unpaired {
            at: 9_999,
            spare: None,
        };
        assert_eq!(pair_up(10_000, 10_000, all_but_the_last), Err(given_up));
    }
}
