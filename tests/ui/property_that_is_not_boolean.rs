fn main() {
    gbt::property!("number", true && 1 + 1);
}
