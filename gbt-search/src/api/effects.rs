//! The names through which code reaches the file system, the network or other processes.

const FILES: &str = "the file system";
const NETWORK: &str = "the network";

const NETWORK_TYPES: [&str; 7] =
    ["TcpStream", "TcpListener", "UdpSocket", "UnixStream", "UnixListener", "UnixDatagram", "ToSocketAddrs"];

/// The methods of `Path` that ask the file system.
const PATH_METHODS: [&str; 10] = [
    "canonicalize",
    "exists",
    "is_dir",
    "is_file",
    "is_symlink",
    "metadata",
    "read_dir",
    "read_link",
    "symlink_metadata",
    "try_exists",
];

/// What a path into another crate reaches, if anything.
pub(super) fn of_path(path: &[String]) -> Option<&'static str> {
    let has = |name: &str| path.iter().any(|it| it == name);
    let qualified = path.len() > 1;
    if qualified && (has("fs") || has("File") || has("OpenOptions") || has("set_current_dir")) {
        Some(FILES)
    } else if NETWORK_TYPES.into_iter().any(has) {
        Some(NETWORK)
    } else if qualified && has("Command") {
        Some("other processes")
    } else if qualified && has("stdin") {
        Some("standard input")
    } else if has("Path") || has("PathBuf") {
        of_method(path.last()?)
    } else {
        None
    }
}

/// What a method of std with this name reaches, if anything.
pub(super) fn of_method(name: &str) -> Option<&'static str> {
    if name == "to_socket_addrs" { Some(NETWORK) } else { PATH_METHODS.contains(&name).then_some(FILES) }
}

/// What the names in a module of std can reach, once they are imported without their path.
pub(super) fn of_glob(path: &[String]) -> Option<&'static str> {
    match path.last()?.as_str() {
        "process" => Some("other processes"),
        "net" => Some(NETWORK),
        _ => of_path(path),
    }
}

/// Whether `text`, the source of some other crate, names a way out of the process.
pub fn mentions_effect(text: &str) -> bool {
    let code = text.lines().map(str::trim_start).filter(|line| !line.starts_with("//"));
    let words = ["fs::", "::fs", "Command::new", "extern \"C\" {", "extern \"system\" {"];
    code.into_iter().any(|line| words.iter().chain(&NETWORK_TYPES).any(|word| line.contains(word)))
}
