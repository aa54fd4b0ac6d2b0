//! What a customer sends, and what comes back.

use crate::Error;
use serde::{Deserialize, Serialize};

#[gbt::instrument]
#[derive(Clone, Debug, Deserialize)]
pub struct Order {
    pub items: Vec<Item>,
    pub zone: Zone,
    pub coupon: Option<Coupon>,
    /// It differs for every request, and decides nothing.
    #[gbt::skip]
    #[serde(default)]
    pub request_id: String,
}

#[gbt::instrument]
#[derive(Clone, Debug, Deserialize)]
pub struct Item {
    pub sku: String,
    pub quantity: u32,
}

#[gbt::instrument]
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Zone {
    Home,
    Abroad,
}

#[gbt::instrument]
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coupon {
    Percent(u8),
    Cents(u64),
}

#[gbt::instrument]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Receipt {
    pub number: u64,
    pub cents: u64,
}

#[gbt::instrument]
impl Order {
    pub fn parse(json: &str) -> Result<Self, Error> {
        let order: Self = serde_json::from_str(json)?;
        if order.units() == 0 { Err(Error::Empty) } else { Ok(order) }
    }

    pub fn units(&self) -> u32 {
        self.items.iter().map(|item| item.quantity).sum()
    }
}
