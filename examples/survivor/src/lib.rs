//! Full coverage, and a fault that the tests would still miss. `docs/survivors.md` walks through it.
//!
//! ```text
//! cargo gbt test -- --skip at_the_limit              # every line and branch is covered
//! cargo gbt mutate --explain -- --skip at_the_limit  # but `>` for `>=` goes unnoticed, and this says why
//! cargo gbt mutate                                   # with the test that it asks for, nothing survives
//! ```

/// What shipping costs for an order of this `total`. It is free from 50 on.
pub fn shipping(total: u32) -> u32 {
    if total >= 50 { 0 } else { 4 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_order_pays() {
        assert_eq!(shipping(20), 4);
    }

    #[test]
    fn a_large_order_ships_free() {
        assert_eq!(shipping(80), 0);
    }

    /// The test that the explanation asks for.
    #[test]
    fn at_the_limit() {
        assert_eq!(shipping(50), 0);
        assert_eq!(shipping(49), 4);
    }
}
