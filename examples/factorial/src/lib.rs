//! The factorial of Schmidberger's "Well-Defined Coverage Metrics for the Glass Box Test".
//!
//! It has 7 statements, 4 blocks, 4 branches and 3 conditions. The tests below run every statement and take every
//! branch, yet they never pass a number that is too large. `cargo gbt report --gaps` points at the condition.

/// The largest number whose factorial fits in an `i64`.
const MAX: i64 = 20;

/// `n!`, or -1 if there is none or it does not fit.
#[gbt::instrument]
#[expect(clippy::manual_range_contains, reason = "the two conditions are the point")]
pub fn factorial(mut n: i64) -> i64 {
    if n < 0 || n > MAX {
        return -1;
    }
    let mut result = 1;
    while n > 1 {
        result *= n;
        n -= 1;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers() {
        assert_eq!([0, 1, 2, 3, 5].map(factorial), [1, 1, 2, 6, 120]);
    }

    #[test]
    fn a_negative_number_has_none() {
        assert_eq!(factorial(-1), -1);
    }
}
