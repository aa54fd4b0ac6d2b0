//! The ways to receive that std's channels and crossbeam's have alike.

/// Defines the methods that receive, and `Iter`, `TryIter` and `IntoIter`, over the `Receiver` of the calling module.
/// That module has the errors, and the method `receive` that all of these call.
macro_rules! receiving {
    () => {
        receiving! {
            Iter<'a, T>(&'a Receiver<T>), Endless;
            TryIter<'a, T>(&'a Receiver<T>), None;
            IntoIter<T>(Receiver<T>), Endless;
        }

        impl<T> Receiver<T> {
            /// Waits for a message.
            #[track_caller]
            pub fn recv(&self) -> Result<T, RecvError> {
                self.receive(Location::caller(), Patience::Endless).map_err(|_| RecvError)
            }

            /// Takes a message if there is one.
            #[track_caller]
            pub fn try_recv(&self) -> Result<T, TryRecvError> {
                self.receive(Location::caller(), Patience::None).map_err(|effect| match effect {
                    Effect::Disconnected => TryRecvError::Disconnected,
                    _ => TryRecvError::Empty,
                })
            }

            /// Waits for a message for `timeout` at most.
            #[track_caller]
            pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
                self.receive(Location::caller(), Patience::timeout(timeout)).map_err(Self::timeout_error)
            }

            fn timeout_error(effect: Effect) -> RecvTimeoutError {
                match effect {
                    Effect::Disconnected => RecvTimeoutError::Disconnected,
                    _ => RecvTimeoutError::Timeout,
                }
            }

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
pub(super) use receiving;
