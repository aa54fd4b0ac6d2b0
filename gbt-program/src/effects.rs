//! The names through which code reaches the file system, the network or other processes.

use crate::mentions::{self, Mention};

const FILES: &str = "the file system";
const NETWORK: &str = "the network";

const NETWORK_TYPES: [&str; 10] = [
    "TcpSocket",
    "UnixSocket",
    "lookup_host",
    "TcpStream",
    "TcpListener",
    "UdpSocket",
    "UnixStream",
    "UnixListener",
    "UnixDatagram",
    "ToSocketAddrs",
];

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

/// Crates that reach outside the process only by the names that std has for that, or only to log, to tell the time or
/// for random numbers. A name that ends in `*` is the start of several.
const TRANSPARENT: &str = "ahash anyhow async_std bytes chrono* color_eyre cpufeatures crossbeam* dashmap env_logger event_listener* \
    eyre fastrand futures* getrandom hashbrown http indexmap jiff libm log memchr once_cell parking parking_lot* rand* rayon* regex* \
    rust_decimal serde serde_core serde_json smallvec thiserror time tokio tokio_stream tokio_util toml* tracing tracing_core \
    tracing_futures tracing_subscriber url uuid zerocopy";

/// Whether the paths into the crate of this `name` say all of what they reach.
pub fn is_transparent(name: &str) -> bool {
    let mut known = TRANSPARENT.split(' ');
    known.any(|known| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start)))
}

/// What a path into another crate reaches, if anything.
pub(crate) fn of_path(path: &[String]) -> Option<&'static str> {
    let has = |name: &str| path.iter().any(|step| step == name);
    let qualified = path.len() > 1;
    if qualified && (has("fs") || has("File") || has("OpenOptions") || has("set_current_dir")) {
        Some(FILES)
    } else if NETWORK_TYPES.into_iter().any(has) {
        Some(NETWORK)
    } else if qualified
        && has("Command")
        && !path[0].starts_with(|first: char| first.is_uppercase() && path[0] != "Command")
    {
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
pub(crate) fn of_method(name: &str) -> Option<&'static str> {
    if name == "to_socket_addrs" { Some(NETWORK) } else { PATH_METHODS.contains(&name).then_some(FILES) }
}

/// What the names in a module of std can reach, once they are imported without their path.
pub(crate) fn of_glob(path: &[String]) -> Option<&'static str> {
    match path.last()?.as_str() {
        "process" => Some("other processes"),
        "net" => Some(NETWORK),
        _ => of_path(path),
    }
}

/// Whether a path into another crate may be to something that processes share: a file, a port, a program, or a
/// lock of `serial_test`.
pub(crate) fn is_shared(path: &[String]) -> bool {
    let needs_no_path = |name: &String| ["OpenOptions", "temp_dir", "serial_test"].contains(&name.as_str());
    path.iter().any(needs_no_path) || path.len() > 1 && path.iter().any(|name| may_be_shared(name))
}

/// Whether `text`, which is not Rust or not only, has something like a path that is [shared](is_shared).
pub(crate) fn text_may_share(text: &str) -> bool {
    mentions::loose_paths(text).any(|path| is_shared(&path))
}

/// Whether a path with `name` in it may be [shared](is_shared). Other crates have a `NamedTempFile` and an `async_fs`.
pub(crate) fn may_be_shared(name: &str) -> bool {
    ["File", "Listener", "Socket", "Command", "OpenOptions"].iter().any(|end| name.ends_with(end))
        || ["temp_dir", "serial_test", "fs", "async_fs", "assert_fs", "fs_err", "fs_extra"].contains(&name)
}

/// Whether `text`, a source file of some other crate, names a way out of the process.
///
/// The features of that crate are not known, so all of the file counts, and its names are taken as they are written.
pub fn mentions_effect(text: &str) -> bool {
    let is_sign = |word: &str| ["fs", "Command", "extern"].contains(&word) || NETWORK_TYPES.contains(&word);
    if !mentions::words(text).any(is_sign) {
        return false;
    }
    let leads_out = |path: &[String]| {
        let starts_one = |pair: &[String]| pair == ["Command", "new"] || pair == ["process", "Command"];
        let is_way_out = |name: &String| name == "fs" && path.len() > 1 || NETWORK_TYPES.contains(&&**name);
        path.windows(2).any(starts_one) || path.iter().any(is_way_out)
    };
    gbt_syntax::with_stack(|| {
        let Some(tokens) = mentions::lex(text) else { return true };
        let mut found = false;
        mentions::scan(tokens, &mut |mention, _| match mention {
            Mention::Path(path) => found |= leads_out(&path),
            Mention::Foreign { is_block } => found |= is_block,
            Mention::Method(_) => {}
        });
        found
    })
}
