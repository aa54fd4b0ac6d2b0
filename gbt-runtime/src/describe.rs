//! The macro by which compiled code carries its own site map. `gbt_model::description` has the format.

/// Puts a description into the binary, whether or not anything calls the code around it.
#[doc(hidden)]
#[macro_export]
macro_rules! describe {
    ($fields:literal $(, $cfg:meta)*) => {
        $crate::keep_description!($crate::describe_with::concat!(
            "\x7fgbt-site ", $fields, " ", $crate::describe_with::module_path!(),
            $(" ", $crate::describe_with::cfg!($cfg),)* "\n"
        ));
    };
}

/// Lists a description in the section that the runtime reads at start.
#[cfg(all(target_os = "linux", not(gbt_portable), not(gbt_injected)))]
#[doc(hidden)]
#[macro_export]
macro_rules! keep_description {
    ($text:expr) => {
        $crate::list_in!("gbt_sites", $crate::describe_with::Text, $text);
    };
}

/// Keeps a description where a scan of the binary finds it.
#[cfg(not(all(target_os = "linux", not(gbt_portable), not(gbt_injected))))]
#[doc(hidden)]
#[macro_export]
macro_rules! keep_description {
    ($text:expr) => {
        const _: () = {
            #[used]
            static DESCRIPTION: $crate::describe_with::Text = $text;
        };
    };
}

/// What the macros name, in a place that the user's code cannot shadow.
#[doc(hidden)]
pub mod describe_with {
    pub use core::{cfg, concat, module_path};

    /// A description.
    pub type Text = &'static str;
}
