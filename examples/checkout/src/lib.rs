//! A checkout service: it reads an order as JSON, prices it, reserves its stock and announces it.
//!
//! Run `cargo test`, then `cargo gbt report`. Most of what `shipping` works out never reaches its result, so the
//! report names it as a place where a fault could hide.

pub mod order;
pub mod pricing;
pub mod service;
pub mod stock;

/// Why an order is refused.
#[gbt::instrument]
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the order is not valid JSON: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the order has no items")]
    Empty,
    #[error("there is no product `{0}`")]
    UnknownProduct(String),
    #[error("only {left} of `{sku}` are left")]
    OutOfStock { sku: String, left: u32 },
}

#[gbt::instrument]
impl Error {
    /// The HTTP status that answers it.
    pub fn status(&self) -> u16 {
        match self {
            Self::Malformed(_) | Self::Empty => 400,
            Self::UnknownProduct(_) => 404,
            Self::OutOfStock { .. } => 409,
        }
    }
}
