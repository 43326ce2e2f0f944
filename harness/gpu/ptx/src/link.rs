//! Resolves names across units.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::Module;
use crate::alu::Isa;
use crate::code::Builtin;
use crate::error::{Error, Result};
use crate::syntax::{Declaration, Definition, Linkage, Storage, Unit};

/// Linked units, whose variables have no addresses yet.
#[derive(Clone)]
pub struct Program {
    pub(crate) tables: Arc<Tables>,
    pub(crate) isa: Isa,
}

/// A variable that needs device memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub kind: VariableKind,
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Global,
    Constant,
    Managed,
}

/// The `index`th function or variable of a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    pub unit: usize,
    index: usize,
}

/// What a name at the top level stands for: mostly an index into one of the [`Tables`].
#[derive(Clone, Copy)]
pub enum Symbol {
    Function(usize),
    Variable(usize),
    Shared(usize),
    DynamicShared { align: u64 },
    Builtin(Builtin),
}

#[derive(Default)]
pub struct Tables {
    pub units: Vec<Unit>,
    pub functions: Vec<Origin>,
    pub variable_origins: Vec<Origin>,
    pub shared: Vec<Origin>,
    pub kernels: HashMap<String, usize>,
    variables: Vec<Variable>,
    undefined: Vec<String>,
    /// For each unit, the names that only it sees.
    internal: Vec<HashMap<String, Symbol>>,
    exported: HashMap<String, Symbol>,
}

/// Joins units as a linker joins objects. A name that none defines is an error only once it is used.
pub fn link(units: &[Unit]) -> Result<Program> {
    let winners = choose_definitions(units)?;
    let mut tables = Tables {
        units: units.to_vec(),
        internal: vec![HashMap::new(); units.len()],
        ..Tables::default()
    };
    for (number, unit) in units.iter().enumerate() {
        let origin = |index| Origin {
            unit: number,
            index,
        };
        let wins = |name: &str, linkage, index| match linkage {
            Linkage::Extern => false,
            Linkage::Internal => true,
            _ => winners[name] == (linkage, origin(index)),
        };
        for (index, function) in unit.0.functions.iter().enumerate() {
            if wins(&function.name, function.linkage, index) {
                tables.add_function(origin(index), function)?;
            }
        }
        for (index, (linkage, variable)) in unit.0.variables.iter().enumerate() {
            if wins(&variable.name, *linkage, index) {
                tables.add_variable(origin(index), *linkage, variable)?;
            }
        }
    }
    for (number, unit) in units.iter().enumerate() {
        for (alias, original) in &unit.0.aliases {
            if let Some(symbol) = tables.resolve(number, original) {
                tables.internal[number].insert(alias.clone(), symbol);
                tables.exported.entry(alias.clone()).or_insert(symbol);
            }
        }
    }
    tables.resolve_imports(units);
    let (tables, isa) = (Arc::new(tables), Isa::detect());
    Ok(Program { tables, isa })
}

