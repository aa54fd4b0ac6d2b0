//! Coverage of send-receive pairs, of the outcomes of each site, and of contention.

use super::results::MessageResults;
use crate::{Ratio, Run, SelectedTests};
use gbt_model::TestId;
use gbt_model::messages::{Effect, Fact, Log, Op, Place};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// What the selected tests, and their exploration, covered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MessageCoverage {
    /// The communication events, one for each place where channels are made.
    pub events: Vec<Communication>,
    /// The pairs, under their send and their receive.
    pub pairs: BTreeMap<(Place, Place), Pair>,
    /// Who reached each outcome of each site.
    pub sites: BTreeMap<(Place, Op), BTreeMap<Effect, Reached>>,
}

/// The sites that may talk through the channels made at one place.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Communication {
    /// Where the channels are made.
    pub channel: Place,
    /// How many threads are at each end.
    pub class: Multiplicity,
    /// Whether its sends wait.
    pub sending: Blocking,
    /// Whether its receives wait.
    pub receiving: Blocking,
    pub sends: BTreeSet<Place>,
    pub receives: BTreeSet<Place>,
}

/// How many threads send and receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Multiplicity {
    OneToOne,
    ManyToOne,
    OneToMany,
    ManyToMany,
}

/// Whether the sites at one end wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocking {
    /// All can.
    Blocking,
    /// None does.
    NonBlocking,
    /// Some can.
    Mixed,
}

/// A send site and a receive site that may match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pair {
    /// Who made them match.
    pub reached: Reached,
    /// Whether the static analysis foresaw it. Otherwise it was observed.
    pub predicted: bool,
    /// Whether happens-before kept them apart in every explored run that had both on one channel.
    pub ruled_out: bool,
}

/// Who covered an item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reached {
    /// The tests that did, left to themselves.
    pub tests: BTreeSet<TestId>,
    /// The tests that did under exploration.
    pub explored: BTreeSet<TestId>,
}

impl Reached {
    /// Whether anyone did.
    pub fn is_covered(&self) -> bool {
        !(self.tests.is_empty() && self.explored.is_empty())
    }

    /// Whether `test` did.
    pub fn includes(&self, test: TestId) -> bool {
        self.tests.contains(&test) || self.explored.contains(&test)
    }
}

/// What is known about the channels made at one place.
#[derive(Default)]
struct Ends {
    bounded: bool,
    many: [bool; 2],
    sites: BTreeSet<(Place, Op)>,
}

impl MessageCoverage {
    /// Joins what the source says with what the tests of `selection` did.
    pub fn new(run: &Run, selection: &SelectedTests, results: &MessageResults) -> Self {
        let (mut coverage, mut channels) = (Self::default(), BTreeMap::<Place, Ends>::new());
        for channel in &results.graph.channels {
            let many = [channel.many_senders, channel.many_receivers];
            channels.insert(channel.at.clone(), Ends { bounded: channel.bounded, many, ..Ends::default() });
        }
        for site in &results.graph.sites {
            coverage.site(&site.at, site.op);
            for channel in &site.channels {
                channels.entry(channel.clone()).or_default().sites.insert((site.at.clone(), site.op));
            }
        }
        coverage.add_pairs(&channels, true);
        let mut possible = BTreeMap::<_, bool>::new();
        for (id, test, recording) in run.iter().filter(|(id, ..)| selection.contains(*id)) {
            count_threads(&recording.messages, &mut channels);
            coverage.add_all(&recording.messages.facts, &mut channels, |reached| reached.tests.insert(id));
            for explored in results.explorations.iter().filter(|explored| explored.is_of(test)) {
                coverage.add_all(&explored.facts, &mut channels, |reached| reached.explored.insert(id));
                explored.pairs.iter().for_each(|(pair, can)| *possible.entry(pair).or_default() |= can);
            }
        }
        coverage.add_pairs(&channels, false);
        for (sites, pair) in &mut coverage.pairs {
            pair.ruled_out = !pair.reached.is_covered() && possible.get(sites) == Some(&false);
        }
        coverage.events =
            channels.iter().filter(|(_, ends)| !ends.sites.is_empty()).map(communication).collect();
        coverage
    }

