//! Full branch coverage that misses a fault, after Gay's "To Call, or Not to Call".
//!
//! The tests reach `faulty_add` only through `add_to_all`, which never passes it a negative amount. So they take
//! each of its branches, and none directly: compare `branch` with `direct_branch` in the report.

/// Adds `amount` to each value, unless it is negative.
#[gbt::instrument]
pub fn add_to_all(values: &mut [i32], amount: i32) {
    for value in values {
        if amount >= 0 {
            *value = faulty_add(*value, amount);
        }
    }
}

/// Should return `value + amount`, wrapping at the ends of the range.
#[gbt::instrument]
pub fn faulty_add(value: i32, amount: i32) -> i32 {
    // The fault: the shortcut is right only for `amount == 0`.
    if amount <= 0 {
        return value;
    }
    value.wrapping_add(amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(amount: i32) -> [i32; 2] {
        let mut values = [1, 2];
        add_to_all(&mut values, amount);
        values
    }

    #[test]
    fn a_positive_amount_is_added() {
        assert_eq!(added(10), [11, 12]);
    }

    #[test]
    fn zero_changes_nothing() {
        assert_eq!(added(0), [1, 2]);
    }

    #[test]
    fn a_negative_amount_is_ignored() {
        assert_eq!(added(-10), [1, 2]);
    }
}
