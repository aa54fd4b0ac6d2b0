//! What the measures of many mutants say together.

use super::{Measures, PathMeasures, Propagation, spearman};
use gbt_model::mutation::Mutant;

/// The squeeziness, in bits, up to which a place counts as safe: the middle one of the paper's three bounds.
pub const SAFE_BITS: f64 = 0.01;

/// One of the paper's five metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`description` says what each measures")]
pub enum Metric {
    Exp1,
    Exp2,
    Exp3,
    Exp4,
    Exp5,
}

impl Metric {
    /// All five, in the paper's order.
    pub const ALL: [Self; 5] = [Self::Exp1, Self::Exp2, Self::Exp3, Self::Exp4, Self::Exp5];

    /// The paper's name for it.
    pub fn name(self) -> &'static str {
        ["EXP1", "EXP2", "EXP3", "EXP4", "EXP5"][self as usize]
    }

    /// What it measures, in a few words.
    pub fn description(self) -> &'static str {
        match self {
            Self::Exp1 => "squeeziness after the point",
            Self::Exp2 => "squeeziness before and after the point",
            Self::Exp3 => "squeeziness after the point, by path",
            Self::Exp4 => "squeeziness before and after the point, by path",
            Self::Exp5 => "squeeziness of the lower path, on the mutant's states",
        }
    }

    fn of(self, measures: &Measures) -> f64 {
        match self {
            Self::Exp1 | Self::Exp3 => measures.squeeziness,
            Self::Exp2 | Self::Exp4 => measures.with_upper,
            Self::Exp5 => measures.lower_path,
        }
    }
}

/// The mutants whose propagation was measured, in source order.
#[derive(Clone, Debug, Default)]
pub struct Study<'a>(pub Vec<(&'a Mutant, &'a Propagation)>);

/// The mutants whose squeeziness is within a bound: one row of the test of the paper's sixth hypothesis.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct BoundRow {
    /// In bits.
    pub bound: f64,
    pub mutants: usize,
    pub max_squeeziness: f64,
    pub max_p_fep: f64,
}

/// A mutated place, with the mutant of it that hides best.
#[derive(Clone, Debug)]
pub struct HidingPlace<'a> {
    /// How many of its mutants were measured.
    pub mutants: usize,
    /// The share of all their inputs on which an error failed to propagate.
    pub p_fep: f64,
    /// The largest squeeziness of any of them.
    pub squeeziness: f64,
    /// The one with the largest p(FEP).
    pub mutant: &'a Mutant,
    /// That one's figures.
    pub propagation: &'a Propagation,
}

impl HidingPlace<'_> {
    /// Whether the code after it loses next to nothing of the states seen, so that any path through it will do.
    pub fn is_safe(&self) -> bool {
        self.squeeziness <= SAFE_BITS
    }

    /// The least squeezy path through it.
    pub fn best_path(&self) -> Option<&PathMeasures> {
        self.propagation.paths.first()
    }
}

impl<'a> Study<'a> {
    /// The counts of the four classes over all mutants. The other fields are 0.
    pub fn totals(&self) -> Measures {
        totals(&self.0)
    }

    /// `metric` and p(FEP), for each mutant or for each of its paths.
    pub fn pairs(&self, metric: Metric) -> Vec<(f64, f64)> {
        let pair = |measures: &Measures| (metric.of(measures), measures.p_fep);
        let all = self.0.iter().map(|(_, propagation)| propagation);
        match metric {
            Metric::Exp1 | Metric::Exp2 => all.map(|propagation| pair(&propagation.measures)).collect(),
            _ => all.flat_map(|propagation| &propagation.paths).map(|path| pair(&path.measures)).collect(),
        }
    }

    /// Spearman's correlation of `metric` with p(FEP).
    pub fn correlation(&self, metric: Metric) -> Option<f64> {
        spearman(&self.pairs(metric))
    }

    /// The rows for the paper's three bounds.
    pub fn bounds(&self) -> [BoundRow; 3] {
        let pairs = self.pairs(Metric::Exp1);
        [0.1, 0.01, 0.001].map(|bound| {
            let within = || pairs.iter().filter(|pair| pair.0 <= bound);
            let (max_squeeziness, max_p_fep) =
                within().fold((0.0, 0.0), |(a, b), pair| (pair.0.max(a), pair.1.max(b)));
            BoundRow { bound, mutants: within().count(), max_squeeziness, max_p_fep }
        })
    }

    /// The mutated places, those where faults hide best first.
    pub fn places(&self) -> Vec<HidingPlace<'a>> {
        let places = self.0.chunk_by(|a, b| (&a.0.file, a.0.span) == (&b.0.file, b.0.span)).map(|mutants| {
            let harder = |a: (_, &'a Propagation), b: &(_, &'a Propagation)| {
                if b.1.measures.p_fep > a.1.measures.p_fep { *b } else { a }
            };
            let (mutant, propagation) = mutants.iter().fold(mutants[0], harder);
            let totals = totals(mutants);
            let bits = mutants.iter().map(|(_, propagation)| propagation.measures.squeeziness);
            HidingPlace {
                mutants: mutants.len(),
                p_fep: totals.fep as f64 / totals.inputs.max(1) as f64,
                squeeziness: bits.fold(0.0, f64::max),
                mutant,
                propagation,
            }
        });
        let mut places: Vec<_> = places.collect();
        places.sort_by(|a, b| b.p_fep.total_cmp(&a.p_fep).then(b.squeeziness.total_cmp(&a.squeeziness)));
        places
    }
}

fn totals(mutants: &[(&Mutant, &Propagation)]) -> Measures {
    let mut sum = Measures::default();
    for (_, Propagation { measures, .. }) in mutants {
        sum.ep += measures.ep;
        sum.fep += measures.fep;
        sum.cc1 += measures.cc1;
        sum.cc2 += measures.cc2;
    }
    Measures { inputs: sum.ep + sum.fep + sum.cc1 + sum.cc2, ..sum }
}
