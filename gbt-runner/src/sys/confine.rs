//! Landlock. It binds one thread and all that the thread starts, so nothing has to run between `fork` and `exec`.

use super::linux::on_own_thread;
use camino::Utf8PathBuf;
use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use once_cell::sync::Lazy;
use std::io;

/// Whether the kernel confines writes.
pub fn can_confine() -> bool {
    static CAN: Lazy<bool> =
        Lazy::new(|| on_own_thread(|| restrict(&[], true)).is_ok_and(|status| status != RulesetStatus::NotEnforced));
    *CAN
}

/// Does `work`. The processes that it starts can write only below `writable`, and with `own_signals` can signal only
/// each other, as far as the kernel offers that.
pub fn confined<T: Send>(writable: &[Utf8PathBuf], own_signals: bool, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if !can_confine() {
        return Ok(work());
    }
    on_own_thread(|| restrict(writable, own_signals).map(|_| work()).map_err(io::Error::other))
}

fn restrict(writable: &[Utf8PathBuf], own_signals: bool) -> Result<RulesetStatus, RulesetError> {
    // Later versions add only rights that change no file, such as that to set a terminal's modes.
    let writing = AccessFs::from_write(ABI::V3);
    let mut rules = Ruleset::default().handle_access(writing)?;
    if own_signals {
        rules = rules.scope(Scope::Signal)?;
    }
    Ok(rules.create()?.add_rules(path_beneath_rules(writable, writing))?.restrict_self()?.ruleset)
}
