//! Describes one call from test code, step by step.
//!
//! A call beneath it is told only from the moment at which a watched point runs in it or beneath it.

use super::super::view::Viewed;
use super::{Observer, Roots, Seen, WatchedPoint, log};
use gbt_model::propagation::{Detail, DetailKind, Print, Scalar, Shown, Site, TracedEvent};

/// The work after which only the ends of the calls that were begun are told.
const BUDGET: usize = 1 << 21;
/// What one detail costs beside its values, which bounds them to about 20,000.
const DETAIL_COST: usize = 64;
/// The work after which arguments are no longer described.
const ARGUMENT_BUDGET: usize = 1 << 22;

pub struct Zoom {
    ordinal: u64,
    /// Whether the call is running.
    inside: bool,
    frames: Vec<ZoomFrame>,
    /// How many frames, from the outermost on, are being told.
    told: usize,
    spent: usize,
    spent_on_arguments: usize,
}

struct ZoomFrame {
    function: Site,
    arguments: Vec<Shown>,
    step: Option<Site>,
}

impl Zoom {
    pub fn new(ordinal: u64) -> Self {
        Self { ordinal, inside: false, frames: Vec::new(), told: 0, spent: 0, spent_on_arguments: 0 }
    }

    fn tell(&mut self, kind: DetailKind, site: Site, values: Vec<Shown>) {
        let within = self.spent <= BUDGET;
        self.spent += DETAIL_COST;
        log::emit(TracedEvent::Detail(Detail { kind, site, values }));
        if within && self.spent > BUDGET {
            log::emit(TracedEvent::Cut(site.function()));
        }
    }

    fn tell_values(&mut self, kind: DetailKind, site: Site, values: &[Seen<'_>]) {
        let viewed = Viewed::of(values, true);
        self.tell(kind, site, viewed.shown);
        if self.spent <= BUDGET {
            self.spent = (self.spent + viewed.cost).min(BUDGET);
        }
    }

    /// Starts to tell every frame of the stack, each with the statement that it is in.
    fn tell_stack(&mut self) {
        while let Some(frame) = self.frames.get_mut(self.told) {
            let (function, arguments, step) =
                (frame.function, std::mem::take(&mut frame.arguments), frame.step);
            self.tell(DetailKind::Enter, function, arguments);
            if let Some(step) = step {
                self.tell(DetailKind::Step, step, Vec::new());
            }
            self.told += 1;
        }
    }
}

impl Observer for Zoom {
    fn enter(&mut self, function: Site, arguments: &[Seen<'_>]) {
        let is_root = self.frames.is_empty();
        if is_root {
            self.inside = Roots::start().0 == self.ordinal;
        }
        let describe = self.inside && self.spent_on_arguments <= ARGUMENT_BUDGET;
        let viewed = if describe { Viewed::of(arguments, true) } else { Viewed::default() };
        self.spent_on_arguments += viewed.cost;
        self.frames.push(ZoomFrame { function, arguments: viewed.shown, step: None });
        if is_root && self.inside {
            self.tell_stack();
        }
    }

    fn leave(&mut self, outputs: Option<&[Seen<'_>]>) {
        let Some(frame) = self.frames.pop() else { return };
        if self.told > self.frames.len() {
            self.told -= 1;
            // A panic has no outputs, and a return has at least one.
            self.tell_values(DetailKind::Leave, frame.function, outputs.unwrap_or_default());
        }
        if self.frames.is_empty() {
            Roots::end();
            if self.inside {
                log::finish();
            }
        }
    }

    fn step(&mut self, site: Site) -> bool {
        let is_told = self.told == self.frames.len();
        let Some(frame) = self.frames.last_mut().filter(|frame| frame.function == site.function()) else {
            return false;
        };
        frame.step = Some(site);
        self.inside && is_told && self.spent <= BUDGET
    }

    fn state(&mut self, site: Site, variables: &[Seen<'_>]) {
        self.tell_values(DetailKind::Step, site, variables);
    }

    fn point(&mut self, point: WatchedPoint, value: Option<Scalar>) {
        if self.frames.is_empty() {
            // The survey counts a closure that test code runs as a call.
            Roots::start();
            Roots::end();
        } else if self.inside && self.spent <= BUDGET {
            self.tell_stack();
            let shown = value.map(|value| Shown {
                name: "".into(),
                print: Print { hash: value.low ^ value.high.rotate_left(32), gap: None },
                text: value.to_string().into(),
            });
            self.tell(DetailKind::Point, point.site, shown.into_iter().collect());
        }
    }
}
