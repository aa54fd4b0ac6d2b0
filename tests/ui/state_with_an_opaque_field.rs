struct Handle;

#[derive(gbt::State)]
struct Connection {
    port: u16,
    handle: Handle,
}

fn main() {}
