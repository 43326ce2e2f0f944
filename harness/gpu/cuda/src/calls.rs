//! What the table says of each of the driver's calls.

use crate::Status;

/// One form of a call. `cuCtxCreate` has had four, each with a symbol of its own.
pub struct Signature {
    pub id: Id,
    /// Such as `cuMemcpyHtoD_v2`.
    pub symbol: &'static str,
    /// The symbol for which the null stream is the thread's own: `cuMemcpyHtoD_v2_ptds`.
    pub twin: Option<&'static str>,
    /// The name that people use: `cuMemcpyHtoD`.
    pub family: &'static str,
    /// The CUDA version that brought it: 3020 is 3.2.
    pub since: i32,
    pub names_device: bool,
    pub kind: Kind,
    pub needs: Needs,
    /// What it gives when something is wrong with the machine. A call that has none only reads or
    /// sets the driver's own state, and fails only for a wrong argument.
    pub natural_error: Option<Status>,
}

/// The kind of work that a call does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Init,
    /// It creates or retains a context.
    OpenContext,
    /// It makes device code ready to run.
    LoadCode,
    Launch,
    /// A copy that is over when the call returns, as far as the host can tell.
    BlockingCopy,
    /// A copy in a stream, or a fill.
    Transfer,
    /// It puts an event, a wait for one, or a host function in a stream.
    Order,
    /// It waits for work, or asks whether that is over.
    Wait,
    /// It has another purpose, but drivers wait for work there, or say that it is not over.
    ImplicitWait,
    Other,
}

/// What must be in order for a call to succeed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// `cuInit` must have succeeded.
    Driver,
    /// Its context must be free of a sticky error too.
    Context,
}

impl Kind {
    pub fn is_transfer(self) -> bool {
        matches!(self, Self::BlockingCopy | Self::Transfer)
    }

    /// Whether the call is meant to give a device work, or to wait for it.
    pub fn is_work(self) -> bool {
        self.is_transfer() || matches!(self, Self::Launch | Self::Order | Self::Wait)
    }
}

impl Id {
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }
}

impl Signature {
    pub fn symbol_for(&self, per_thread: bool) -> &'static str {
        self.twin.filter(|_| per_thread).unwrap_or(self.symbol)
    }
}

/// Every form of the call that people know by this name, oldest first.
pub fn signatures_of(family: &str) -> &'static [Signature] {
    let first = SIGNATURES.partition_point(|it| it.family < family);
    &SIGNATURES[first..SIGNATURES.partition_point(|it| it.family <= family)]
}

macro_rules! define_signatures {
    ($(
        $symbol:ident $(/ $twin:ident)?: $family:ident $since:literal $_parameters:tt
            [$($device:ident)*] $_stream:tt
            => $kind:ident $needs:ident [$($error:ident)?] $_support:ident;
    )*) => {
        /// A signature's place in [`SIGNATURES`], named by its symbol.
        #[expect(non_camel_case_types, reason = "the names are NVIDIA's")]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Id {
            $($symbol),*
        }

        pub static SIGNATURES: [Signature; [$(Id::$symbol),*].len()] = [$(Signature {
            id: Id::$symbol,
            symbol: stringify!($symbol),
            twin: [$(Some(stringify!($twin)),)? None][0],
            family: stringify!($family),
            since: $since,
            names_device: !stringify!($($device)*).is_empty(),
            kind: Kind::$kind,
            needs: Needs::$needs,
            natural_error: [$(Some(Status::$error),)? None][0],
        }),*];
    };
}

driver_calls!(define_signatures);
