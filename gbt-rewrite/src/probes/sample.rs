//! The probe that samples a call.

use super::ProbeWriter;
use gbt_model::Slot;
use gbt_syntax::{Afterwards, Observed, ParameterName, SampledParameter, SampledResult};

impl ProbeWriter<'_> {
    pub(super) fn observe(&self, observed: &Observed, key: &str, bank: &str, is_async: bool) -> String {
        let Observed { slot: Slot(slot), returns, points, parameters } = observed;
        let output = if let SampledResult::Type(range) = returns {
            (self.copy)(range.clone())
        } else {
            "()".to_owned()
        };
        let has_probes = *returns != SampledResult::Nothing;
        let watched =
            parameters.iter().filter(|parameter| parameter.afterwards == Afterwards::Watched).count();
        let arguments: String = parameters.iter().map(|parameter| self.argument(parameter)).collect();
        format!(
            "let mut __gbt_s = __gbt::Call::<{output}, {points}, {watched}>::Unsampled; \
             if __gbt::is_sampled({bank}, {slot}) {{ __gbt::use_pick!(); \
             __gbt::Call::sample(&mut __gbt_s, {key}, {bank}, {slot}, [{has_probes}, {is_async}], \
             __gbt::token_of::<{output}>().gbt_sight(), &[{arguments}]); }} "
        )
    }

    fn argument(&self, parameter: &SampledParameter) -> String {
        let attrs = self.attributes(&parameter.attrs);
        let (function, role) = match parameter.afterwards {
            Afterwards::Nothing => ("seen", ""),
            Afterwards::Watched => ("watched", ""),
            Afterwards::Lost => ("seen", ".lost()"),
        };
        let (name, label) = match parameter.name.clone() {
            ParameterName::Written(name) => ((self.copy)(name.clone()), self.source.one_line(name)),
            ParameterName::Given(index) => (format!("__gbt_a{index}"), "_".to_owned()),
            ParameterName::Unread(ty) => {
                return format!("{attrs}__gbt::unread(&{:?}){role}, ", self.source.one_line(ty));
            }
        };
        // `#[async_trait]` has its own name for the receiver.
        let label = if label == "__self" { "self" } else { label.trim_start_matches("r#") };
        format!("{attrs}__gbt::{function}({label:?}, &{name}, __gbt::token(&{name}).gbt_sight()){role}, ")
    }
}
