//! Spearman's rank correlation.

/// Values closer than this are a tie: entropies that are equal on paper differ in their last bits.
const TIE: f64 = 1e-9;

/// Pearson's correlation of the ranks, where ties share the mean of their ranks. There is none if either
/// side is constant.
pub fn spearman(pairs: &[(f64, f64)]) -> Option<f64> {
    let xs = centred_ranks(pairs.iter().map(|pair| pair.0));
    let ys = centred_ranks(pairs.iter().map(|pair| pair.1));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let spread = (dot(&xs, &xs) * dot(&ys, &ys)).sqrt();
    (spread > 0.0).then(|| dot(&xs, &ys) / spread)
}

/// Each value's rank, less the mean rank.
fn centred_ranks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<(usize, f64)> = values.enumerate().collect();
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut ranks, mut below) = (vec![0.0; sorted.len()], 0.0);
    for tie in sorted.chunk_by(|a, b| b.1 - a.1 < TIE) {
        for (index, _) in tie {
            ranks[*index] = below + (tie.len() as f64 - sorted.len() as f64) / 2.0;
        }
        below += tie.len() as f64;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn without_ties_it_is_the_textbook_formula() {
        // The ranks differ by 1, 1, 1, 1 and 0, so 1 − 6·4 / (5·24).
        let pairs = [(1.0, 20.0), (2.0, 10.0), (3.0, 400.0), (4.0, 30.0), (5.0, 500.0)];
        assert!((spearman(&pairs).unwrap() - 0.8).abs() < 1e-12);
    }

    #[test]
    fn ties_share_their_mean_rank() {
        // Ranks (1, 2, 3, 4, 5) and (1, 2, 3.5, 5, 3.5): the covariance is 8, and the variances 10 and 9.5.
        let pairs = [(1.0, 5.0), (2.0, 6.0), (3.0, 7.0), (4.0, 8.0), (5.0, 7.0 + 1e-13)];
        assert!((spearman(&pairs).unwrap() - 8.0 / 95f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_constant_side_has_no_correlation() {
        assert_eq!(spearman(&[(1.0, 0.0), (2.0, 0.0)]), None);
        assert_eq!(spearman(&[]), None);
    }

    proptest! {
        #[test]
        fn only_the_order_matters(pairs in prop::collection::vec((0..6u8, 0..6u8), 0..20)) {
            let with = |map: fn(f64) -> f64| {
                spearman(&pairs.iter().map(|&(x, y)| (map(x.into()), y.into())).collect::<Vec<_>>())
            };
            prop_assert_eq!(with(f64::exp), with(|x| x));
            prop_assert_eq!(with(|x| -x), with(|x| x).map(|correlation| -correlation));
        }
    }
}
