//! Removes the copies and repeats that PTX and lowering leave: each costs a pass over the lanes.

use std::collections::HashMap;
use std::mem;

use super::{Draft, Virtual};
use crate::alu::{Isa, Lanewise, Role, Subnormals, lanewise};
use crate::code::{Action, Block, Function, Op, Regs, Special};
use crate::registers::{Class, Reg};

/// How far back a pair of operations is looked for.
const REACH: usize = 24;
/// More would leave the cache, and be slower to fetch than to compute.
const MAX_THREAD_VALUES: usize = 128;

pub fn run(draft: &mut Draft, in_loop: &[bool]) {
    let census = Census::of(draft);
    for block in &mut draft.function.blocks {
        write_in_place_of_copies(block, &census);
    }
    let mut versions = vec![0; draft.registers.len()];
    for block in &mut draft.function.blocks {
        reuse_values(block, &mut versions);
    }
    forward_fixed_values(draft, in_loop);
    for block in &mut draft.function.blocks {
        fold_offsets(block, &draft.registers);
    }
    remove_unused(draft);
    // What is hoisted costs nothing, so it must not be fused with what stays.
    hoist_invariants(draft);
    let census = Census::of(draft);
    for block in &mut draft.function.blocks {
        fuse_addresses(block, &census, draft.isa);
    }
    remove_unused(draft);
}

/// How often each register is written and read.
struct Census {
    writes: Vec<u32>,
    reads: Vec<u32>,
}

impl Census {
    fn of(draft: &Draft) -> Self {
        let mut writes = vec![0; draft.registers.len()];
        let mut reads = writes.clone();
        let mut count = |outputs: &[Reg], inputs: &[Reg]| {
            outputs.iter().for_each(|reg| writes[reg.index()] += 1);
            inputs.iter().for_each(|reg| reads[reg.index()] += 1);
        };
        count(&draft.function.inputs, &[]);
        for Block { ops, end } in &draft.function.blocks {
            ops.iter().for_each(|op| count(&op.outputs, &op.inputs));
            count(&end.outputs, &end.inputs);
        }
        Self { writes, reads }
    }

    fn is_one_off(&self, reg: Reg) -> bool {
        (self.writes[reg.index()], self.reads[reg.index()]) == (1, 1)
    }
}

fn role(op: &Op) -> Role {
    match op.action {
        Action::Compute { role, .. } => role,
        _ => Role::Other,
    }
}

fn as_copy(op: &Op) -> Option<(Reg, Reg)> {
    (role(op) == Role::Copy).then(|| (op.outputs[0], op.inputs[0]))
}

fn mentions(op: &Op, reg: Reg) -> bool {
    op.inputs.contains(&reg) || op.outputs.contains(&reg)
}

/// The position of the recent operation that writes `reg`.
fn producer(ops: &[Op], reg: Reg) -> Option<usize> {
    let mut recent = (0..ops.len()).rev().take(REACH);
    recent.find(|&at| ops[at].outputs.contains(&reg))
}

/// `t = f(…); d = t` becomes `d = f(…)`.
fn write_in_place_of_copies(block: &mut Block, census: &Census) {
    let mut kept: Vec<Op> = Vec::with_capacity(block.ops.len());
    for op in block.ops.drain(..) {
        if let Some((to, from)) = as_copy(&op)
            && census.is_one_off(from)
            && let Some(at) = producer(&kept, from)
            && let [first, between @ ..] = &mut kept[at..]
            && !between.iter().any(|op| mentions(op, to))
            && (matches!(first.action, Action::Compute { .. }) || !mentions(first, to))
        {
            first
                .outputs
                .iter_mut()
                .filter(|reg| **reg == from)
                .for_each(|reg| *reg = to);
        } else {
            kept.push(op);
        }
    }
    block.ops = kept;
}

