//! Enums whose variants have names in flags, scripts and reports.

/// Defines an enum, with `ALL`, a method that gives each variant's name, and a `Display` that shows that name.
macro_rules! named {
    ($(#[$meta:meta])* pub enum $name:ident, by $method:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        wire! {
            $(#[$meta])*
            pub enum $name {
                $($(#[$doc])* $variant,)*
            }
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];

            /// What flags, scripts and reports call it.
            pub fn $method(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.$method())
            }
        }
    };
}
