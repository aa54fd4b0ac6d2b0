//! Killing a process at its first try to change a file, use the network, or start or signal another process.

use super::calls::{self, Flags, SystemCall};
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, seccomp_data, sock_filter};
use std::io;
use std::mem::offset_of;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The signal that a sealed process dies of.
pub const SEAL_SIGNAL: i32 = libc::SIGSYS;

const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// What is refused besides the calls that are watched.
const REFUSED: &[c_long] = &[
    libc::SYS_socket,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_removexattr,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_fork,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_vfork,
];

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const KILL: u32 = libc::SECCOMP_RET_KILL_PROCESS;

/// For a call whose flags a filter cannot see. The C library then falls back to an older one.
const UNKNOWN: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

/// Seals the process that `command` starts. That needs [`can_watch`](super::can_watch).
pub fn seal(command: &mut Command) {
    let mut steps = filter();
    let install = move || {
        let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the program outlives the call, which copies it.
        let result = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: the closure makes only system calls, and allocates nothing.
    unsafe { command.pre_exec(install) };
}

fn filter() -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let answer = |answer| vec![step(BPF_RET | BPF_K, answer, 0, 0)];
    // Both processors have the low half of an argument first.
    let by_flags = |argument: usize, bits: i32, if_any, otherwise| {
        let test = vec![load(offset_of!(seccomp_data, args) + 8 * argument), step(BPF_JMP | BPF_JSET | BPF_K, bits as u32, 0, 1)];
        [test, answer(if_any), answer(otherwise)].concat()
    };
    let watched = calls::ALL.iter().map(|(number, call)| match call {
        SystemCall::Open(_, Flags::Argument(index)) => (*number, by_flags(*index, WRITING, KILL, ALLOW)),
        SystemCall::Open(_, Flags::Behind(_)) => (*number, answer(UNKNOWN)),
        SystemCall::Open(_, Flags::Fixed(flags)) if flags & WRITING == 0 => (*number, answer(ALLOW)),
        _ => (*number, answer(KILL)),
    });
    let cloning = [(libc::SYS_clone, by_flags(0, libc::CLONE_THREAD, ALLOW, KILL)), (libc::SYS_clone3, answer(UNKNOWN))];
    let is = |value: u32, passed_over: usize| step(BPF_JMP | BPF_JEQ | BPF_K, value, 0, passed_over as u8);
    let architecture = step(BPF_JMP | BPF_JEQ | BPF_K, calls::ARCHITECTURE.unwrap_or(0), 1, 0);
    let mut steps = [vec![load(offset_of!(seccomp_data, arch)), architecture], answer(KILL), vec![load(offset_of!(seccomp_data, nr))]].concat();
    for (number, rule) in watched.chain(cloning).chain(REFUSED.iter().map(|number| (*number, answer(KILL)))) {
        steps.push(is(number as u32, rule.len()));
        steps.extend(rule);
    }
    [steps, answer(ALLOW)].concat()
}
