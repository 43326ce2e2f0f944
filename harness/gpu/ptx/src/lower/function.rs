//! Walks a function's statements, and lowers each instruction under its guard.

use std::collections::{HashMap, HashSet};

use super::emit::Emitter;
use super::form::{Form, Refusal};
use super::names::Scope;
use crate::Module;
use crate::code::Location;
use crate::compile::Draft;
use crate::registers::{Class, Reg};
use crate::syntax::{Definition, Instruction, Operand, Position, Statement, Type, parse_body};

/// Keeps every byte offset into a frame within 32 bits.
const MAX_REGISTERS: usize = 3_000_000;

pub struct Lowering<'a> {
    pub module: &'a Module,
    pub number: usize,
    pub definition: &'a Definition,
    pub emit: Emitter,
    /// The open scopes, outermost first.
    pub scopes: Vec<Scope<'a>>,
    /// The carry flag of `add.cc` and its kin, as 0 or 1.
    pub carry: Reg,
    /// Numbers the accesses to memory.
    pub site: u8,
    locations: HashMap<Position, u32>,
}

pub fn function(module: &Module, number: usize) -> Draft {
    let tables = module.tables();
    let definition = tables.definition(number);
    let text = &tables.units[tables.functions[number].unit].0.text;
    let lowered = match parse_body(text, definition.body.clone()) {
        Ok(statements) => Lowering::new(module, number).run(&statements),
        Err(error) => Err(format!("syntax: {error}")),
    };
    lowered.unwrap_or_else(|reason| {
        let mut emit = Emitter::new(module.program().isa);
        emit.refuse(reason);
        emit.draft
    })
}

impl<'a> Lowering<'a> {
    fn new(module: &'a Module, number: usize) -> Self {
        let mut emit = Emitter::new(module.program().isa);
        emit.draft.function.is_kernel = module.tables().definition(number).is_kernel;
        Self {
            module,
            number,
            definition: module.tables().definition(number),
            carry: emit.fresh(Class::B32),
            emit,
            scopes: vec![Scope::default()],
            site: (number as u8).wrapping_mul(37),
            locations: HashMap::new(),
        }
    }

    fn run(mut self, statements: &'a [Statement<'a>]) -> Result<Draft, String> {
        let mut scopes = self.find_labels(statements).into_iter();
        self.enter(statements);
        for statement in statements {
            match statement {
                Statement::Open => self.scopes.push(scopes.next().unwrap_or_default()),
                Statement::Close => self.scopes.truncate((self.scopes.len() - 1).max(1)),
                Statement::Declare(declaration) => self.declare(declaration)?,
                Statement::Label(name) => {
                    if let Some(&block) =
                        self.scopes.last().and_then(|scope| scope.labels.get(name))
                    {
                        self.emit.jump(block, block);
                    }
                }
                Statement::Targets(name, labels) => self.declare_targets(name, labels),
                Statement::Location { at, inlined_at } => self.locate(*at, *inlined_at),
                Statement::Instruction(instruction) => self.guarded(instruction),
            }
            if self.emit.draft.registers.len() > MAX_REGISTERS {
                return Err(format!("function of more than {MAX_REGISTERS} values"));
            }
        }
        self.leave();
        Ok(self.emit.draft)
    }

    /// Each scope, in the order of opening, with a block for each of its labels that is a target.
    fn find_labels(&mut self, statements: &'a [Statement<'a>]) -> Vec<Scope<'a>> {
        let mut targets: HashSet<&str> = HashSet::new();
        for statement in statements {
            match statement {
                Statement::Targets(_, labels) => targets.extend(labels),
                Statement::Instruction(Instruction { operands, .. }) => {
                    if let [Operand::Name(label)] = operands[..] {
                        targets.insert(label);
                    }
                }
                _ => {}
            }
        }
        let (mut scopes, mut open) = (Vec::<Scope<'a>>::new(), Vec::new());
        for statement in statements {
            match (statement, open.last()) {
                (Statement::Open, _) => {
                    open.push(scopes.len());
                    scopes.push(Scope::default());
                }
                (Statement::Close, _) => _ = open.pop(),
                (Statement::Label(name), Some(&scope)) if targets.contains(name) => {
                    scopes[scope].labels.insert(name, self.emit.new_block());
                }
                _ => {}
            }
        }
        scopes
    }

    fn locate(&mut self, at: Position, inlined_at: Option<Position>) {
        // Line 0 marks code that the compiler made up.
        if at.line == 0 {
            return;
        }
        let locations = &mut self.emit.draft.function.locations;
        let inlined_at = inlined_at.and_then(|caller| self.locations.get(&caller).copied());
        self.emit.location = Some(locations.len() as u32);
        self.locations.insert(at, locations.len() as u32);
        locations.push(Location {
            file: at.file,
            line: at.line,
            inlined_at,
        });
    }

    /// A guard becomes a branch around the instruction.
    fn guarded(&mut self, instruction: &'a Instruction<'a>) {
        let mut form = Form::of(instruction);
        let mut after = None;
        let mut start = (self.emit.block, self.emit.current().ops.len());
        let lowered = (|| {
            if let Some(guard) = &instruction.guard {
                let condition = self.read(guard, Type::Pred)?;
                let body = self.emit.new_block();
                self.emit.branch(condition, body);
                after = Some(std::mem::replace(&mut self.emit.block, body));
                start = (body, 0);
            }
            self.instruction(&mut form)?;
            form.finish()
        })();
        if let Err(refusal) = lowered {
            let what = match refusal {
                Refusal::Instruction => describe(instruction.opcode),
                Refusal::Because(reason) => reason,
            };
            self.emit.block = start.0;
            self.emit.current().ops.truncate(start.1);
            self.emit.refuse(what);
        }
        if let Some(after) = after {
            self.emit.jump(after, after);
        }
    }
}

fn describe(opcode: &str) -> String {
    let family = match opcode.split('.').next() {
        Some("wmma" | "mma" | "wgmma" | "tcgen05" | "ldmatrix" | "stmatrix" | "movmatrix") => {
            "tensor "
        }
        Some("tex" | "tld4" | "txq") => "texture ",
        Some("suld" | "sust" | "sured" | "suq") => "surface ",
        _ => "",
    };
    format!("{family}instruction `{opcode}`")
}
