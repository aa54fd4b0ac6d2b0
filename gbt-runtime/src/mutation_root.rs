//! The root of `__gbt_mutation`: the runtime of a mutation run, which needs no probes.

pub mod mutation;
