//! Where products are kept.

use crate::Error;
use async_trait::async_trait;
use std::collections::HashMap;
use std::sync::Mutex;

#[gbt::instrument]
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub cents: u64,
    pub grams: u64,
    pub left: u32,
}

#[async_trait]
pub trait Stock: Send + Sync {
    /// Takes `quantity` of a product out of stock, and gives it as it was before.
    async fn reserve(&self, sku: &str, quantity: u32) -> Result<Product, Error>;
}

#[gbt::instrument]
pub struct Shelf(Mutex<HashMap<String, Product>>);

#[gbt::instrument]
impl Shelf {
    pub fn new<Name: Into<String>>(products: Vec<(Name, Product)>) -> Self {
        Self(Mutex::new(products.into_iter().map(|(sku, product)| (sku.into(), product)).collect()))
    }
}

#[gbt::instrument]
#[async_trait]
impl Stock for Shelf {
    async fn reserve(&self, sku: &str, quantity: u32) -> Result<Product, Error> {
        let mut products = self.0.lock().unwrap();
        let product = products.get_mut(sku).ok_or_else(|| Error::UnknownProduct(sku.to_owned()))?;
        let before = *product;
        if quantity > product.left {
            return Err(Error::OutOfStock { sku: sku.to_owned(), left: product.left });
        }
        product.left -= quantity;
        Ok(before)
    }
}
