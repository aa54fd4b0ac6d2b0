//! Values as Rust expressions.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A type whose values a test can write down. Each method gives `None` where no expression equals the value.
pub trait Literal: Debug {
    /// An expression of exactly this type.
    fn exact(&self) -> Option<String>;

    /// The plainest expression that `==` accepts on its right.
    fn loose(&self) -> Option<String> {
        self.exact()
    }

    /// As [`Literal::exact`], for a reference to the value.
    fn exact_reference(&self) -> Option<String> {
        Some(format!("&{}", self.exact()?))
    }

    /// As [`Literal::loose`], for a reference to the value.
    fn loose_reference(&self) -> Option<String> {
        self.exact_reference()
    }

    /// What `len` gives, if it has that method.
    fn length(&self) -> Option<usize> {
        None
    }
}

macro_rules! literals {
    ($($($type:ty),+ => |$value:ident| $text:expr;)*) => {$($(
        impl Literal for $type {
            fn exact(&self) -> Option<String> {
                let $value = self;
                $text
            }
        }
    )+)*};
}

literals! {
    (), bool, char, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize => |it| Some(format!("{it:?}"));
    f32 => |it| float("f32", format!("{it:?}"));
    f64 => |it| float("f64", format!("{it:?}"));
    Ordering => |it| Some(format!("std::cmp::Ordering::{it:?}"));
    Duration => |it| Some(format!("std::time::Duration::new({}, {})", it.as_secs(), it.subsec_nanos()));
    SystemTime => |it| Some(format!("std::time::UNIX_EPOCH + {}", it.duration_since(UNIX_EPOCH).ok()?.exact()?));
}

fn float(name: &str, text: String) -> Option<String> {
    match text.as_str() {
        "NaN" => None,
        "inf" => Some(format!("{name}::INFINITY")),
        "-inf" => Some(format!("{name}::NEG_INFINITY")),
        _ => Some(text),
    }
}

macro_rules! strings {
    ($($type:ty => $exact:literal, $reference:literal;)*) => {$(
        impl Literal for $type {
            fn exact(&self) -> Option<String> {
                Some(format!($exact, self))
            }
            fn loose(&self) -> Option<String> {
                Some(format!("{self:?}"))
            }
            fn exact_reference(&self) -> Option<String> {
                Some(format!($reference, self))
            }
            fn loose_reference(&self) -> Option<String> {
                self.loose()
            }
            fn length(&self) -> Option<usize> {
                Some(self.len())
            }
        }
    )*};
}

strings! {
    str => "*{:?}", "{:?}";
    String => "{:?}.to_string()", "&{:?}.to_string()";
    Cow<'_, str> => "{:?}.into()", "&{:?}.into()";
}

fn list<T: Literal>(items: &[T]) -> Option<String> {
    Some(format!("[{}]", items.iter().map(T::exact).collect::<Option<Vec<_>>>()?.join(", ")))
}

impl<T: Literal> Literal for [T] {
    fn exact(&self) -> Option<String> {
        Some(format!("{}[..]", list(self)?))
    }
    fn loose_reference(&self) -> Option<String> {
        list(self)
    }
    fn length(&self) -> Option<usize> {
        Some(self.len())
    }
}

impl<T: Literal> Literal for Vec<T> {
    fn exact(&self) -> Option<String> {
        Some(format!("vec!{}", list(self)?))
    }
    fn loose(&self) -> Option<String> {
        list(self)
    }
    fn length(&self) -> Option<usize> {
        Some(self.len())
    }
}

impl<T: Literal, const N: usize> Literal for [T; N] {
    fn exact(&self) -> Option<String> {
        list(self)
    }
}

impl<T: Literal + ?Sized> Literal for &T {
    fn exact(&self) -> Option<String> {
        // An operator binds less tightly than `&`.
        T::exact_reference(self)
            .map(|it| if it.starts_with("&std::time::UNIX") { format!("&({})", &it[1..]) } else { it })
    }
    fn loose(&self) -> Option<String> {
        T::loose_reference(self).filter(|it| !it.starts_with('&')).or_else(|| self.exact())
    }
    fn length(&self) -> Option<usize> {
        T::length(self)
    }
}

impl<T: Literal> Literal for Option<T> {
    fn exact(&self) -> Option<String> {
        self.as_ref().map_or(Some("None".into()), |value| Some(format!("Some({})", value.exact()?)))
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))*) => {$(
        impl<$($part: Literal),+> Literal for ($($part,)+) {
            fn exact(&self) -> Option<String> {
                Some(format!("({})", [$(self.$index.exact()?),+].join(", ")))
            }
        }
    )*};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) }

#[cfg(test)]
mod tests {
    use super::*;

    /// Each expected text is also the right-hand side of a comparison that compiles and holds.
    macro_rules! states {
        ($value:expr, $expected:expr) => {
            assert_eq!($value, $expected);
            assert_eq!(
                Literal::loose(&$value).unwrap().replace(' ', ""),
                stringify!($expected).replace(' ', "")
            );
        };
    }

    #[test]
    fn a_literal_equals_its_value() {
        states!(String::from("a\n"), "a\n");
        states!(Some(String::from("a")), Some("a".to_string()));
        states!(vec![vec![1u8], vec![]], [vec![1], vec![]]);
        states!(&[0.5f32][..], [0.5]);
        states!((Some(&[1][..]), -f64::INFINITY), (Some(&[1][..]), f64::NEG_INFINITY));
        states!(&UNIX_EPOCH, &(std::time::UNIX_EPOCH + std::time::Duration::new(0, 0)));
        assert_eq!(Some(f64::NAN).loose(), None);
    }
}
