//! The layers between the program and the driver, and their order.

use std::sync::LazyLock;

use shakedown_cuda::{Result, Signature};
use shakedown_wire::{Plan, Request};

use crate::abi::Call;
use crate::contexts::Contexts;
use crate::driver::Context;
use crate::graphs::Graphs;
use crate::kernels::Kernels;
use crate::work::Work;
use crate::{effects, fault, lookup, queue};

/// Wraps one symbol's calls. It answers itself, or calls [`Call::proceed`] once.
pub type Hook = Box<dyn Fn(&Call) -> Result + Send + Sync>;

pub trait Layer: Send + Sync {
    /// Asked once for each symbol that the program uses.
    fn hook(&'static self, signature: &Signature) -> Option<Hook>;

    /// The context is gone, and a new one may get its handle.
    fn context_closed(&self, _context: Context) {}
}

pub fn hook(hook: impl Fn(&Call) -> Result + Send + Sync + 'static) -> Option<Hook> {
    Some(Box::new(hook))
}

/// A hook for the calls that it has an arm for. The arms are those of `match_call`.
macro_rules! hooks {
    ($signature:expr, |$call:ident| { $($($id:ident)|+: $fields:tt => $body:expr,)+ }) => {
        match $signature.id {
            $($(shakedown_cuda::Id::$id)|+)|+ => $crate::layer::hook(move |$call| {
                $crate::abi::match_call!(*$call.arguments, {
                    $($($id)|+: $fields => $body,)+
                    _ => unreachable!("a hook sees only its own calls"),
                })
            }),
            _ => None,
        }
    };
}

pub(crate) use hooks;

/// Outermost first.
static LAYERS: LazyLock<Vec<Box<dyn Layer>>> = LazyLock::new(|| {
    let Some(plan) = shakedown_wire::ask::<Plan>(&Request::Plan) else {
        return Vec::new();
    };
    // This library has a copy of `std` to itself, so a Rust program keeps its own panic hook.
    std::panic::set_hook(Box::new(|panic| {
        fault::unsupported(format!("a bug in the GPU fault layer: {panic}"));
    }));

    let mut layers: Vec<Box<dyn Layer>> = vec![
        Box::new(Work),
        Box::new(Graphs),
        Box::new(Contexts::default()),
    ];
    if !plan.effects.is_empty() {
        layers.push(Box::new(Kernels));
    }
    layers.extend(effects::layers(&plan));
    layers
});

pub fn hooks_for(signature: &Signature) -> Vec<Hook> {
    let layers = LAYERS.iter().filter_map(|layer| layer.hook(signature));
    let own = [lookup::hook(signature), queue::note_capture(signature)];
    layers.chain(own.into_iter().flatten()).collect()
}

pub fn context_closed(context: Context) {
    for layer in LAYERS.iter() {
        layer.context_closed(context);
    }
}
