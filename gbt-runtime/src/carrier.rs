//! The probes of `?`, over every type that it works on in stable Rust.

use crate::counters::generated::condition;
use crate::platform::Bank;
use crate::sampling::SampledCall;
use std::ops::ControlFlow;
use std::task::Poll;

/// An operand of `?`.
#[diagnostic::on_unimplemented(message = "the `?` operator cannot be applied to type `{Self}`")]
pub trait Carrier {
    /// What `?` gives when it goes on.
    type Output;
    /// What it returns with: an `ErrResidual`, `Nothing` or a `Break`.
    type Residual;

    /// Whether `?` would return.
    fn fails(&self) -> bool;

    /// Takes the value apart as `?` does.
    fn split(self) -> Result<Self::Output, Self::Residual>;
}

/// The residual of a `Result`, also inside a `Poll`.
pub struct ErrResidual<E>(E);
/// The residual of an `Option`.
pub struct Nothing;
/// The residual of a `ControlFlow`.
pub struct Break<B>(B);

macro_rules! carriers {
    ($(<$($param:ident),*> $type:ty => $output:ty, $residual:ty {
        $fails:pat => $left:expr, $($goes_on:pat => $value:expr,)*
    })*) => {$(
        impl<$($param),*> Carrier for $type {
            type Output = $output;
            type Residual = $residual;

            #[inline(always)]
            #[allow(unused_variables, clippy::redundant_pattern_matching, reason = "`split` shares the pattern")]
            fn fails(&self) -> bool {
                matches!(self, $fails)
            }

            #[inline(always)]
            fn split(self) -> Result<$output, $residual> {
                match self {
                    $fails => Err($left),
                    $($goes_on => Ok($value),)*
                }
            }
        }
    )*};
}

carriers! {
    <T> Option<T> => T, Nothing { None => Nothing, Some(value) => value, }
    <T, E> Result<T, E> => T, ErrResidual<E> { Err(error) => ErrResidual(error), Ok(value) => value, }
    <B, C> ControlFlow<B, C> => C, Break<B> { ControlFlow::Break(value) => Break(value), ControlFlow::Continue(value) => value, }
    <T, E> Poll<Result<T, E>> => Poll<T>, ErrResidual<E> {
        Poll::Ready(Err(error)) => ErrResidual(error),
        Poll::Ready(Ok(value)) => Poll::Ready(value),
        Poll::Pending => Poll::Pending,
    }
    <T, E> Poll<Option<Result<T, E>>> => Poll<Option<T>>, ErrResidual<E> {
        Poll::Ready(Some(Err(error))) => ErrResidual(error),
        Poll::Ready(Some(Ok(value))) => Poll::Ready(Some(value)),
        Poll::Ready(None) => Poll::Ready(None),
        Poll::Pending => Poll::Pending,
    }
}

/// The return type of a function in which `?` can leave with `Residual`.
#[diagnostic::on_unimplemented(message = "`?` cannot return this from a function whose result is `{Self}`")]
pub trait Returned<Residual> {
    /// An operand of `?` that leaves with a value of this type and needs no more conversion.
    type Ready<T>;

    /// The operand that goes on with `value`.
    fn go_on<T>(value: T) -> Self::Ready<T>;

    /// Converts `residual` as `?` would, shows the result to `see`, and gives the operand that leaves with it.
    fn leave<T>(residual: Residual, see: impl FnOnce(&Self)) -> Self::Ready<T>;
}

impl<U> Returned<Nothing> for Option<U> {
    type Ready<T> = Option<T>;

    fn go_on<T>(value: T) -> Option<T> {
        Some(value)
    }

    fn leave<T>(_: Nothing, see: impl FnOnce(&Self)) -> Option<T> {
        see(&None);
        None
    }
}

impl<B, C> Returned<Break<B>> for ControlFlow<B, C> {
    type Ready<T> = ControlFlow<B, T>;

    fn go_on<T>(value: T) -> ControlFlow<B, T> {
        ControlFlow::Continue(value)
    }

    fn leave<T>(Break(value): Break<B>, see: impl FnOnce(&Self)) -> ControlFlow<B, T> {
        let returned = Self::Break(value);
        see(&returned);
        returned.map_continue(|_| unreachable!("it was made a `Break` above"))
    }
}

macro_rules! returns_errors {
    ($($type:ty: $wrap:expr;)*) => {$(
        impl<U, E, F: From<E>> Returned<ErrResidual<E>> for $type {
            type Ready<T> = Result<T, F>;

            #[inline(always)]
            fn go_on<T>(value: T) -> Result<T, F> {
                Ok(value)
            }

            #[track_caller]
            fn leave<T>(ErrResidual(error): ErrResidual<E>, see: impl FnOnce(&Self)) -> Result<T, F> {
                let returned: Self = $wrap(F::from(error));
                see(&returned);
                match returned.split() {
                    Err(ErrResidual(error)) => Err(error),
                    Ok(_) => unreachable!("it was made an error above"),
                }
            }
        }
    )*};
}

returns_errors! {
    Result<U, F>: Err;
    Poll<Result<U, F>>: |error| Poll::Ready(Err(error));
    Poll<Option<Result<U, F>>>: |error| Poll::Ready(Some(Err(error)));
}

/// Counts an operand of `?`: in `slot` if it goes on, and in the next if it returns.
#[inline(always)]
pub fn tried<C: Carrier>(operand: C, bank: Bank, slot: usize) -> C {
    condition(operand.fails(), bank, slot);
    operand
}

/// As [`tried`], and records what the function returns if `?` leaves it.
#[inline(always)]
#[track_caller]
pub fn tried_out<C: Carrier, R: Returned<C::Residual>, const POINTS: usize, const WATCHED: usize>(
    operand: C,
    bank: Bank,
    slot: usize,
    call: &SampledCall<R, POINTS, WATCHED>,
) -> R::Ready<C::Output> {
    match tried(operand, bank, slot).split() {
        Ok(value) => R::go_on(value),
        Err(residual) => R::leave(residual, |returned| call.returns(returned)),
    }
}