/// Within a block, reads go to the register that first held the value. `versions` counts writes.
fn reuse_values(block: &mut Block, versions: &mut [u32]) {
    type Held = (Reg, u32);
    #[derive(PartialEq, Eq, Hash)]
    enum Recipe {
        Compute(usize, Class, Subnormals, Regs, [u32; 5]),
        Read(Special),
    }
    let mut copies: HashMap<Held, Held> = HashMap::new();
    let mut known: HashMap<Recipe, Held> = HashMap::new();
    let held = |versions: &[u32], reg: Reg| (reg, versions[reg.index()]);
    let forward = |inputs: &mut [Reg], copies: &HashMap<Held, Held>, versions: &[u32]| {
        for reg in inputs {
            if let Some(&source) = copies.get(&held(versions, *reg))
                && source == held(versions, source.0)
            {
                *reg = source.0;
            }
        }
    };
    for op in &mut block.ops {
        forward(&mut op.inputs, &copies, versions);
        let mut source = as_copy(op).map(|(_, from)| held(versions, from));
        let recipe = match op.action {
            Action::Compute {
                run,
                class,
                subnormals,
                ..
            } if source.is_none() => {
                let ages = op.inputs.all.map(|reg| versions[reg.index()]);
                Some(Recipe::Compute(
                    run as usize,
                    class,
                    subnormals,
                    op.inputs,
                    ages,
                ))
            }
            Action::Read(special) if special == Special::Frame || special.holds_for_launch() => {
                Some(Recipe::Read(special))
            }
            _ => None,
        };
        op.outputs.iter().for_each(|reg| versions[reg.index()] += 1);
        if let Some(recipe) = recipe {
            let result = held(versions, op.outputs[0]);
            let earlier = known.entry(recipe).or_insert(result);
            if *earlier != held(versions, earlier.0) {
                *earlier = result;
            }
            source = Some(*earlier);
        }
        if let Some(source) = source {
            copies.insert(held(versions, op.outputs[0]), source);
        }
    }
    forward(&mut block.end.inputs, &copies, versions);
}

/// Across blocks, a register that only ever copies a value that never changes is that value.
fn forward_fixed_values(draft: &mut Draft, in_loop: &[bool]) {
    let census = Census::of(draft);
    let mut fixed: Vec<bool> = census.writes.iter().map(|&writes| writes <= 1).collect();
    let blocks = &mut draft.function.blocks;
    for (Block { ops, end }, _) in blocks.iter().zip(in_loop).filter(|(_, in_loop)| **in_loop) {
        let outputs = ops
            .iter()
            .flat_map(|op| op.outputs.iter())
            .chain(&end.outputs);
        outputs.for_each(|reg| fixed[reg.index()] = false);
    }
    let mut stands_for: Vec<Reg> = (0..fixed.len() as u32).map(Reg).collect();
    for (to, from) in blocks
        .iter()
        .flat_map(|block| &block.ops)
        .filter_map(as_copy)
    {
        let from = stands_for[from.index()];
        if census.writes[to.index()] == 1 && fixed[from.index()] {
            stands_for[to.index()] = from;
        }
    }
    for Block { ops, end } in blocks {
        let inputs = ops.iter_mut().flat_map(|op| op.inputs.iter_mut());
        inputs
            .chain(&mut end.inputs)
            .for_each(|reg| *reg = stands_for[reg.index()]);
    }
}

fn remove_unused(draft: &mut Draft) {
    let mut reads = Census::of(draft).reads;
    for block in draft.function.blocks.iter_mut().rev() {
        block.ops.reverse();
        block.ops.retain_mut(|op| {
            let unused = op.outputs.iter().all(|reg| reads[reg.index()] == 0);
            match op.action {
                Action::Compute { .. } | Action::Read(_) if unused => {
                    op.inputs.iter().for_each(|reg| reads[reg.index()] -= 1);
                    return false;
                }
                Action::Atomic(..) if unused => op.outputs = Regs::default(),
                _ => {}
            }
            true
        });
        block.ops.reverse();
    }
}

