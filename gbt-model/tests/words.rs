//! Code in sentences.

use gbt_model::words::{Phrase, code, phrases};
use proptest::prelude::*;

#[test]
fn a_backtick_in_code_gets_a_longer_fence() {
    assert_eq!(code("c == '`'"), "``c == '`'``");
    assert_eq!(code("`x"), "`` `x ``");
    assert_eq!(phrases("a ` alone"), [Phrase::Prose("a ` alone")]);
}

proptest! {
    #[test]
    fn code_is_read_back_as_it_was_written(first in "[` aé]{0,8}", second in "[` aé]{0,8}") {
        let sentence = format!("{} is not {}", code(&first), code(&second));
        prop_assert_eq!(phrases(&sentence), [Phrase::Code(&first), Phrase::Prose(" is not "), Phrase::Code(&second)]);
    }
}
