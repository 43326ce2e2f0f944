//! The arguments of any driver call, by name and with their types.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::NonNull;

use shakedown_cuda::types::*;

macro_rules! define_arguments {
    ($(
        $symbol:ident $(/ $_twin:ident)?: $_family:ident $_since:literal
            ($($parameter:ident: $type:ty),*) [$($device:ident)*] [$($stream:ident)*]
            => $_kind:ident $_needs:ident $_error:tt $_support:ident;
    )*) => {
        #[derive(Clone, Copy)]
        pub enum Arguments<'a> {
            $($symbol { $($parameter: $type),* }),*
        }

        impl<'a> Arguments<'a> {
            /// # Safety
            /// `function` has the signature that these arguments are for.
            pub(super) unsafe fn pass_to(&self, function: NonNull<c_void>) -> Status {
                match *self {
                    $(Self::$symbol { $($parameter),* } => {
                        type Function<'a> = extern "C-unwind" fn($($type),*) -> Status;
                        // SAFETY: the caller's promise.
                        let typed = unsafe { transmute::<NonNull<c_void>, Function<'a>>(function) };
                        typed($($parameter),*)
                    })*
                }
            }

            /// The devices that the call names.
            pub fn devices(&self) -> Vec<Device> {
                match *self {
                    $(Self::$symbol { $($device,)* .. } => vec![$($device),*],)*
                }
            }

            /// The first stream that the call names.
            pub fn stream(&self) -> Option<Handle> {
                match *self {
                    $(Self::$symbol { $($stream,)* .. } => [$(Some($stream),)* None][0],)*
                }
            }
        }
    };
}

shakedown_cuda::driver_calls!(define_arguments);

/// A `match` on [`Arguments`] whose arms read `cuA | cuB: { parameter, other: pattern } => value`.
macro_rules! match_call {
    ($arguments:expr, { $($($id:ident)|+: $fields:tt => $value:expr,)* _ => $other:expr, }) => {
        match $arguments {
            $($($crate::abi::match_call!(@pattern $id $fields))|+ => $value,)*
            _ => $other,
        }
    };
    (@pattern $id:ident { $($field:ident $(: $pattern:pat)?),* }) => {
        $crate::abi::Arguments::$id { $($field $(: $pattern)?,)* .. }
    };
}

pub(crate) use match_call;
