//! Turns gbt's site map into probes and mutant switches.
