//! Ten independent races of two senders each: 1,024 orders, and 40 pairs of a send and a receive.
//!
//! The orders of independent channels add up, so `cargo gbt messages --explore` covers every pair in 11 runs.
//! The races are written out so that each has sites of its own.

use gbt::sync::mpsc;
use gbt::thread;

/// Runs the races side by side, and returns the order in which each one's two messages came.
pub fn races() -> Vec<[char; 2]> {
    let races = [race_0, race_1, race_2, race_3, race_4, race_5, race_6, race_7, race_8, race_9];
    races.map(thread::spawn).map(|race| race.join().unwrap()).to_vec()
}

fn race_0() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_1() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_2() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_3() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_4() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_5() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_6() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_7() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_8() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

fn race_9() -> [char; 2] {
    let (a, results) = mpsc::channel();
    let b = a.clone();
    thread::spawn(move || a.send('a'));
    thread::spawn(move || b.send('b'));
    let first = results.recv().unwrap();
    [first, results.recv().unwrap()]
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_messages_of_each_race_arrive() {
        assert!(super::races().iter().all(|order| matches!(order, ['a', 'b'] | ['b', 'a'])));
    }
}
