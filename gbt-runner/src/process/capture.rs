//! A process's output, in bounded memory.

use std::collections::VecDeque;

/// The start and the end of some output.
pub struct Capture {
    /// How many bytes are kept at each end.
    kept: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    /// For output that people read, of which a test can make any amount.
    pub fn bounded() -> Self {
        Self { kept: 1 << 17, ..Self::whole() }
    }

    /// For output that is data.
    pub fn whole() -> Self {
        Self { kept: usize::MAX, head: Vec::new(), tail: VecDeque::new(), dropped: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.kept - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.kept);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    pub fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head.extend(format!("\n[{} bytes left out]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
