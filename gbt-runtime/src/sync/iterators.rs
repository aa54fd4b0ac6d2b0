//! The iterators over a channel's messages, which std's receivers and crossbeam's have alike.

/// Defines `Iter`, `TryIter` and `IntoIter` over the `Receiver` of the calling module, and the methods that make them.
macro_rules! iterators {
    () => {
        iterators! {
            Iter<'a, T>(&'a Receiver<T>), Endless;
            TryIter<'a, T>(&'a Receiver<T>), None;
            IntoIter<T>(Receiver<T>), Endless;
        }

        impl<T> Receiver<T> {
            /// The messages, until the channel is empty and disconnected.
            #[track_caller]
            pub fn iter(&self) -> Iter<'_, T> {
                Iter { rx: self, at: Location::caller() }
            }

            /// The messages that are there without waiting.
            #[track_caller]
            pub fn try_iter(&self) -> TryIter<'_, T> {
                TryIter { rx: self, at: Location::caller() }
            }
        }

        impl<'a, T> IntoIterator for &'a Receiver<T> {
            type Item = T;
            type IntoIter = Iter<'a, T>;

            #[track_caller]
            fn into_iter(self) -> Iter<'a, T> {
                self.iter()
            }
        }

        impl<T> IntoIterator for Receiver<T> {
            type Item = T;
            type IntoIter = IntoIter<T>;

            #[track_caller]
            fn into_iter(self) -> IntoIter<T> {
                IntoIter { rx: self, at: Location::caller() }
            }
        }
    };
    ($($name:ident<$($life:lifetime,)? T>($receiver:ty), $patience:ident;)+) => {$(
        /// An iterator over a channel's messages. Its site is where it was made.
        pub struct $name<$($life,)? T> {
            rx: $receiver,
            at: CallLocation,
        }

        impl<$($life,)? T> Iterator for $name<$($life,)? T> {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                self.rx.receive(self.at, Patience::$patience).ok()
            }
        }
    )+};
}
pub(super) use iterators;
