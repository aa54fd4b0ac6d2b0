//! A deadlock: a transfer locks the account that pays and then the one that is paid, so two opposite transfers
//! can each hold what the other needs.
//!
//! The refund comes long after the payment, so `cargo test` passes. `cargo gbt messages --explore` lets them
//! overlap. With `--features fixed` accounts are always locked in the order of their numbers.

use gbt::sync::Mutex;

/// A bank account.
pub struct Account {
    number: u32,
    balance: Mutex<i64>,
}

impl Account {
    /// An account that holds `balance`.
    pub fn new(number: u32, balance: i64) -> Self {
        Self { number, balance: Mutex::new(balance) }
    }

    /// What it holds.
    pub fn balance(&self) -> i64 {
        *self.balance.lock().unwrap()
    }

    /// Moves `amount` to `other`, in one step for anyone who looks at both.
    pub fn pay(&self, other: &Account, amount: i64) {
        if cfg!(feature = "fixed") && other.number < self.number {
            return other.pay(self, -amount);
        }
        let mut payer = self.balance.lock().unwrap();
        let mut payee = other.balance.lock().unwrap();
        *payer -= amount;
        *payee += amount;
    }
}

#[cfg(test)]
mod tests {
    use super::Account;
    use gbt::thread;
    use std::time::Duration;

    #[test]
    fn a_refund_undoes_a_payment() {
        let (buyer, shop) = (Account::new(1, 50), Account::new(2, 0));
        thread::scope(|scope| {
            scope.spawn(|| buyer.pay(&shop, 20));
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(100));
                shop.pay(&buyer, 20);
            });
        });
        assert_eq!((buyer.balance(), shop.balance()), (50, 0));
    }
}