/// `base + index * size` is one operation.
fn fuse_addresses(block: &mut Block, census: &Census, isa: Isa) {
    for at in 0..block.ops.len() {
        let (before, [sum, ..]) = block.ops.split_at_mut(at) else {
            continue;
        };
        for side in 0..2 {
            if role(sum) == Role::Add64
                && census.is_one_off(sum.inputs[side])
                && let Some(made_at) = producer(before, sum.inputs[side])
                && let [product, between @ ..] = &before[made_at..]
                && let Some(fused) = with_addend(role(product))
                && !between
                    .iter()
                    .any(|op| op.outputs.iter().any(|reg| product.inputs.contains(reg)))
            {
                sum.inputs = product
                    .inputs
                    .iter()
                    .copied()
                    .chain([sum.inputs[1 - side]])
                    .collect();
                sum.action = Action::compute(&fused, isa);
            }
        }
    }
}

/// The operation that also adds a 64-bit value to its result.
fn with_addend(role: Role) -> Option<Lanewise<3>> {
    Some(match role {
        Role::MulWide { signed: true } => lanewise!(|a: i32, b: i32, c: i64| -> i64 {
            c.wrapping_add(i64::from(a).wrapping_mul(b.into()))
        }),
        Role::MulWide { signed: false } => lanewise!(|a: u32, b: u32, c: u64| -> u64 {
            c.wrapping_add(u64::from(a).wrapping_mul(b.into()))
        }),
        Role::Mul64 => {
            lanewise!(|a: u64, b: u64, c: u64| -> u64 { c.wrapping_add(a.wrapping_mul(b)) })
        }
        Role::ShiftLeft64 => {
            lanewise!(|a: u64, n: u64, c: u64| -> u64 { c.wrapping_add(a << (n % 64)) })
        }
        _ => return None,
    })
}

/// A constant that was added to an address becomes a part of the access.
fn fold_offsets(block: &mut Block, registers: &[Virtual]) {
    let split = |base: Reg, term: Reg| Some((base, registers[term.index()].constant?));
    for at in 0..block.ops.len() {
        let (before, [access, ..]) = block.ops.split_at_mut(at) else {
            continue;
        };
        if let Action::Load(transfer, _) | Action::Store(transfer, _) | Action::Atomic(transfer, _) =
            &mut access.action
            && let Some(made_at) = producer(before, access.inputs[0])
            && role(&before[made_at]) == Role::Add64
            && let [a, b] = before[made_at].inputs[..]
            && let Some((base, offset)) = split(a, b).or(split(b, a))
            && !before[made_at..]
                .iter()
                .any(|op| op.outputs.contains(&base))
            && !access.outputs.contains(&base)
        {
            access.inputs[0] = base;
            transfer.bias = transfer.bias.wrapping_add(offset);
        }
    }
}

/// Moves what depends only on the launch to the prelude, and in a kernel what depends also on the
/// thread's place in its block to the thread prelude.
fn hoist_invariants(draft: &mut Draft) {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Scope {
        Launch,
        Thread,
        Other,
    }
    let writes = Census::of(draft).writes;
    let scope_of = |register: &Virtual| register.constant.map_or(Scope::Other, |_| Scope::Launch);
    let mut scopes: Vec<Scope> = draft.registers.iter().map(scope_of).collect();
    let Function {
        blocks,
        prelude,
        thread_prelude,
        is_kernel,
        ..
    } = &mut draft.function;
    for block in blocks {
        for op in mem::take(&mut block.ops) {
            let inputs = op.inputs.iter().map(|reg| scopes[reg.index()]);
            let scope = match op.action {
                _ if op.outputs.iter().any(|reg| writes[reg.index()] != 1) => Scope::Other,
                Action::Compute { .. } => inputs.max().unwrap_or(Scope::Launch),
                Action::Read(special) if special.holds_for_launch() => Scope::Launch,
                Action::Read(Special::Thread(_) | Special::Rank) => Scope::Thread,
                _ => Scope::Other,
            };
            let has_room = *is_kernel && thread_prelude.len() < MAX_THREAD_VALUES;
            let (home, scope) = match scope {
                Scope::Launch => (&mut *prelude, scope),
                Scope::Thread if has_room => (&mut *thread_prelude, scope),
                _ => (&mut block.ops, Scope::Other),
            };
            op.outputs
                .iter()
                .for_each(|reg| scopes[reg.index()] = scope);
            home.push(op);
        }
    }
}
