//! A program placed in one context.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status};
use shakedown_ptx::{Program, VariableKind};

use super::{FUNCTIONS, Function};
use crate::context::Context;
use crate::handles::Table;
use crate::memory::{Allocation, Kind, Owner, space};

pub static MODULES: Table<Module> = Table::new();

pub fn unload_context(context: Handle) {
    for module in MODULES.remove_all(|module| module.context.handle == context) {
        module.release();
    }
}

pub struct Module {
    pub handle: Handle,
    pub context: Arc<Context>,
    /// It is an instance of a library, and is unloaded with that.
    pub of_library: bool,
    code: shakedown_ptx::Module,
    /// One for each of the program's variables.
    variables: Vec<Arc<Allocation>>,
    functions: Mutex<BTreeMap<String, Arc<Function>>>,
}

/// A library's managed variables, by index, which all its instances share.
pub type SharedVariables = BTreeMap<usize, Arc<Allocation>>;

impl Module {
    pub fn load(
        context: Arc<Context>,
        program: &Program,
        shared: Option<&mut SharedVariables>,
    ) -> Result<Arc<Self>> {
        let of_library = shared.is_some();
        let mut unshared = SharedVariables::new();
        let shared = shared.unwrap_or(&mut unshared);

        // Everything is allocated before anything is published, so a failure leaves nothing.
        let mut fresh = Vec::new();
        for (index, variable) in program.variables().iter().enumerate() {
            let mut allocation = match variable.kind {
                VariableKind::Managed if shared.contains_key(&index) => continue,
                VariableKind::Managed if of_library => {
                    let owner = Owner {
                        context: Handle::NULL,
                        ..context.owner()
                    };
                    Allocation::managed(owner, variable.size)
                }
                VariableKind::Managed => Allocation::managed(context.owner(), variable.size),
                _ => Allocation::on_device(context.owner(), Kind::Device, variable.size),
            }?;
            allocation.variable = Some(variable.name.clone());
            fresh.push((index, allocation));
        }
        let mut variables = shared.clone();
        let mut uninitialised = Vec::new();
        for (index, allocation) in fresh {
            let allocation = space::insert(allocation)?;
            if !allocation.is_on_device() {
                shared.insert(index, allocation.clone());
            }
            variables.insert(index, allocation);
            uninitialised.push(index);
        }

        let variables: Vec<_> = variables.into_values().collect();
        let addresses: Vec<_> = variables.iter().map(|variable| variable.address).collect();
        let code = program.place(&addresses);
        for index in uninitialised {
            variables[index].initialise(&code.initial_bytes(index));
        }
        let functions = Mutex::default();
        Ok(MODULES.add(|handle| Self {
            handle,
            context,
            of_library,
            code,
            variables,
            functions,
        }))
    }

    pub fn program(&self) -> &Program {
        self.code.program()
    }

    pub fn function(&self, name: &str) -> Result<Arc<Function>> {
        let mut functions = self.functions.locked();
        if let Some(function) = functions.get(name) {
            return Ok(function.clone());
        }
        let kernel = self.code.kernel(name).ok_or(Status::NOT_FOUND)?;
        let function = Function::create(self, kernel);
        functions.insert(name.into(), function.clone());
        Ok(function)
    }

    pub fn variable(&self, name: &str) -> Result<&Allocation> {
        let mut variables = self.variables.iter();
        let found = variables.find(|variable| variable.variable.as_deref() == Some(name));
        Ok(found.ok_or(Status::NOT_FOUND)?)
    }

    /// Waits first for the kernels that may be using it.
    pub fn unload(&self) {
        if MODULES.remove(self.handle).is_ok() {
            self.context.drain();
            self.release();
        }
    }

    fn release(&self) {
        for function in self.functions.locked().values() {
            let _ = FUNCTIONS.remove(function.handle);
        }
        for variable in &self.variables {
            if variable.owner.context == self.context.handle {
                space::remove(variable);
            }
        }
    }
}
