//! How a test waits for a future.

use super::template::{either, mark};
use super::{Dependencies, HelperItem};

/// The `block_on` of each crate that has one, after the crate's name.
const BLOCK_ON: [(&str, &str); 6] = [
    ("async_std", "task::block_on"),
    ("smol", "block_on"),
    ("pollster", "block_on"),
    ("futures_lite", "future::block_on"),
    ("futures_executor", "block_on"),
    ("futures", "executor::block_on"),
];

/// What a file gets whose package has no executor.
const OWN_BLOCK_ON: &str = "fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        match future.as_mut().poll(&mut context) {
            std::task::Poll::Ready(output) => return output,
            std::task::Poll::Pending => std::thread::yield_now(),
        }
    }
}";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Executor {
    /// The whole test runs in tokio, under `#[tokio::test]` if that is to be had.
    Tokio { has_macros: bool },
    /// Each future is passed to the function at this path.
    BlockOn(String),
}

impl Default for Executor {
    fn default() -> Self {
        Self::BlockOn("self::block_on".into())
    }
}

impl Executor {
    /// The runtime that the harness, and a test without tokio's macros, builds.
    pub const TOKIO_RUNTIME: &str =
        "tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()";

    /// The executor of a package with these `dependencies`. One that its tests `mention` comes first.
    pub fn choose(dependencies: &Dependencies, mention: impl Fn(&str) -> bool) -> Self {
        let has = |name: &str, feature: &str| {
            dependencies.features.get(name).is_some_and(|on| on.contains(feature))
        };
        let tokio = has("tokio", "rt").then(|| ("tokio", Self::Tokio { has_macros: has("tokio", "macros") }));
        let is_usable = |name: &str| {
            dependencies.features.contains_key(name) && (name != "futures" || has(name, "executor"))
        };
        let others = BLOCK_ON.into_iter().filter(|(name, _)| is_usable(name));
        let all = tokio
            .into_iter()
            .chain(others.map(|(name, path)| (name, Self::BlockOn(format!("{name}::{path}")))));
        all.min_by_key(|(name, _)| !mention(name)).map(|(_, executor)| executor).unwrap_or_default()
    }

    /// The helper that it needs in a file of tests.
    pub fn helper(&self) -> Option<HelperItem> {
        (*self == Self::default()).then(|| HelperItem {
            name: "block_on".into(),
            text: OWN_BLOCK_ON.into(),
            ..HelperItem::default()
        })
    }

    /// The template for the output of `future`.
    pub fn awaited(&self, future: &str) -> String {
        let (before, after) = match self {
            Self::Tokio { .. } => (String::new(), ".await"),
            Self::BlockOn(path) => (format!("{}(", mark(path)), ")"),
        };
        format!("{}{future}{}", either("gbt_wait(s, ", &before), either(")?", after))
    }
}
