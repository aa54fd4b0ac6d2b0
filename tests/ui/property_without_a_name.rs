fn main() {
    gbt::property!(1 < 2);
}
