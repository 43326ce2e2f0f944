//! Placed programs and their kernels.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use crate::code::{Function, SharedVariable};
use crate::link::{Symbol, Tables};
use crate::syntax::Definition;
use crate::{Launch, Parameter, Program, Trap, compile, exec, lower, window};

/// A program whose variables have addresses.
#[derive(Clone)]
pub struct Module(Arc<Placed>);

struct Placed {
    program: Program,
    addresses: Vec<u64>,
    /// These two are indexed like [`Tables::functions`].
    code: Vec<OnceLock<Function>>,
    footprints: Vec<OnceLock<Footprint>>,
}

#[derive(Clone)]
pub struct Kernel {
    pub(crate) module: Module,
    pub(crate) function: usize,
}

/// What a kernel needs, with the functions that it can call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Bytes of shared memory for each block, beside the dynamic part.
    pub static_shared: u32,
    /// Bytes of local memory in the kernel's own frame, for each thread.
    pub local: u32,
    /// Whether it can call `malloc` or `free`.
    pub uses_heap: bool,
}

#[derive(Default)]
pub struct Footprint {
    pub resources: Resources,
    pub shared_offsets: Vec<(u64, u32)>,
    /// Where static shared memory ends, and where the dynamic part starts.
    pub static_end: u32,
    pub dynamic_shared: u32,
}

impl Module {
    pub(crate) fn new(program: Program, addresses: Vec<u64>) -> Self {
        let functions = &program.tables.functions;
        Self(Arc::new(Placed {
            code: functions.iter().map(|_| OnceLock::new()).collect(),
            footprints: functions.iter().map(|_| OnceLock::new()).collect(),
            program,
            addresses,
        }))
    }

    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// The first bytes of one of [`Program::variables`], with addresses filled in. The rest are zero.
    pub fn initial_bytes(&self, variable: usize) -> Vec<u8> {
        let origin = self.tables().variable_origins[variable];
        let declaration = self.tables().declaration(origin);
        let mut bytes = declaration.bytes.clone();
        for relocation in &declaration.relocations {
            let symbol = self.tables().resolve(origin.unit, &relocation.symbol);
            let address = symbol.and_then(|symbol| self.address(symbol));
            let address = address.map_or(0, |address| address.wrapping_add(relocation.addend));
            let part = &address.to_le_bytes()[relocation.bytes.clone()];
            bytes[relocation.offset..][..part.len()].copy_from_slice(part);
        }
        bytes
    }

    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        let function = self.tables().kernels.get(name)?;
        Some(self.kernel_at(*function))
    }

    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        let kernels = self.tables().kernels_in_order();
        kernels.map(|function| self.kernel_at(function))
    }

    /// Decodes every function, and names what a thread would trap on as unsupported if it got there.
    pub fn unsupported(&self) -> BTreeSet<&str> {
        let functions = (0..self.0.code.len()).map(|function| self.code(function));
        functions
            .flat_map(|code| &code.unsupported)
            .map(String::as_str)
            .collect()
    }

    fn kernel_at(&self, function: usize) -> Kernel {
        let module = self.clone();
        Kernel { module, function }
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.0.program.tables
    }

    /// The address of a symbol that has the same one in every kernel.
    pub(crate) fn address(&self, symbol: Symbol) -> Option<u64> {
        match symbol {
            Symbol::Function(function) => Some(window::function_address(function)),
            Symbol::Variable(variable) => Some(self.0.addresses[variable]),
            _ => None,
        }
    }

    pub(crate) fn code(&self, function: usize) -> &Function {
        self.0.code[function].get_or_init(|| compile::finish(lower::function(self, function)))
    }

    /// The functions that tables of virtual functions, and other initialisers, point to.
    fn functions_in_initialisers(&self) -> impl Iterator<Item = usize> {
        let tables = self.tables();
        tables.variable_origins.iter().flat_map(move |&origin| {
            let relocations = tables.declaration(origin).relocations.iter();
            relocations.filter_map(move |to| match tables.resolve(origin.unit, &to.symbol) {
                Some(Symbol::Function(function)) => Some(function),
                _ => None,
            })
        })
    }

    fn measure(&self, kernel: usize) -> Footprint {
        let mut footprint = Footprint::default();
        let (mut pending, mut seen) = (vec![kernel], HashSet::new());
        let (mut placed, mut end, mut dynamic_align) = (HashSet::new(), 0_u64, 16);
        let mut followed_pointers = false;
        while let Some(function) = pending.pop() {
            let is_other_kernel =
                function != kernel && self.tables().definition(function).is_kernel;
            if is_other_kernel || !seen.insert(function) {
                continue;
            }
            let needs = &self.code(function).needs;
            pending.extend(&needs.functions);
            if needs.indirect_calls && !std::mem::replace(&mut followed_pointers, true) {
                pending.extend(self.functions_in_initialisers());
            }
            footprint.resources.uses_heap |= needs.heap;
            dynamic_align = dynamic_align.max(needs.dynamic_shared_align);
            for &SharedVariable { id, size, align } in &needs.shared {
                if placed.insert(id) {
                    let offset = end.next_multiple_of(align);
                    footprint.shared_offsets.push((id, offset as u32));
                    end = (offset + size).min(1 << 31);
                }
            }
        }
        let SharedVariable { id, size, .. } = SharedVariable::RESERVED;
        let reserved = if placed.contains(&id) { size } else { 0 };
        footprint.resources.static_shared = (end - reserved) as u32;
        footprint.static_end = end as u32;
        footprint.resources.local = self.code(kernel).needs.local_bytes;
        footprint.dynamic_shared = end.next_multiple_of(dynamic_align) as u32;
        footprint
    }
}

impl Kernel {
    pub fn name(&self) -> &str {
        &self.definition().name
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.definition().layout
    }

    pub fn parameter_bytes(&self) -> usize {
        self.definition().parameter_bytes()
    }

    /// The most threads in a block that its launch bounds allow.
    pub fn max_threads(&self) -> Option<u32> {
        let [x, y, z] = self.required_block().or(self.definition().max_block)?;
        Some(x.saturating_mul(y).saturating_mul(z))
    }

    /// The one shape of block that it accepts, if it says so.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.definition().required_block
    }

    /// Decodes the kernel, if that has not happened yet.
    pub fn resources(&self) -> Resources {
        self.footprint().resources
    }

    /// Runs the whole grid, on the calling thread and on as many cores as are worth waking.
    #[expect(clippy::result_large_err, reason = "returned once for a whole launch")]
    pub fn launch(&self, launch: &Launch<'_>) -> Result<(), Trap> {
        exec::run(self, launch)
    }

    pub(crate) fn footprint(&self) -> &Footprint {
        let footprint = &self.module.0.footprints[self.function];
        footprint.get_or_init(|| self.module.measure(self.function))
    }

    fn definition(&self) -> &Definition {
        self.module.tables().definition(self.function)
    }
}
