trait Shape {
    #[gbt::instrument]
    fn sides(&self) -> u8;
}

fn main() {}
