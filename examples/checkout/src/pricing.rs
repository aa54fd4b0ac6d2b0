//! What an order costs, in cents.

use crate::order::{Coupon, Zone};

#[gbt::instrument]
pub fn discounted(cents: u64, coupon: Option<Coupon>) -> u64 {
    match coupon {
        Some(Coupon::Percent(percent)) => cents - cents * u64::from(percent.min(100)) / 100,
        Some(Coupon::Cents(off)) => cents.saturating_sub(off),
        None => cents,
    }
}

#[gbt::instrument]
pub fn shipping(grams: u64, zone: Zone) -> u64 {
    let packed = grams + 150;
    let cents = match zone {
        Zone::Home => 300 + packed / 10,
        Zone::Abroad => 900 + packed / 4,
    };
    cents.clamp(500, 1500)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coupon_never_makes_a_price_negative() {
        assert_eq!(discounted(1000, Some(Coupon::Percent(25))), 750);
        assert_eq!(discounted(1000, Some(Coupon::Cents(5000))), 0);
    }

    #[test]
    fn a_light_parcel_costs_the_least_and_a_heavy_one_the_most() {
        for grams in [0, 100, 500, 1000] {
            assert_eq!(shipping(grams, Zone::Home), 500);
        }
        for grams in [3000, 5000, 20_000] {
            assert_eq!(shipping(grams, Zone::Abroad), 1500);
        }
    }
}
