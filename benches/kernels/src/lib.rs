//! Four kinds of hot code, each with a test that keeps it busy. `kernels.py` times the tests.

pub use kernels::*;

#[cfg_attr(feature = "coverage", gbt::instrument(coverage))]
#[cfg_attr(feature = "states", gbt::instrument)]
mod kernels {
    /// Calls, and almost nothing else.
    pub fn fibonacci(n: u32) -> u64 {
        if n < 2 { n as u64 } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }

    /// A compound condition in an inner loop.
    pub fn insertion_sort(values: &mut [u32]) {
        for sorted in 1..values.len() {
            let mut at = sorted;
            while at > 0 && values[at - 1] > values[at] {
                values.swap(at - 1, at);
                at -= 1;
            }
        }
    }

    fn digit(byte: u8) -> Option<u64> {
        match byte {
            b'0'..=b'9' => Some((byte - b'0') as u64),
            _ => None,
        }
    }

    /// Short branches and a tiny helper: the sum of the numbers in a list.
    pub fn parse_sum(text: &[u8]) -> Option<u64> {
        let (mut sum, mut number, mut at) = (0, 0, 0);
        while at < text.len() {
            let byte = text[at];
            if byte == b',' || byte == b'\n' {
                sum += number;
                number = 0;
            } else if byte != b' ' {
                number = number * 10 + digit(byte)?;
            }
            at += 1;
        }
        Some(sum + number)
    }

    /// Straight-line arithmetic in nested loops.
    pub fn edit_distance(a: &[u8], b: &[u8]) -> usize {
        let mut row: Vec<usize> = (0..=b.len()).collect();
        for (i, x) in a.iter().enumerate() {
            let mut diagonal = row[0];
            row[0] = i + 1;
            for (j, y) in b.iter().enumerate() {
                let substituted = diagonal + if x == y { 0 } else { 1 };
                diagonal = row[j + 1];
                row[j + 1] = substituted.min(row[j] + 1).min(diagonal + 1);
            }
        }
        row[b.len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recursion() {
        assert_eq!(fibonacci(36), 14_930_352);
    }

    #[test]
    fn sort() {
        let mut values: Vec<_> = (0..8_000u32).map(|n| n.wrapping_mul(2_654_435_761)).collect();
        insertion_sort(&mut values);
        assert!(values.is_sorted());
    }

    #[test]
    fn parser() {
        let text = "1024, 77,90210\n".repeat(1_000);
        for _ in 0..2_000 {
            assert_eq!(parse_sum(text.as_bytes()), Some(91_311_000));
        }
    }

    #[test]
    fn distance() {
        assert_eq!(edit_distance("ab".repeat(1_000).as_bytes(), "ba".repeat(1_000).as_bytes()), 2);
    }
}
