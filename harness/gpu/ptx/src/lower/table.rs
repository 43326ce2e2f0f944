//! Every instruction that runs, and the function that lowers it. The manual's list is made from this.

use super::form::{Form, Lowered, Refusal};
use super::function::Lowering;

/// The operand types that a row is for. A name such as `add` has a row for each kind.
#[derive(Clone, Copy, PartialEq)]
enum Types {
    Any,
    Integer,
    Float,
    /// `.s16x2` and `.u16x2`.
    Packed,
}

type Handler<'a> = fn(&mut Lowering<'a>, &mut Form<'a>) -> Lowered;

/// The manual's heading, the operand types, the handler, and the names of the instructions.
type Row<'a> = (&'static str, Types, Handler<'a>, &'static [&'static str]);

impl<'a> Lowering<'a> {
    #[rustfmt::skip]
    const TABLE: &'a [Row<'a>] = {
        use Types::*;
        &[
            ("Integers", Integer, Self::integer, &[
                "abs", "add", "addc", "div", "dp2a", "dp4a", "mad", "mad24", "madc", "max", "min",
                "mul", "mul24", "neg", "rem", "sad", "sub", "subc",
            ]),
            ("Bits", Integer, Self::bitwise, &[
                "and", "bfe", "bfi", "bfind", "bmsk", "brev", "clz", "cnot", "fns", "lop3", "not",
                "or", "popc", "prmt", "shf", "shl", "shr", "szext", "xor",
            ]),
            ("Packed integers", Packed, Self::on_halves, &["add", "max", "min", "sub"]),
            ("Packed integers", Any, Self::video, &[
                "vabsdiff2", "vabsdiff4", "vadd2", "vadd4", "vmax2", "vmax4", "vmin2", "vmin4",
                "vsub2", "vsub4",
            ]),
            ("Floating point", Float, Self::float, &[
                "abs", "add", "copysign", "cos", "div", "ex2", "fma", "lg2", "mad", "max", "min",
                "mul", "neg", "rcp", "rsqrt", "sin", "sqrt", "sub", "tanh",
            ]),
            ("Comparison", Any, Self::compare, &["set", "setp"]),
            ("Comparison", Any, Self::select, &["selp", "slct"]),
            ("Comparison", Any, Self::classify, &["testp"]),
            ("Data", Any, Self::mov, &["mov"]),
            ("Data", Any, Self::convert, &["cvt"]),
            ("Memory", Any, Self::load, &["ld", "ldu"]),
            ("Memory", Any, Self::store, &["st"]),
            ("Memory", Any, Self::copy_async, &["cp"]),
            ("Memory", Any, Self::allocate, &["alloca"]),
            ("Memory", Any, Self::create_policy, &["createpolicy"]),
            ("Memory", Any, Self::convert_address, &["cvta"]),
            ("Memory", Any, Self::is_in_space, &["isspacep"]),
            ("Memory", Any, Self::read_texture, &["tex"]),
            ("Control", Any, Self::go_to, &["bra"]),
            ("Control", Any, Self::go_to_indexed, &["brx"]),
            ("Control", Any, Self::call, &["call"]),
            ("Control", Any, Self::end, &["brkpt", "exit", "ret", "trap"]),
            ("Threads", Any, Self::atomic, &["atom", "red"]),
            ("Threads", Any, Self::barrier, &["bar", "barrier"]),
            ("Threads", Any, Self::memory_barrier, &["mbarrier"]),
            ("Threads", Any, Self::order_memory, &["fence", "membar"]),
            ("Threads", Any, Self::sleep, &["nanosleep"]),
            ("Warps", Any, Self::active_mask, &["activemask"]),
            ("Warps", Any, Self::combine, &["match", "redux"]),
            ("Warps", Any, Self::shuffle, &["shfl"]),
            ("Warps", Any, Self::vote, &["vote"]),
            ("Tensors", Any, Self::load_matrices, &["ldmatrix"]),
            ("Tensors", Any, Self::multiply_matrices, &["mma"]),
            ("Tensors", Any, Self::transpose_matrix, &["movmatrix"]),
            ("No effect", Any, Self::hint, &[
                "applypriority", "discard", "griddepcontrol", "pmevent", "prefetch", "prefetchu",
            ]),
        ]
    };

    pub fn instruction(&mut self, form: &mut Form<'a>) -> Lowered {
        let given = match form.first_type() {
            _ if form.has("s16x2") || form.has("u16x2") => Types::Packed,
            Some(ty) if ty.is_float() => Types::Float,
            _ => Types::Integer,
        };
        let row = Self::TABLE.iter().find(|(_, types, _, names)| {
            [Types::Any, given].contains(types) && names.contains(&form.name)
        });
        let (_, _, handler, _) = row.ok_or(Refusal::Instruction)?;
        handler(self, form)
    }

    fn hint(&mut self, form: &mut Form<'a>) -> Lowered {
        form.ignore(&["global", "local", "L1", "L2"]);
        form.ignore(&["mask", "launch_dependents", "wait"]);
        Ok(())
    }
}

/// The names of the instructions that run, in groups that each have a heading.
pub fn instructions() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    Lowering::TABLE.iter().map(|row| (row.0, row.3))
}
