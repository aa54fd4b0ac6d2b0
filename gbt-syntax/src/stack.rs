//! Room for recursion over deep syntax trees, and the limits on their depth.

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// A function whose expressions nest deeper than this is skipped.
pub const MAX_DEPTH: u32 = 500;

/// A file whose brackets nest deeper than this is not parsed at all.
pub(crate) const MAX_FILE_DEPTH: u32 = 4_000;

/// Runs `work` on a thread whose stack holds any tree within the limits. Only the pages used cost memory.
pub fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let mut work = Some(work);
    for megabytes in [1024, 128, 16] {
        let thread = std::thread::Builder::new().stack_size(megabytes << 20);
        let run = || work.take().map(|work| work());
        match std::thread::scope(|scope| thread.spawn_scoped(scope, run).map(|handle| handle.join())) {
            Ok(Ok(Some(result))) => return result,
            Ok(Err(panic)) => std::panic::resume_unwind(panic),
            Ok(Ok(None)) | Err(_) => {}
        }
    }
    work.expect("no thread started, so none took the work")()
}

/// Whether brackets nest deeper than `limit` in `tokens`.
pub(crate) fn brackets_exceed(tokens: &TokenStream, limit: u32) -> bool {
    let mut open = vec![tokens.clone().into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(_)) if open.len() > limit as usize => return true,
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    false
}

/// Whether expressions nest deeper than [`MAX_DEPTH`] in what `walk` goes through.
pub(crate) fn too_deep(walk: impl FnOnce(&mut Gauge)) -> bool {
    let mut gauge = Gauge { depth: 0, exceeded: false };
    walk(&mut gauge);
    gauge.exceeded
}

pub(crate) struct Gauge {
    depth: u32,
    exceeded: bool,
}

impl Visit<'_> for Gauge {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        self.exceeded |= self.depth == MAX_DEPTH;
        if !self.exceeded {
            self.depth += 1;
            visit::visit_expr(self, expr);
            self.depth -= 1;
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.exceeded |= brackets_exceed(&mac.tokens, MAX_DEPTH);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
