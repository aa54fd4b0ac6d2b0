//! `select!` and `select_biased!`, in terms of [`Select`](super::Select).

/// Waits on several channel operations, and runs the arm of one that is ready.
#[doc(hidden)]
#[macro_export]
macro_rules! __gbt_select {
    ($($arms:tt)*) => { $crate::__gbt_select_arms!(@split new [] [] $($arms)*) };
}

/// As `select!`, but the first arm that is ready wins.
#[doc(hidden)]
#[macro_export]
macro_rules! __gbt_select_biased {
    ($($arms:tt)*) => { $crate::__gbt_select_arms!(@split new_biased [] [] $($arms)*) };
}

/// Splits the arms, adds each to a `Select`, then branches on the index. The arms stand in no loop or closure
/// of the macro's, so `break` and `return` keep their meaning.
#[doc(hidden)]
#[macro_export]
macro_rules! __gbt_select_arms {
    (@split $new:ident $arms:tt $default:tt) => {{
        let mut select = $crate::sync::crossbeam::Select::$new();
        $crate::__gbt_select_arms!(@add select $arms [] $default)
    }};
    (@split $new:ident $arms:tt $default:tt , $($rest:tt)*) => {
        $crate::__gbt_select_arms!(@split $new $arms $default $($rest)*)
    };
    (@split $new:ident $arms:tt [] default $(($($timeout:expr_2021 $(,)?)?))? => $body:block $($rest:tt)*) => {
        $crate::__gbt_select_arms!(@split $new $arms [($($($timeout)?)?) $body] $($rest)*)
    };
    (@split $new:ident $arms:tt [] default $(($($timeout:expr_2021 $(,)?)?))? => $body:expr_2021 $(, $($rest:tt)*)?) => {
        $crate::__gbt_select_arms!(@split $new $arms [($($($timeout)?)?) { $body }] $($($rest)*)?)
    };
    (@split $new:ident [$($arms:tt)*] $default:tt $kind:ident $args:tt -> $result:pat => $body:block $($rest:tt)*) => {
        $crate::__gbt_select_arms!(@split $new [$($arms)* ($kind $args ($result) $body)] $default $($rest)*)
    };
    (@split $new:ident [$($arms:tt)*] $default:tt $kind:ident $args:tt -> $result:pat => $body:expr_2021 $(, $($rest:tt)*)?) => {
        $crate::__gbt_select_arms!(@split $new [$($arms)* ($kind $args ($result) { $body })] $default $($($rest)*)?)
    };

    (@add $select:ident [(recv ($end:expr_2021 $(,)?) $result:tt $body:tt) $($rest:tt)*] [$($added:tt)*] $default:tt) => {
        match $end {
            ref end => {
                let end: &$crate::sync::crossbeam::Receiver<_> = end;
                let index = $select.recv(end);
                $crate::__gbt_select_arms!(@add $select [$($rest)*] [$($added)* (index recv(end) $result $body)] $default)
            }
        }
    };
    (@add $select:ident [(send ($end:expr_2021, $message:expr_2021 $(,)?) $result:tt $body:tt) $($rest:tt)*] [$($added:tt)*] $default:tt) => {
        match $end {
            ref end => {
                let end: &$crate::sync::crossbeam::Sender<_> = end;
                let index = $select.send(end);
                $crate::__gbt_select_arms!(@add $select [$($rest)*] [$($added)* (index send(end, $message) $result $body)] $default)
            }
        }
    };
    (@add $select:ident [] $added:tt []) => {{
        let selected = $select.select();
        $crate::__gbt_select_arms!(@run selected $added)
    }};
    (@add $select:ident [] $added:tt [() $default:tt]) => {
        match $select.try_select() {
            ::core::result::Result::Ok(selected) => $crate::__gbt_select_arms!(@run selected $added),
            ::core::result::Result::Err(_) => $default,
        }
    };
    (@add $select:ident [] $added:tt [($timeout:expr_2021) $default:tt]) => {
        match $select.select_timeout($timeout) {
            ::core::result::Result::Ok(selected) => $crate::__gbt_select_arms!(@run selected $added),
            ::core::result::Result::Err(_) => $default,
        }
    };

    (@run $selected:ident [$(($index:ident $method:ident $args:tt ($result:pat) $body:tt))*]) => {
        $(if $selected.index() == $index {
            let $result = $selected.$method $args;
            $body
        } else)* {
            let _ = &$selected;
            ::core::unreachable!("a selection has only the operations that were added to it")
        }
    };
}
