//! Loops that do nothing but pass messages. They are tests, so they get no probes of coverage.

#![cfg(test)]

#[cfg(feature = "facade")]
use gbt::{sync::mpsc, thread};
#[cfg(not(feature = "facade"))]
use std::{sync::mpsc, thread};

const MESSAGES: u64 = if cfg!(debug_assertions) { 1_000_000 } else { 4_000_000 };
const SUM: u64 = MESSAGES * (MESSAGES - 1) / 2;

#[test]
fn one_thread() {
    let (sender, receiver) = mpsc::channel();
    let echo = |number| sender.send(number).ok().and_then(|()| receiver.recv().ok());
    assert_eq!((0..MESSAGES).filter_map(echo).sum::<u64>(), SUM);
}

#[test]
fn two_threads() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || (0..MESSAGES).try_for_each(|number| sender.send(number)));
    assert_eq!(receiver.iter().sum::<u64>(), SUM);
}

#[test]
fn four_senders() {
    let (sender, receiver) = mpsc::channel();
    for (first, sender) in (0..).zip([sender.clone(), sender.clone(), sender.clone(), sender]) {
        thread::spawn(move || (first..MESSAGES).step_by(4).try_for_each(|number| sender.send(number)));
    }
    assert_eq!(receiver.iter().sum::<u64>(), SUM);
}

#[test]
fn bounded() {
    let (sender, receiver) = mpsc::sync_channel(1024);
    thread::spawn(move || (0..MESSAGES).try_for_each(|number| sender.send(number)));
    assert_eq!(receiver.iter().sum::<u64>(), SUM);
}
