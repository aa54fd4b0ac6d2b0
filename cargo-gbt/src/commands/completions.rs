//! `cargo gbt completions`.

use crate::conclusion::Conclusion;
use clap::CommandFactory;
use clap_complete::Shell;
use gbt_engine::Result;

/// bash has one completion for each command, so this takes Cargo's over, and hands back what is not gbt's.
const THROUGH_CARGO: &str = r#"
_cargo_with_gbt() {
    if [[ ${COMP_WORDS[1]} == gbt && $COMP_CWORD -gt 1 ]]; then
        local COMP_WORDS=(cargo-gbt "${COMP_WORDS[@]:2}") COMP_CWORD=$((COMP_CWORD - 1))
        _cargo__gbt cargo-gbt "$2" "$3"
        return
    fi
    if ! declare -F _cargo >/dev/null; then
        source "$(rustc --print sysroot)/etc/bash_completion.d/cargo" 2>/dev/null || return
        complete -F _cargo_with_gbt -o bashdefault -o default cargo
    fi
    _cargo "$@"
}
complete -F _cargo_with_gbt -o bashdefault -o default cargo
"#;

/// Print a script that completes gbt's commands and flags in a shell
#[derive(Debug, clap::Args)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

pub fn run(args: &CompletionsArgs) -> Result<Conclusion> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "cargo-gbt", &mut script);
    let mut script = String::from_utf8_lossy(&script).into_owned();
    if args.shell == Shell::Bash {
        // clap_complete spells a program's name in two ways if it holds a hyphen, and then matches no subcommand.
        script = script.replace("cargo__subcmd__gbt", "cargo__gbt") + THROUGH_CARGO;
    }
    crate::ui::print(script)?;
    Ok(Conclusion::Fine)
}
