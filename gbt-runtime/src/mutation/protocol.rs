//! This side's copy of `gbt_model::mutation::observation`, which documents each value.

use std::ffi::CStr;

pub const MUTANT_VAR: &CStr = c"GBT_MUTANT";
pub const LOG_VAR: &CStr = c"GBT_OBSERVE";
pub const STEPS_VAR: &CStr = c"GBT_STEPS";
pub const OUT_OF_STEPS: i32 = 113;

pub const STEPS: u64 = 0;
pub const THREADS: u64 = 1;

pub const REACHED: u64 = 1;
pub const COMPARED: u64 = 1 << 32;
pub const OPAQUE: u64 = 1 << 33;
pub const EFFECTS: u64 = 1 << 34;

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_model::mutation::{Switch, observation as model};

    #[test]
    fn both_sides_agree() {
        let names = [MUTANT_VAR, LOG_VAR, STEPS_VAR].map(|name| name.to_str().unwrap());
        assert_eq!(names, [Switch::VAR, model::LOG_VAR, model::STEPS_VAR]);
        assert_eq!((OUT_OF_STEPS, STEPS, THREADS), (model::OUT_OF_STEPS, model::STEPS, model::THREADS));
        let flags = [model::REACHED, model::COMPARED, model::OPAQUE, model::EFFECTS];
        assert_eq!([REACHED, COMPARED, OPAQUE, EFFECTS], flags);
    }
}
