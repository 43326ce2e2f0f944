//! Calls into a driver library, with the table's types.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::NonNull;

use crate::types::*;
use crate::{Id, Result};

macro_rules! define_driver {
    ($(
        $symbol:ident $(/ $_twin:ident)?: $_family:ident $_since:literal
            ($($parameter:ident: $type:ty),*) $_devices:tt $_stream:tt
            => $_kind:ident $_needs:ident $_error:tt $_support:ident;
    )*) => {
        /// A driver library, with a method for each signature.
        ///
        /// # Safety
        ///
        /// `address` returns a function that has the signature.
        #[expect(non_snake_case, clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        pub unsafe trait Driver {
            fn address(&self, id: Id) -> Result<NonNull<c_void>>;

            $(fn $symbol<'a>(&self, $($parameter: $type),*) -> Result {
                // A thread that is cancelled while it waits unwinds through the call.
                type Function<'a> = extern "C-unwind" fn($($type),*) -> Status;
                let address = self.address(Id::$symbol)?;
                // SAFETY: the implementer's promise.
                let function = unsafe { transmute::<NonNull<c_void>, Function<'a>>(address) };
                function($($parameter),*).result()
            })*
        }
    };
}

driver_calls!(define_driver);
