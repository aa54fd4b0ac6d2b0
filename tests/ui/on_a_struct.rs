#[gbt::instrument]
struct Point(u8);

fn main() {
    let _ = Point(1).0;
}
