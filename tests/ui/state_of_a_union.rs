#[derive(gbt::State)]
union Bits {
    number: u8,
}

fn main() {}
