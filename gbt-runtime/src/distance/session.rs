//! One candidate: the values that the harness reads, and what it sees of the results.

use gbt_model::generation::{Access, Check, CheckRoot, Stated, TrialOrders};
use gbt_model::wire::Decoder;
use std::panic::{self, AssertUnwindSafe};
use std::task::{Context, Poll, Waker};

/// How often a future is polled before any time is given to it.
const TURNS: u32 = 32;

/// How many getters and fields deep a value is looked into, where a getter counts twice.
const MAX_DEPTH: u32 = 5;

/// The most checks of one value.
const MAX_CHECKS: usize = 160;

/// The most bytes of a lent buffer that a test states.
const MAX_LENT: usize = 1200;

/// A buffer that a value of the candidate has borrowed.
pub struct Loan(*mut dyn AsRef<[u8]>);

/// The state of the harness during one candidate. Each method that reads gives `None` on a malformed request.
#[derive(Default)]
pub struct Session {
    request: Vec<u8>,
    at: usize,
    pub(super) is_thorough: bool,
    views: Option<Vec<u32>>,
    patience: u32,
    pub(super) checks: Vec<Check>,
    /// The value that is being looked at: where it starts, the way to it, how deep that is, and its first check.
    root: CheckRoot,
    path: Vec<Access>,
    depth: u32,
    first_check: usize,
    /// How many calls have returned.
    pub(super) calls: u32,
    /// Whether the last call gave `None`, or that or a step gave `Err`.
    pub refused: bool,
    /// How many milliseconds its futures have been given, and whether one needed more.
    pub(super) waited: u32,
    pub(super) is_waiting: bool,
    /// Each loan, with the number of the call that took it and its place among the arguments.
    loans: Vec<(u32, u32, Loan)>,
}

impl Session {
    pub(super) fn start(&mut self, orders: &TrialOrders, request: &[u8]) {
        let TrialOrders { is_thorough, patience, views, .. } = orders.clone();
        *self = Self { request: request.to_vec(), is_thorough, patience, views, ..Self::default() };
    }

    fn read<T>(&mut self, read: impl FnOnce(&mut &[u8]) -> Option<T>) -> Option<T> {
        let mut reader = self.request.get(self.at..)?;
        let value = read(&mut reader)?;
        self.at = self.request.len() - reader.len();
        Some(value)
    }

    /// Reads a choice, a count or a `bool`.
    pub fn number(&mut self) -> Option<u64> {
        self.read(|reader| reader.number())
    }

    /// Reads an integer.
    pub fn int(&mut self) -> Option<i128> {
        self.read(|reader| Some(i128::from(reader.word()?) | i128::from(reader.word()?) << 64))
    }

    /// Reads a float.
    pub fn float(&mut self) -> Option<f64> {
        self.read(|reader| reader.word()).map(f64::from_bits)
    }

    /// Reads a character.
    pub fn char(&mut self) -> Option<char> {
        char::from_u32(self.number()?.try_into().ok()?)
    }

    /// Reads a string.
    pub fn text(&mut self) -> Option<String> {
        self.read(|reader| reader.text())
    }

    /// Reads a list, whose items are either all there, or one item to be read again and again.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let head = self.number()?;
        let (first, mut items) = (self.at, Vec::with_capacity((head >> 1) as usize));
        while items.len() < (head >> 1) as usize {
            if head & 1 == 1 {
                self.at = first;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Reads an array.
    pub fn array<T, const N: usize>(&mut self, item: impl FnMut(&mut Self) -> Option<T>) -> Option<[T; N]> {
        self.list(item)?.try_into().ok()
    }

    /// Counts a call that has returned.
    pub fn called(&mut self) {
        self.calls += 1;
    }

    /// `buffer`, for a value that keeps it until the candidate ends.
    #[allow(unsafe_code)]
    pub fn lend<T: AsRef<[u8]> + 'static>(buffer: T) -> (&'static mut T, Loan) {
        let buffer = Box::into_raw(Box::new(buffer));
        // SAFETY: the box is never freed, and the loan is read only in `end_loans`.
        (unsafe { &mut *buffer }, Loan(buffer))
    }

    /// Notes that the last call took `loan` as the argument at `index`.
    pub fn lent(&mut self, index: u32, loan: Loan) {
        self.loans.push((self.calls - 1, index, loan));
    }

    /// Looks at what the borrowers have left in the buffers.
    #[allow(unsafe_code)]
    pub(super) fn end_loans(&mut self) {
        for (call, index, Loan(buffer)) in std::mem::take(&mut self.loans) {
            // SAFETY: every value of the candidate has been dropped, the borrower among them. It was given the buffer for a
            // lifetime of its own, so it can have passed it to nothing that lives longer.
            let bytes = unsafe { (*buffer).as_ref() };
            let seen = match std::str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_LENT) {
                Some(text) => Stated::Literal(format!("{text:?}"), String::new()),
                None if bytes.len() <= MAX_LENT / 20 => Stated::Literal(format!("{bytes:?}"), String::new()),
                None => Stated::Length(bytes.len() as u64),
            };
            self.checks.push(Check { call, root: CheckRoot::After(index), path: Vec::new(), seen });
        }
    }

    /// `future`, which gives `None` where it would keep a test waiting.
    pub fn bounded<F: Future>(&mut self, future: F) -> impl Future<Output = Option<F::Output>> {
        let (mut future, mut turns) = (Box::pin(future), 0);
        std::future::poll_fn(move |context| match future.as_mut().poll(context) {
            Poll::Ready(output) => Poll::Ready(Some(output)),
            Poll::Pending if self.gives_up(&mut turns) => Poll::Ready(None),
            Poll::Pending => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
        })
    }

    fn gives_up(&mut self, turns: &mut u32) -> bool {
        *turns += 1;
        self.is_waiting = *turns > TURNS && self.waited >= self.patience;
        if *turns > TURNS && !self.is_waiting {
            std::thread::sleep(std::time::Duration::from_millis(1));
            self.waited += 1;
        }
        self.is_waiting
    }

    /// The output of a [bounded](Session::bounded) future that needs no runtime.
    pub fn wait<F: Future>(&mut self, future: F) -> Option<F::Output> {
        let mut future = std::pin::pin!(self.bounded(future));
        loop {
            if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return output;
            }
        }
    }

    /// Starts on a value of the last call or, before it, of the next. Says whether that is wanted.
    pub fn at(&mut self, root: CheckRoot) -> bool {
        (self.root, self.first_check) = (root, self.checks.len());
        self.is_thorough || !matches!(root, CheckRoot::Before(_))
    }

    /// Looks at a part of the value in hand, which lies so much `deeper`. If that panics, no more is seen of it.
    pub fn inside(&mut self, access: Access, deeper: u32, look: &mut dyn FnMut(&mut Self) -> Option<()>) {
        let is_shunned = match (access, &self.views) {
            (Access::View(view), Some(views)) => deeper > 1 && !views.contains(&view),
            _ => false,
        };
        if is_shunned || self.depth + deeper > MAX_DEPTH || self.checks.len() - self.first_check > MAX_CHECKS
        {
            return;
        }
        self.path.push(access);
        self.depth += deeper;
        _ = panic::catch_unwind(AssertUnwindSafe(|| look(self)));
        self.depth -= deeper;
        self.path.pop();
    }

    /// Adds what is seen of the value in hand.
    pub fn note(&mut self, seen: Stated) {
        let call = self.calls - u32::from(!matches!(self.root, CheckRoot::Before(_)));
        self.checks.push(Check { call, root: self.root, path: self.path.clone(), seen });
    }
}
