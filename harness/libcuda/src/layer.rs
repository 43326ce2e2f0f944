//! The layers between the program and the driver, and their order.

use std::sync::LazyLock;

use shakedown_cuda::Result;
use shakedown_wire::{Plan, Request};

use crate::abi::Call;
use crate::contexts::Contexts;
use crate::driver::Context;
use crate::kernels::KernelNames;
use crate::managed::Managed;
use crate::symbol::Symbol;
use crate::work::Work;
use crate::{effects, fault, lookup, queue};

/// Wraps one symbol's calls. It answers itself, or calls [`Call::proceed`] once.
pub type Hook = Box<dyn Fn(&mut Call) -> Result + Send + Sync>;

pub trait Layer: Send + Sync {
    /// Asked once for each symbol that the program uses.
    fn hook(&'static self, symbol: Symbol) -> Option<Hook>;

    /// The context is gone, and a new one may get its handle.
    fn context_closed(&self, _context: Context) {}
}

pub fn hook(hook: impl Fn(&mut Call) -> Result + Send + Sync + 'static) -> Option<Hook> {
    Some(Box::new(hook))
}

/// Outermost first.
static LAYERS: LazyLock<Vec<Box<dyn Layer>>> = LazyLock::new(|| {
    let Some(plan) = shakedown_wire::ask::<Plan>(&Request::Plan) else {
        return Vec::new();
    };
    // This library has a copy of `std` to itself, so a Rust program keeps its own panic hook.
    std::panic::set_hook(Box::new(|panic| {
        fault::unsupported(format!("a bug in the GPU fault layer: {panic}"));
    }));

    let mut layers: Vec<Box<dyn Layer>> = vec![Box::new(Work), Box::new(Contexts::default())];
    if !plan.effects.is_empty() {
        layers.push(Box::new(KernelNames));
    }
    layers.extend(effects::layers(&plan));
    // Innermost, since it stands in for a part of the driver.
    layers.extend(Managed::planned(&plan).map(|managed| Box::new(managed) as _));
    layers
});

pub fn hooks(symbol: Symbol) -> Vec<Hook> {
    let layers = LAYERS.iter().filter_map(|layer| layer.hook(symbol));
    let own = [lookup::hook(symbol), queue::note_capture(symbol)];
    layers.chain(own.into_iter().flatten()).collect()
}

pub fn any_hooks(symbol: Symbol) -> bool {
    !hooks(symbol).is_empty()
}

pub fn context_closed(context: Context) {
    for layer in LAYERS.iter() {
        layer.context_closed(context);
    }
}
