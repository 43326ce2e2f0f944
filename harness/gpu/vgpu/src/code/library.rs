//! A program that belongs to no context, and is placed in each that uses it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status};
use shakedown_ptx::Program;

use super::module::SharedVariables;
use super::{Function, MODULES, Module, Tuning};
use crate::context::Context;
use crate::handles::Table;
use crate::memory::space;

pub static LIBRARIES: Table<Library> = Table::new();
pub static KERNELS: Table<LibraryKernel> = Table::new();

pub struct Library {
    pub handle: Handle,
    pub program: Program,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By context.
    instances: BTreeMap<Handle, Handle>,
    managed: SharedVariables,
    kernels: BTreeMap<String, Handle>,
}

/// A `CUkernel`.
pub struct LibraryKernel {
    pub handle: Handle,
    pub library: Arc<Library>,
    pub name: CString,
    /// For what does not depend on a context. It is never launched.
    pub unplaced: shakedown_ptx::Kernel,
    /// By device.
    pub tunings: Mutex<BTreeMap<i32, Tuning>>,
}

impl Library {
    pub fn load(program: Program) -> Arc<Self> {
        LIBRARIES.add(|handle| Self {
            handle,
            program,
            state: Mutex::default(),
        })
    }

    pub fn instance(&self, context: &Arc<Context>) -> Result<Arc<Module>> {
        let mut state = self.state.locked();
        let known = state.instances.get(&context.handle);
        if let Some(module) = known.and_then(|&module| MODULES.get(module).ok()) {
            return Ok(module);
        }
        let module = Module::load(context.clone(), &self.program, Some(&mut state.managed))?;
        state.instances.insert(context.handle, module.handle);
        Ok(module)
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Handle> {
        let mut state = self.state.locked();
        if let Some(&kernel) = state.kernels.get(name) {
            return Ok(kernel);
        }
        let nowhere = vec![0; self.program.variables().len()];
        let unplaced = self
            .program
            .place(&nowhere)
            .kernel(name)
            .ok_or(Status::NOT_FOUND)?;
        let kernel = KERNELS.add(|handle| LibraryKernel {
            handle,
            library: self.clone(),
            name: CString::new(name).unwrap_or_default(),
            unplaced,
            tunings: Mutex::default(),
        });
        state.kernels.insert(name.into(), kernel.handle);
        Ok(kernel.handle)
    }

    pub fn unload(&self) {
        let state = std::mem::take(&mut *self.state.locked());
        for module in state
            .instances
            .into_values()
            .flat_map(|module| MODULES.get(module))
        {
            module.unload();
        }
        state
            .managed
            .values()
            .for_each(|variable| space::remove(variable));
        KERNELS.remove_all(|kernel| kernel.library.handle == self.handle);
    }
}

impl LibraryKernel {
    pub fn function(&self, context: &Arc<Context>) -> Result<Arc<Function>> {
        let function = self
            .library
            .instance(context)?
            .function(self.unplaced.name())?;
        *function.inherited.locked() = self.tuning(context.device.ordinal);
        Ok(function)
    }

    pub fn tuning(&self, ordinal: i32) -> Tuning {
        self.tunings
            .locked()
            .get(&ordinal)
            .copied()
            .unwrap_or_default()
    }
}
