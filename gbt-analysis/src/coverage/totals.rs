//! Covered and total items, by criterion.

use gbt_model::Criterion;
use serde::{Serialize, Serializer};
use std::iter::Sum;
use std::ops::{Index, IndexMut};

/// How many items of one criterion there are, and how many are covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Ratio {
    pub covered: u64,
    pub total: u64,
}

impl Ratio {
    /// Counts one more item.
    pub fn count(&mut self, covered: bool) {
        self.covered += u64::from(covered);
        self.total += 1;
    }

    /// The items that are not covered.
    pub fn missed(self) -> u64 {
        self.total - self.covered
    }

    /// The covered share, unless there are no items.
    pub fn fraction(self) -> Option<f64> {
        (self.total > 0).then(|| self.covered as f64 / self.total as f64)
    }
}

impl FromIterator<bool> for Ratio {
    fn from_iter<I: IntoIterator<Item = bool>>(items: I) -> Self {
        let mut ratio = Self::default();
        items.into_iter().for_each(|covered| ratio.count(covered));
        ratio
    }
}

/// A [`Ratio`] for each criterion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals([Ratio; Criterion::ALL.len()]);

impl Totals {
    /// Each criterion with its ratio.
    pub fn iter(&self) -> impl Iterator<Item = (Criterion, Ratio)> {
        Criterion::ALL.into_iter().zip(self.0)
    }
}

impl Index<Criterion> for Totals {
    type Output = Ratio;

    fn index(&self, criterion: Criterion) -> &Ratio {
        &self.0[criterion as usize]
    }
}

impl IndexMut<Criterion> for Totals {
    fn index_mut(&mut self, criterion: Criterion) -> &mut Ratio {
        &mut self.0[criterion as usize]
    }
}

impl<'a> Sum<&'a Totals> for Totals {
    fn sum<I: Iterator<Item = &'a Totals>>(parts: I) -> Self {
        let mut sum = Self::default();
        for (criterion, ratio) in parts.flat_map(Totals::iter) {
            sum[criterion].covered += ratio.covered;
            sum[criterion].total += ratio.total;
        }
        sum
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
