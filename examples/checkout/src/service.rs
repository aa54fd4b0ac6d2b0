//! The service itself.

use crate::order::{Order, Receipt};
use crate::stock::Stock;
use crate::{Error, pricing};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tokio::sync::mpsc::UnboundedSender;

#[gbt::instrument]
pub struct Checkout {
    stock: Arc<dyn Stock>,
    placed: UnboundedSender<Receipt>,
    next_number: AtomicU64,
}

#[gbt::instrument]
impl Checkout {
    pub fn new(stock: Arc<dyn Stock>, placed: UnboundedSender<Receipt>, first_number: u64) -> Self {
        Self { stock, placed, next_number: AtomicU64::new(first_number) }
    }

    /// Answers a request with a status and a body.
    pub async fn handle(&self, request: &str) -> (u16, String) {
        let placed = match Order::parse(request) {
            Ok(order) => self.place(order).await,
            Err(error) => Err(error),
        };
        match placed {
            Ok(receipt) => (201, serde_json::json!(receipt).to_string()),
            Err(error) => (error.status(), error.to_string()),
        }
    }

    #[tracing::instrument(skip_all, fields(request = order.request_id), err)]
    pub async fn place(&self, order: Order) -> Result<Receipt, Error> {
        let (mut cents, mut grams) = (0, 0);
        for item in &order.items {
            let product = self.stock.reserve(&item.sku, item.quantity).await?;
            cents += product.cents * u64::from(item.quantity);
            grams += product.grams * u64::from(item.quantity);
        }
        let cents = pricing::discounted(cents, order.coupon) + pricing::shipping(grams, order.zone);
        let receipt = Receipt { number: self.next_number.fetch_add(1, Ordering::Relaxed), cents };
        if self.placed.send(receipt.clone()).is_err() {
            tracing::warn!("nobody listens for orders");
        }
        Ok(receipt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stock::{Product, Shelf};
    use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

    fn shop() -> (Checkout, UnboundedReceiver<Receipt>) {
        let shelf = Shelf::new(vec![("tea", Product { cents: 400, grams: 125, left: 3 })]);
        let (placed, orders) = unbounded_channel();
        (Checkout::new(Arc::new(shelf), placed, 1), orders)
    }

    fn order_of(sku: &str, quantity: u32) -> String {
        format!(r#"{{"items": [{{"sku": "{sku}", "quantity": {quantity}}}], "zone": "home"}}"#)
    }

    #[tokio::test]
    async fn an_order_is_priced_and_announced() {
        let (checkout, mut orders) = shop();
        assert_eq!(checkout.handle(&order_of("tea", 2)).await, (201, r#"{"cents":1300,"number":1}"#.into()));
        assert_eq!(orders.recv().await, Some(Receipt { number: 1, cents: 1300 }));
    }

    #[tokio::test]
    async fn each_bad_order_has_its_status() {
        let (checkout, _) = shop();
        let requests = ["{".to_owned(), order_of("tea", 0), order_of("jam", 1), order_of("tea", 4)];
        for (request, status) in requests.iter().zip([400, 400, 404, 409]) {
            assert_eq!(checkout.handle(request).await.0, status);
        }
    }
}
