#[gbt::skip(everything)]
fn main() {}
