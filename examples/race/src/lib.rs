//! A race: two workers answer on one channel, and the caller takes the answers to be in the order of the questions.
//!
//! The slow worker always comes second, so `cargo test` passes with every branch covered.
//! `cargo gbt messages --explore` finds the other order. With `--features fixed` there is nothing to find.

use gbt::sync::mpsc;
use gbt::thread;
use std::time::Duration;

/// Which part of a quote an answer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Price,
    Discount,
}

/// The price less the discount, which are looked up side by side.
pub fn quote(price: i32, discount: i32) -> i32 {
    let (prices, answers) = mpsc::channel();
    let discounts = prices.clone();
    thread::scope(|scope| {
        scope.spawn(|| prices.send((Part::Price, price)));
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(100));
            discounts.send((Part::Discount, discount))
        });
    });
    let first = answers.recv().unwrap();
    let second = answers.recv().unwrap();
    let mut parts = [first, second];
    if cfg!(feature = "fixed") {
        parts.sort();
    }
    parts[0].1 - parts[1].1
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_discount_is_taken_off() {
        assert_eq!(super::quote(100, 15), 85);
    }
}
