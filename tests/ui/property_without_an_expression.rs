fn main() {
    gbt::assert_property!("empty");
}