/// For each exported name, its one strong definition or else the first weak one.
fn choose_definitions(units: &[Unit]) -> Result<HashMap<&str, (Linkage, Origin)>> {
    let mut winners = HashMap::new();
    for (unit, Unit(contents)) in units.iter().enumerate() {
        let functions = contents.functions.iter().map(|f| (&*f.name, f.linkage));
        let variables = contents.variables.iter().map(|(l, v)| (&*v.name, *l));
        for (index, (name, linkage)) in functions.enumerate().chain(variables.enumerate()) {
            let candidate = (linkage, Origin { unit, index });
            match (winners.entry(name), linkage) {
                (Entry::Vacant(entry), Linkage::Weak | Linkage::Visible) => {
                    _ = entry.insert(candidate)
                }
                (Entry::Occupied(mut entry), Linkage::Visible) => {
                    let (beaten, _) = entry.insert(candidate);
                    if beaten == Linkage::Visible {
                        return Err(Error::Duplicate(name.into()));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(winners)
}

impl Tables {
    fn add_function(&mut self, origin: Origin, function: &Definition) -> Result<()> {
        let number = self.functions.len();
        self.functions.push(origin);
        if function.is_kernel {
            self.kernels.entry(function.name.clone()).or_insert(number);
        }
        self.define(
            origin,
            function.linkage,
            &function.name,
            Symbol::Function(number),
        )
    }

    fn add_variable(
        &mut self,
        origin: Origin,
        linkage: Linkage,
        variable: &Declaration,
    ) -> Result<()> {
        let kind = match variable.storage {
            Storage::Shared => {
                let symbol = Symbol::Shared(self.shared.len());
                self.shared.push(origin);
                return self.define(origin, linkage, &variable.name, symbol);
            }
            Storage::Constant => VariableKind::Constant,
            Storage::Managed => VariableKind::Managed,
            _ => VariableKind::Global,
        };
        let symbol = Symbol::Variable(self.variables.len());
        self.variable_origins.push(origin);
        self.variables.push(Variable {
            name: variable.name.clone(),
            kind,
            size: variable.size,
            align: variable.align,
        });
        self.define(origin, linkage, &variable.name, symbol)
    }

    fn define(
        &mut self,
        origin: Origin,
        linkage: Linkage,
        name: &str,
        symbol: Symbol,
    ) -> Result<()> {
        let names = match linkage {
            Linkage::Internal => &mut self.internal[origin.unit],
            _ => &mut self.exported,
        };
        match names.insert(name.into(), symbol) {
            Some(_) => Err(Error::Duplicate(name.into())),
            None => Ok(()),
        }
    }

    fn resolve_imports(&mut self, units: &[Unit]) {
        for (number, Unit(contents)) in units.iter().enumerate() {
            let functions = contents.imports.iter();
            let functions = functions.map(|name| (name, Builtin::named(name).map(Symbol::Builtin)));
            let variables = contents.variables.iter().map(|(_, variable)| {
                let dynamic = variable.storage == Storage::Shared;
                (
                    &variable.name,
                    dynamic.then_some(Symbol::DynamicShared {
                        align: variable.align,
                    }),
                )
            });
            for (name, fallback) in functions.chain(variables) {
                match (self.resolve(number, name), fallback) {
                    (Some(_), _) => {}
                    (None, Some(symbol)) => _ = self.internal[number].insert(name.clone(), symbol),
                    (None, None) => self.undefined.push(name.clone()),
                }
            }
        }
        self.undefined.sort();
        self.undefined.dedup();
    }

    pub fn resolve(&self, unit: usize, name: &str) -> Option<Symbol> {
        let internal = self.internal[unit].get(name);
        internal.or_else(|| self.exported.get(name)).copied()
    }

    pub fn definition(&self, function: usize) -> &Definition {
        let Origin { unit, index } = self.functions[function];
        &self.units[unit].0.functions[index]
    }

    pub fn declaration(&self, Origin { unit, index }: Origin) -> &Declaration {
        &self.units[unit].0.variables[index].1
    }

    pub fn kernels_in_order(&self) -> impl Iterator<Item = usize> {
        (0..self.functions.len()).filter(|&function| self.definition(function).is_kernel)
    }
}

impl Program {
    /// The highest [`Unit::target`].
    pub fn target(&self) -> u32 {
        self.tables
            .units
            .iter()
            .map(Unit::target)
            .max()
            .unwrap_or(0)
    }

    /// The highest [`Unit::version`].
    pub fn version(&self) -> (u32, u32) {
        self.tables
            .units
            .iter()
            .map(Unit::version)
            .max()
            .unwrap_or((0, 0))
    }

    /// Every global, constant and managed variable, internal ones included.
    pub fn variables(&self) -> &[Variable] {
        &self.tables.variables
    }

    /// Names that are declared and never defined. A thread that uses one traps as unsupported.
    pub fn undefined(&self) -> &[String] {
        &self.tables.undefined
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        let kernels = self.tables.kernels_in_order();
        kernels.map(|kernel| &*self.tables.definition(kernel).name)
    }

    /// The same program, run as on a processor that has no vector extensions.
    pub fn portable(self) -> Self {
        Self {
            isa: Isa::PORTABLE,
            ..self
        }
    }

    /// Gives each of [`Self::variables`] its device address.
    ///
    /// # Panics
    ///
    /// If there is not one address for each variable.
    pub fn place(&self, addresses: &[u64]) -> Module {
        assert_eq!(addresses.len(), self.variables().len());
        Module::new(self.clone(), addresses.to_vec())
    }
}
