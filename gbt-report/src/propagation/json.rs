//! The parts of a mutant's entry in the JSON report that come from tracing it.

use super::wording::Wording;
use gbt_analysis::propagation::{Explained, Measures, PathMeasures, Propagation, SAFE_BITS};
use serde_json::{Value, json};

/// The value of a survivor's `explanation`.
pub fn explanation_json(explained: &Explained, wording: &Wording) -> Value {
    let evidence = json!(explained.explanation);
    json!({
        "text": wording.lines(),
        "advice": wording.advice,
        "sampled": explained.sampled,
        "set_aside": explained.set_aside,
        "evidence": evidence[explained.explanation.reason().name()],
        "solver": explained.solved,
    })
}

/// The value of a mutant's `propagation`.
pub fn propagation_json(propagation: &Propagation) -> Value {
    let path = |path: &PathMeasures| {
        let more = json!({
            "lower_path": path.measures.lower_path,
            "branches": path.branches,
            "length": path.length,
            "test": path.test,
            "input": path.call,
        });
        with_measures(&path.measures, more)
    };
    let paths: Value = propagation.paths.iter().map(path).collect();
    let more = json!({ "paths": paths, "left_out": propagation.left_out, "sampled": propagation.sampled });
    with_measures(&propagation.measures, more)
}

fn with_measures(measures: &Measures, mut value: Value) -> Value {
    let Measures { inputs, ep, fep, cc1, cc2, p_fep, squeeziness, with_upper, .. } = *measures;
    for (key, count) in [("inputs", inputs), ("ep", ep), ("fep", fep), ("cc1", cc1), ("cc2", cc2)] {
        value[key] = count.into();
    }
    for (key, figure) in [("p_fep", p_fep), ("squeeziness", squeeziness), ("with_upper", with_upper)] {
        value[key] = figure.into();
    }
    value["safe"] = (squeeziness <= SAFE_BITS).into();
    value
}