    fn site(&mut self, at: &Place, op: Op) -> &mut BTreeMap<Effect, Reached> {
        let outcomes = || op.effects().iter().map(|effect| (*effect, Reached::default())).collect();
        self.sites.entry((at.clone(), op)).or_insert_with(outcomes)
    }

    fn add_all(
        &mut self,
        facts: &BTreeSet<Fact>,
        channels: &mut BTreeMap<Place, Ends>,
        credit: impl Fn(&mut Reached) -> bool,
    ) {
        facts.iter().for_each(|fact| self.add(fact, channels, &credit));
        // A test can end on getting a message, before the sender has recorded that it sent it.
        let has_sent = |at: &Place| facts.iter().any(|fact| fact.at == *at && fact.effect == Effect::Sent);
        for fact in facts {
            let Some(at) = fact.from.clone().filter(|at| !has_sent(at)) else { continue };
            let known = self.sites.keys().find(|(site, op)| *site == at && op.sends());
            let op = known.map_or(Op::Send, |(_, op)| *op);
            self.add(&Fact { at, op, effect: Effect::Sent, from: None, ..fact.clone() }, channels, &credit);
        }
    }

    fn add(
        &mut self,
        fact: &Fact,
        channels: &mut BTreeMap<Place, Ends>,
        credit: impl Fn(&mut Reached) -> bool,
    ) {
        credit(self.site(&fact.at, fact.op).entry(fact.effect).or_default());
        if let Some(from) = &fact.from {
            credit(&mut self.pairs.entry((from.clone(), fact.at.clone())).or_default().reached);
        }
        if let Some(channel) = &fact.channel {
            let ends = channels.entry(channel.clone()).or_default();
            ends.bounded |= fact.bounded;
            ends.sites.insert((fact.at.clone(), fact.op));
        }
    }

    fn add_pairs(&mut self, channels: &BTreeMap<Place, Ends>, predicted: bool) {
        for ends in channels.values() {
            for send in ends.places(Op::sends) {
                for receive in ends.places(Op::receives) {
                    self.pairs.entry((send.clone(), receive)).or_default().predicted |= predicted;
                }
            }
        }
    }

    /// Forgets what lies wholly in files for which `keeps` does not hold.
    pub fn retain_files(&mut self, keeps: &dyn Fn(&str) -> bool) {
        self.pairs.retain(|(send, receive), _| keeps(&send.file) || keeps(&receive.file));
        self.sites.retain(|(at, _), _| keeps(&at.file));
        self.events.retain(|event| event.sends.iter().chain(&event.receives).any(|at| keeps(&at.file)));
    }

    /// How many pairs are covered, as `covers` judges.
    pub fn pair_score(&self, covers: impl Fn(&Reached) -> bool) -> Ratio {
        self.pairs.values().map(|pair| covers(&pair.reached)).collect()
    }

    /// How many outcomes of the sites of channels are.
    pub fn outcome_score(&self, covers: impl Fn(&Reached) -> bool) -> Ratio {
        self.site_score(false, covers)
    }

    /// How many outcomes of the sites of locks are.
    pub fn contention_score(&self, covers: impl Fn(&Reached) -> bool) -> Ratio {
        self.site_score(true, covers)
    }

    fn site_score(&self, locks: bool, covers: impl Fn(&Reached) -> bool) -> Ratio {
        let sites = self.sites.iter().filter(|((_, op), _)| op.locks() == locks);
        sites.flat_map(|(_, outcomes)| outcomes.values()).map(covers).collect()
    }

