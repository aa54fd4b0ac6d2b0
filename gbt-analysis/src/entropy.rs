//! Shannon entropy of samples, in bits.

/// The entropy of a sample, in which each element weighs the same. It is 0 for no values.
pub fn of<T: Ord>(sample: impl IntoIterator<Item = T>) -> f64 {
    of_sorted(&sorted(sample))
}

/// H(X | Y) of a sample of pairs `(x, y)`, in which each element weighs the same.
pub fn conditional<X: Ord, Y: Ord>(sample: impl IntoIterator<Item = (X, Y)>) -> f64 {
    let pairs = sorted(sample.into_iter().map(|(x, y)| (y, x)));
    // Summed class by class, and not as H(X, Y) − H(Y), so that no loss gives exactly 0.
    let classes = pairs.chunk_by(|a, b| a.0 == b.0).filter(|class| class.len() > 1);
    classes.fold(0.0, |sum, class| sum + class.len() as f64 / pairs.len() as f64 * of_sorted(class))
}

fn of_sorted<T: Eq>(sample: &[T]) -> f64 {
    let (counts, total) = (sample.chunk_by(T::eq).map(|run| run.len() as f64), sample.len() as f64);
    counts.fold(0.0, |sum, count| sum + count / total * (total / count).log2())
}

fn sorted<T: Ord>(sample: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut sample = Vec::from_iter(sample);
    sample.sort_unstable();
    sample
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_function_that_keeps_four_of_eight_bits_loses_four() {
        assert_eq!(of(0..256), 8.0);
        assert_eq!(conditional((0..256).map(|x| (x, x % 16))), 4.0);
    }

    #[test]
    fn nothing_is_lost_by_an_injection_or_an_empty_sample() {
        assert_eq!(conditional((0..77).map(|x| (x, x + 1))).to_bits(), 0f64.to_bits());
        assert_eq!(conditional::<u8, u8>([]).to_bits(), 0f64.to_bits());
    }

    proptest! {
        #[test]
        fn conditional_entropy_follows_the_chain_rule(pairs in prop::collection::vec((0..6u8, 0..4u8), 0..50)) {
            let chain = of(&pairs) - of(pairs.iter().map(|(_, y)| y));
            prop_assert!((conditional(pairs) - chain).abs() < 1e-9);
        }
    }
}
