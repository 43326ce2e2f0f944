//! A call on its way from the program to the driver.

use std::mem::discriminant;

use shakedown_cuda::{Cancellation, Result, Signature, Status};

use super::{Arguments, Entry};
use crate::fault;
use crate::layer::Hook;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub signature: &'static Signature,
    pub arguments: &'a Arguments<'a>,
    /// The program's own state, which holds again while the call waits.
    pub cancellation: Cancellation,
    pub(super) entry: &'static Entry,
    pub(super) remaining: &'static [Hook],
}

impl<'a> Call<'a> {
    /// Hands the call to the next hook, or after the last to the driver.
    pub fn proceed(&self) -> Result {
        if let Some((hook, remaining)) = self.remaining.split_first() {
            return hook(&Self { remaining, ..*self });
        }
        let Some(target) = self.entry.target() else {
            let symbol = self.signature.symbol;
            fault::tolerably_unsupported(format!("{symbol}, which the driver lacks"));
            return Err(Status::NOT_SUPPORTED);
        };
        // SAFETY: the entry's export made the arguments, and `with` keeps their variant.
        let pass = |_| unsafe { self.arguments.pass_to(target) };
        self.cancellation.during(pass).result()
    }

    /// The same call, with an edited copy of its arguments.
    pub fn with(self, arguments: &'a Arguments<'a>) -> Self {
        assert!(discriminant(arguments) == discriminant(self.arguments));
        Self { arguments, ..self }
    }

    /// Whether the null stream is the thread's own.
    pub fn per_thread(&self) -> bool {
        self.entry.per_thread
    }
}
