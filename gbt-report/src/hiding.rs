//! A place where a fault could hide, in sentences. Code stands between backticks.

use crate::Report;
use crate::text::percent;
use gbt_analysis::Hiding;
use gbt_model::words::{code, counted};

const AT_THE_EDGE: &str = "assert on inputs just either side of where the output changes";

pub(crate) struct HidingWording {
    /// How much is lost.
    pub loss: String,
    /// Each of the two calls, with the value that the output forgets.
    pub calls: [String; 2],
    /// What both gave.
    pub output: String,
    /// What to assert.
    pub advice: String,
}

impl HidingWording {
    pub fn of(place: &Hiding, report: &Report) -> Self {
        let (loss, map) = (place.loss, &place.function.map);
        let name = map.name.rsplit("::").next().unwrap_or_default();
        let call = |arguments: &str| code(format!("{name}({arguments})"));
        let (inputs, outputs) = (counted(loss.values, "input"), counted(loss.outputs, "output"));
        let mut wording = Self {
            loss: format!("loses {} of its input: {inputs} gave {outputs}", percent(loss.share())),
            calls: place.inputs.map(call),
            output: format!("both give {}", code(place.output)),
            advice: match place.contrast {
                Some((input, output)) => format!("{AT_THE_EDGE}; {} gives {}", call(input), code(output)),
                None if loss.outputs > 1 => AT_THE_EDGE.to_owned(),
                None => "assert on an input that gives another output".to_owned(),
            },
        };
        if let Some(expression) = &place.expression {
            let (text, line) = (
                code(report.source(&map.file).excerpt(expression.point.span)),
                expression.point.span.start.line,
            );
            for (call, value) in wording.calls.iter_mut().zip(expression.values) {
                *call += &format!(", in which it is {}", code(value));
            }
            wording.loss += &format!(", and {} of {text} at line {line}", percent(expression.loss.share()));
            wording.advice = format!(
                "assert on {text} itself, in a function of its own or a `gbt::property!`, or on an input where it decides the output"
            );
        }
        wording
    }
}
