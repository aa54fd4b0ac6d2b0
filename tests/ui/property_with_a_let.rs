fn main() {
    gbt::property!("bound", let Some(n) = Some(1) && n > 0);
}
