//! Seeing which files and addresses processes ask for, through seccomp's notifications.
//!
//! The kernel holds each such call until it is answered. A process could change a path after it was read, so this
//! guards against faults and not against malice.

mod calls;
mod seal;

pub use seal::{SEAL_SIGNAL, seal};

use super::Access;
use super::linux::on_own_thread;
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
use once_cell::sync::Lazy;
use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

/// Whether processes can be watched. They cannot under a sandbox that listens to them itself.
pub fn can_watch() -> bool {
    static CAN: Lazy<bool> = Lazy::new(|| is_recent_kernel() && on_own_thread(listen).is_ok());
    *CAN
}

/// Before Linux 5.8, a listener is not told when its last process has ended.
fn is_recent_kernel() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    Vec::from_iter(release.split('.').take(2).map(|number| number.parse().unwrap_or(0))) >= vec![5, 8]
}

/// Does `work`. Each access by a process that it starts goes to `allows` first, and fails if that says no.
pub fn watched<T: Send>(allows: &mut dyn FnMut(Access) -> bool, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if !can_watch() {
        return Ok(work());
    }
    let ((ended, working), (sender, listener)) = (io::pipe()?, std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            let _working = working;
            _ = sender.send(listen()?);
            Ok(work())
        });
        if let Ok(listener) = listener.recv() {
            answer_all(&listener, ended.as_raw_fd(), allows);
            // A daemon that has left the group lives on, and could open nothing if nobody answered.
            std::thread::spawn(move || answer_all(&listener, -1, &mut |_| true));
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Has the calls of this thread, and of all that it starts, announced on the descriptor that is returned.
fn listen() -> io::Result<OwnedFd> {
    let Some(architecture) = calls::ARCHITECTURE else { return Err(io::ErrorKind::Unsupported.into()) };
    let step = |code: u32, k: u32, jt: usize, jf: usize| sock_filter { code: code as u16, jt: jt as u8, jf: jf as u8, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let (compare, count) = (BPF_JMP | BPF_JEQ | BPF_K, calls::ALL.len());
    let mut steps = vec![
        load(offset_of!(seccomp_data, arch)),
        step(compare, architecture, 0, count + 1),
        load(offset_of!(seccomp_data, nr)),
    ];
    steps.extend(calls::ALL.iter().enumerate().map(|(at, (number, _))| step(compare, *number as u32, count - at, 0)));
    steps.extend([libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|answer| step(BPF_RET | BPF_K, answer, 0, 0)));
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // Without the second flag, older kernels slow the process down against side channels.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program outlives the call, which copies it, and nothing else owns the new descriptor.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) {
            ..0 => Err(io::Error::last_os_error()),
            listener => Ok(OwnedFd::from_raw_fd(listener as i32)),
        }
    }
}

/// Answers the calls on `listener` until no process is left, or the other end of the pipe `ended` is closed.
fn answer_all(listener: &OwnedFd, ended: RawFd, allows: &mut dyn FnMut(Access) -> bool) {
    let mut watched = [listener.as_raw_fd(), ended].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    while watched.iter().all(|watched| watched.revents & !libc::POLLIN == 0) {
        // SAFETY: the pointer and the length are those of `watched`.
        if unsafe { libc::poll(watched.as_mut_ptr(), 2, -1) } > 0 && watched[0].revents & libc::POLLIN != 0 {
            answer(listener, allows);
        }
    }
}

fn answer(listener: &OwnedFd, allows: &mut dyn FnMut(Access) -> bool) {
    // SAFETY: it holds nothing but numbers, and the kernel wants them zeroed.
    let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: this request fills such a value. It fails if the caller has been killed meanwhile.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } != 0 {
        return;
    }
    // The thread that starts the process is watched too.
    let is_own = std::path::Path::new(&format!("/proc/self/task/{}", call.pid)).exists();
    let is_allowed = is_own || calls::accesses(&call).into_iter().all(allows);
    let (error, flags) = if is_allowed { (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32) } else { (-libc::EACCES, 0) };
    let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
    // SAFETY: this request reads such a value.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
}
