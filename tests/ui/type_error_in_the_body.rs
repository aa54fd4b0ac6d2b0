#[gbt::instrument]
fn half(n: u8) -> u8 {
    if n > 1 { "big" } else { n / 2 }
}

fn main() {
    half(1);
}