    /// The sends that nothing reached.
    pub fn unreached_sends(&self) -> BTreeSet<&Place> {
        let unreached = self.sites.iter().filter(|(_, outcomes)| !outcomes.values().any(Reached::is_covered));
        unreached.filter(|((_, op), _)| op.sends()).map(|((at, _), _)| at).collect()
    }
}

impl Ends {
    fn places(&self, is: fn(Op) -> bool) -> BTreeSet<Place> {
        self.sites.iter().filter(|(_, op)| is(*op)).map(|(at, _)| at.clone()).collect()
    }

    fn blocking(&self, is: fn(Op) -> bool) -> Blocking {
        let waits = |op: Op| !matches!(op, Op::TrySend | Op::TryRecv) && (self.bounded || op.receives());
        let kinds: BTreeSet<_> =
            self.sites.iter().filter(|(_, op)| is(*op)).map(|(_, op)| waits(*op)).collect();
        match (kinds.contains(&true), kinds.contains(&false)) {
            (true, true) => Blocking::Mixed,
            (true, false) => Blocking::Blocking,
            (false, _) => Blocking::NonBlocking,
        }
    }
}

/// Notes the ends of channels at which `log` has several threads.
fn count_threads(log: &Log, channels: &mut BTreeMap<Place, Ends>) {
    let mut first = BTreeMap::new();
    for event in log.events.values().filter(|event| event.fact.op.sends() || event.fact.op.receives()) {
        let end = usize::from(event.fact.op.receives());
        if *first.entry((event.object, end)).or_insert(event.thread) != event.thread
            && let Some(channel) = &event.fact.channel
        {
            channels.entry(channel.clone()).or_default().many[end] = true;
        }
    }
}

fn communication((channel, ends): (&Place, &Ends)) -> Communication {
    Communication {
        channel: channel.clone(),
        class: match ends.many {
            [false, false] => Multiplicity::OneToOne,
            [true, false] => Multiplicity::ManyToOne,
            [false, true] => Multiplicity::OneToMany,
            [true, true] => Multiplicity::ManyToMany,
        },
        sending: ends.blocking(Op::sends),
        receiving: ends.blocking(Op::receives),
        sends: ends.places(Op::sends),
        receives: ends.places(Op::receives),
    }
}

impl Communication {
    /// Its protocol in words: `many-to-one, non-blocking send, blocking receive`.
    pub fn protocol(&self) -> String {
        let class = match self.class {
            Multiplicity::OneToOne => "one-to-one",
            Multiplicity::ManyToOne => "many-to-one",
            Multiplicity::OneToMany => "one-to-many",
            Multiplicity::ManyToMany => "many-to-many",
        };
        let end = |blocking, sites: &BTreeSet<Place>| match blocking {
            _ if sites.is_empty() => "no",
            Blocking::Blocking => "blocking",
            Blocking::NonBlocking => "non-blocking",
            Blocking::Mixed => "mixed",
        };
        let (sending, receiving) = (end(self.sending, &self.sends), end(self.receiving, &self.receives));
        format!("{class}, {sending} send, {receiving} receive")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Catches `replace the body with true` in `Reached::is_covered`, and 1 more.
    #[test]
    fn what_no_test_has_reached_is_not_covered() {
        assert!(!Reached::default().is_covered());
    }

    /// Catches `replace the body with false` in `Reached::is_covered`, and 1 more.
    #[test]
    fn one_test_covers_it() {
        let reached =
            Reached { tests: BTreeSet::from([gbt_model::TestId::at(0)]), explored: BTreeSet::new() };
        assert!(reached.is_covered());
    }

    /// Catches `replace the body with false` in `Reached::includes`, and 1 more.
    #[test]
    fn a_test_counts_for_what_its_explored_orders_reach() {
        let reached = Reached { tests: BTreeSet::new(), explored: BTreeSet::from([gbt_model::TestId(0)]) };
        assert!(reached.includes(gbt_model::TestId(0)));
    }
}
