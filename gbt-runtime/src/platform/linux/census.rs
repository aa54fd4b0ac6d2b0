//! What `/proc` says of the process's threads, and of what they may be waiting for.

use super::{Linux, clock, clock::FUTEX};
use crate::platform::Census;
use std::ffi::{c_int, c_long, c_short, c_uint, c_ulong};
use std::fs::{self, File};
use std::mem::ManuallyDrop;
use std::net::TcpStream;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::{fs::MetadataExt, net::UnixStream};
use std::path::PathBuf;

const THREADS: &str = "/proc/self/task";

/// The numbers of the other calls in which the clock knows how long a thread waits: `epoll_wait`, `epoll_pwait` and
/// `clock_nanosleep`.
const CLOCK_WAITS: &[c_long] = if cfg!(target_arch = "x86_64") { &[232, 281, 230] } else { &[22, 115] };

/// `WNOHANG | WEXITED | WNOWAIT`: it looks, and reaps nothing.
const ONLY_LOOK: c_int = 1 | 4 | 0x0100_0000;

/// `SIOCOUTQNSD`, which asks a TCP socket how many bytes it has not sent.
const UNSENT: c_ulong = 0x894b;

/// `POLLRDHUP`: the peer will send no more.
const HUNG_UP: c_short = 0x2000;

/// A descriptor, the events that are asked about, and those that hold.
#[repr(C)]
struct PollEntry(c_int, c_short, c_short);

unsafe extern "C" {
    fn poll(watched: &mut PollEntry, count: c_ulong, milliseconds: c_int) -> c_int;
    fn ioctl(descriptor: c_int, request: c_ulong, ...) -> c_int;
    fn waitid(kind: c_int, id: c_uint, found: &mut [u64; 16], options: c_int) -> c_int;
}

impl Census for Linux {
    fn thread_count() -> Option<usize> {
        // The folder has a link for each thread, besides the two of every folder.
        (fs::metadata(THREADS).ok()?.nlink() as usize).checked_sub(2).filter(|count| *count > 0)
    }

    /// The threads are read one after another, so one could wake another that has been read, and then sleep. That shows
    /// in the count of waits, or at the second reading.
    fn is_still() -> Option<bool> {
        let (waits, mut states) = (clock::waits(), Vec::new());
        for thread in other_threads()? {
            match File::open(thread.join("stat")) {
                Ok(state) if sleeps(&state) => states.push(state),
                _ => return Some(false),
            }
        }
        Some(
            states.iter().all(sleeps) && Self::thread_count()? == states.len() + 1 && clock::waits() == waits,
        )
    }

    fn has_unseen_wait() -> bool {
        let mut timed = 0;
        for call in other_threads()
            .into_iter()
            .flatten()
            .filter_map(|thread| fs::read_to_string(thread.join("syscall")).ok())
        {
            // The number of the call comes first, and then its arguments.
            let words: Vec<_> = call.split(' ').collect();
            match words[0].parse() {
                Ok(FUTEX) => timed += usize::from(words.get(4) != Some(&"0x0")),
                Ok(number) if !CLOCK_WAITS.contains(&number) => return true,
                _ => {}
            }
        }
        timed > clock::alarm_count()
    }

    fn outside_source() -> Option<&'static str> {
        // SAFETY: the buffer has the size of a `siginfo_t`.
        if unsafe { waitid(0, 0, &mut [0; 16], ONLY_LOOK) } == 0 {
            return Some("a child process");
        }
        let (mut own, mut peers) = (Vec::new(), Vec::new());
        for entry in fs::read_dir("/proc/self/fd").into_iter().flatten().flatten() {
            let Some(number @ 3..) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else {
                continue;
            };
            let target = fs::read_link(entry.path()).unwrap_or_default();
            let target = target.to_string_lossy();
            if target.starts_with("socket:") {
                if has_unsent_bytes(number) {
                    return Some("bytes that the kernel keeps back for a while");
                }
                let [near, far] = addresses(number);
                own.extend(near);
                peers.extend(far.filter(|_| !has_hung_up(number)));
            } else if target.starts_with("anon_inode:") && !target.contains("[event") {
                return Some("a timer or a notification of the kernel");
            }
        }
        peers.iter().any(|peer| !own.contains(peer)).then_some("a connection to another process")
    }
}

/// The folder of each thread but the current one.
fn other_threads() -> Option<impl Iterator<Item = PathBuf>> {
    thread_local!(static OWN: Option<PathBuf> = fs::read_link("/proc/thread-self").ok());
    let own = OWN.try_with(|own| Some(own.as_ref()?.file_name()?.to_owned())).ok()??;
    Some(
        fs::read_dir(THREADS)
            .ok()?
            .flatten()
            .filter(move |thread| thread.file_name() != own)
            .map(|thread| thread.path()),
    )
}

fn sleeps(state: &File) -> bool {
    let mut bytes = [0; 64];
    let length = std::os::unix::fs::FileExt::read_at(state, &mut bytes, 0).unwrap_or(0);
    // The state follows the thread's name, which is in parentheses and can hold anything.
    let name_end = bytes[..length].iter().rposition(|byte| *byte == b')');
    name_end.and_then(|end| bytes.get(end + 2)) == Some(&b'S')
}

fn has_hung_up(socket: RawFd) -> bool {
    let mut entry = PollEntry(socket, HUNG_UP, 0);
    // SAFETY: there is one entry, and the call does not wait.
    unsafe { poll(&mut entry, 1, 0) == 1 && entry.2 & HUNG_UP != 0 }
}

/// Nagle's algorithm holds small writes back until an acknowledgement comes, which a real timer delays.
fn has_unsent_bytes(socket: RawFd) -> bool {
    let mut count: c_int = 0;
    // SAFETY: the request writes one `int`, or fails.
    unsafe { ioctl(socket, UNSENT, &raw mut count) == 0 && count > 0 }
}

/// The port or the path of a socket, and that of its peer.
fn addresses(socket: RawFd) -> [Option<String>; 2] {
    // SAFETY: the descriptor is open, since every other thread sleeps, and neither value closes it.
    let (tcp, unix) = unsafe {
        (
            ManuallyDrop::new(TcpStream::from_raw_fd(socket)),
            ManuallyDrop::new(UnixStream::from_raw_fd(socket)),
        )
    };
    [(tcp.local_addr(), unix.local_addr()), (tcp.peer_addr(), unix.peer_addr())].map(|ends| match ends {
        (Ok(address), _) => Some(address.port().to_string()),
        (_, address) => {
            address.ok().filter(|address| !address.is_unnamed()).map(|address| format!("{address:?}"))
        }
    })
}
