//! A function whose registers are still virtual.

use super::{allocate, order, simplify};
use crate::alu::Isa;
use crate::code::Function;
use crate::registers::Class;

pub struct Draft {
    pub function: Function,
    /// Indexed by [`Reg`](crate::registers::Reg).
    pub registers: Vec<Virtual>,
    pub isa: Isa,
}

#[derive(Clone, Copy)]
pub struct Virtual {
    pub class: Class,
    pub constant: Option<u64>,
}

pub fn finish(mut draft: Draft) -> Function {
    let in_loop = order::arrange(&mut draft.function.blocks);
    simplify::run(&mut draft, &in_loop);
    allocate::run(&mut draft);
    draft.function
}
