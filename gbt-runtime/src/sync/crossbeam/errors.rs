//! The errors of `crossbeam_channel`, with its wording.

use std::error::Error;
use std::fmt::{self, Debug, Display, Formatter};

const NO_RECEIVER: &str = "sending on a disconnected channel";
const NO_SENDER: &str = "receiving on an empty and disconnected channel";

/// The channel has no receiver. It holds the message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SendError<T>(pub T);

impl<T> SendError<T> {
    /// The message.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Debug for SendError<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Debug::fmt("SendError(..)", f)
    }
}

impl<T> Display for SendError<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(NO_RECEIVER)
    }
}

impl<T: Send> Error for SendError<T> {}

macro_rules! send_errors {
    ($($name:ident: $variant:ident, $is:ident, $text:literal, [$debug:literal, $debug_disconnected:literal];)*) => {$(
        /// Why a message was not sent. It holds the message.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name<T> {
            /// There was no room.
            $variant(T),
            /// The channel has no receiver.
            Disconnected(T),
        }

        impl<T> $name<T> {
            /// The message.
            pub fn into_inner(self) -> T {
                let (Self::$variant(message) | Self::Disconnected(message)) = self;
                message
            }

            /// Whether there was no room.
            pub fn $is(&self) -> bool {
                matches!(self, Self::$variant(_))
            }

            /// Whether the channel has no receiver.
            pub fn is_disconnected(&self) -> bool {
                !self.$is()
            }
        }

        impl<T> From<SendError<T>> for $name<T> {
            fn from(error: SendError<T>) -> Self {
                Self::Disconnected(error.0)
            }
        }

        impl<T> Debug for $name<T> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Debug::fmt(if self.$is() { $debug } else { $debug_disconnected }, f)
            }
        }

        impl<T> Display for $name<T> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.pad(if self.$is() { $text } else { NO_RECEIVER })
            }
        }

        impl<T: Send> Error for $name<T> {}
    )*};
}

send_errors! {
    TrySendError: Full, is_full, "sending on a full channel", ["Full(..)", "Disconnected(..)"];
    SendTimeoutError: Timeout, is_timeout, "timed out waiting on send operation",
        ["SendTimeoutError(..)", "SendTimeoutError(..)"];
}

macro_rules! receive_errors {
    ($($name:ident: $variant:ident, $is:ident, $text:literal, $disconnected:expr;)*) => {$(
        /// Why no message was received.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            /// None has come yet.
            $variant,
            /// The channel is empty and has no sender.
            Disconnected,
        }

        impl $name {
            /// Whether none has come yet.
            pub fn $is(&self) -> bool {
                *self == Self::$variant
            }

            /// Whether the channel is empty and has no sender.
            pub fn is_disconnected(&self) -> bool {
                !self.$is()
            }
        }

        impl From<RecvError> for $name {
            fn from(RecvError: RecvError) -> Self {
                Self::Disconnected
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.pad(if self.$is() { $text } else { $disconnected })
            }
        }

        impl Error for $name {}
    )*};
}

receive_errors! {
    TryRecvError: Empty, is_empty, "receiving on an empty channel", NO_SENDER;
    RecvTimeoutError: Timeout, is_timeout, "timed out waiting on receive operation",
        "channel is empty and disconnected";
}

macro_rules! unit_errors {
    ($($(#[$doc:meta])* $name:ident $(= $text:expr)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name;

        $(impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.pad($text)
            }
        }

        impl Error for $name {})?
    )*};
}

unit_errors! {
    /// The channel is empty and has no sender.
    RecvError = NO_SENDER;
    /// No operation could be done at once.
    TrySelectError = "all operations in select would block";
    /// No operation could be done in time.
    SelectTimeoutError = "timed out waiting on select";
    /// No operation was ready at once.
    TryReadyError;
    /// No operation was ready in time.
    ReadyTimeoutError;
}
