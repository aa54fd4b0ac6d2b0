//! What the source says about threads and channels.

use super::{Op, Place};
use crate::prelude::*;
use alloc::collections::BTreeSet;
use serde::{Deserialize, Serialize};

/// The threads, channels and sites of a workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct Graph {
    pub threads: Vec<ThreadSite>,
    pub channels: Vec<Channel>,
    pub sites: Vec<OpSite>,
    /// The functions and spawned closures that hold such places.
    pub flows: Vec<Flow>,
}

/// A place where threads are spawned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadSite {
    /// The call.
    pub at: Place,
    /// Whether it stands in a loop, or in a function that one calls.
    pub repeated: bool,
}

/// A place where channels are made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    /// The call.
    pub at: Place,
    /// Whether a send can have to wait.
    pub bounded: bool,
    /// Whether several threads may send on one such channel.
    pub many_senders: bool,
    /// Whether several threads may receive from one.
    pub many_receivers: bool,
}

/// A place where a thread sends, receives or locks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct OpSite {
    pub at: Place,
    pub op: Op,
    /// Where the channels that may reach it are made.
    pub channels: BTreeSet<Place>,
}

/// The control flow of a function or a spawned closure, reduced to what other threads can notice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    /// The name of the function that it is, or stands in.
    pub function: String,
    /// The spawn, if it is a spawned closure.
    pub spawned_at: Option<Place>,
    /// Its operations, in source order.
    pub nodes: Vec<FlowNode>,
}

/// One operation of a [`Flow`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct FlowNode {
    pub at: Place,
    pub op: Op,
    /// Whether it can be the flow's first operation.
    pub first: bool,
    /// The indexes of the operations that can come next.
    pub next: BTreeSet<usize>,
}
