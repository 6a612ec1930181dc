//! Branch relaxation.

use crate::code::Measured;
use crate::layout::delay_slots::in_code_order;
use crate::unwind;
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, Function, Inst, Position, Result, Traits, edit, op};
use mirlin_target::{Code, Context, Instruction, Target};

/// Each iteration can push just one more branch out of range, which would make the pass quadratic. So after this many,
/// a branch is lengthened unless it has a wide margin.
const EXACT_ITERATIONS: u32 = 16;
const MARGIN: i64 = 4;
/// No row of any table has more bytes, with its delay slot.
const MAX_INSTRUCTION: i64 = 64;

struct Branch {
    inst: Inst,
    target: Block,
    /// The bytes of other code since the last branch, and the branch's own.
    gap: u64,
    size: u64,
}

/// The sizes of a function's code, in a form that is cheap to update when a branch grows.
struct Sizes {
    branches: Vec<Branch>,
    /// A block's place is the number of branches before it, and the bytes since the last of them.
    places: SecondaryMap<Block, (usize, u64)>,
}

fn size_of(func: &Function, target: &Target, inst: Inst, code: &mut Code) -> Result<u64> {
    code.clear();
    target.encoder.encode(Instruction::of(func, inst), code)?;
    Ok(code.bytes.len() as u64)
}

fn measure(func: &Function, target: &Target, code: &mut Code, measured: &mut Measured) -> Result<Sizes> {
    let mut sizes = Sizes { branches: Vec::with_capacity(func.layout.len()), places: SecondaryMap::new() };
    sizes.places.resize(func.blocks.len());
    measured.clear();
    let mut gap = 0;
    for &block in &func.layout {
        sizes.places[block] = (sizes.branches.len(), gap);
        in_code_order(func, target.machine, block, |inst| {
            match inst {
                None => gap += target.encoder.empty_slot().len() as u64,
                Some(inst) if func.opcode(inst) == op::CFI_INSTRUCTION => {}
                Some(inst) if func.opcode(inst) == op::UNWIND => {
                    gap += target.after_unwinding_call().len() as u64
                }
                // A branch that reaches over the most bytes reaches over fewer.
                Some(inst) if func.opcode(inst) == op::INLINEASM => {
                    gap += crate::inline::assemble_inst(func, inst, target, 0, i32::MAX / 2)?.max_size;
                }
                Some(inst) if let Some(to) = func.branch_target(inst) => {
                    let size = size_of(func, target, inst, code)?;
                    sizes.branches.push(Branch { inst, target: to, gap: std::mem::take(&mut gap), size })
                }
                Some(inst) => gap += measured.add(func, target, inst)?,
            }
            Ok(())
        })?;
    }
    Ok(sizes)
}

/// Lengthens each branch that does not reach its target, until all do. The other instructions may be left in
/// `measured`.
pub fn relax_branches(func: &mut Function, cx: &Context<'_>, measured: &mut Measured) -> Result<()> {
    if func.layout.len() == 1 {
        return Ok(());
    }
    let machine = cx.target.machine;
    let mut code = Code::default();
    if cx.force_long_branches {
        let needs_sequence = |&inst: &Inst| {
            let opcode = func.opcode(inst);
            func.branch_target(inst).is_some()
                && machine.long_form(opcode).is_none()
                && !machine.branch_reaches(opcode, i32::MAX.into())
        };
        expand(func, cx, &func.all_insts().filter(needs_sequence).collect::<Vec<_>>())?;
    }

    // Most functions are too short for any branch to fall short, and need not be measured.
    let bound = MAX_INSTRUCTION * func.inst_capacity() as i64;
    let reaches = |inst: Inst| machine.branch_reaches(func.opcode(inst), bound);
    let has_assembly = || func.all_insts().any(|inst| func.opcode(inst) == op::INLINEASM);
    if func.layout.iter().all(|&block| func.terminators(block).all(reaches)) && !has_assembly() {
        return Ok(());
    }
    let mut sizes = measure(func, &cx.target, &mut code, measured)?;
    // The offset just after each branch, with a zero in front.
    let mut ends = Vec::new();
    for iteration in 0.. {
        ends.resize(sizes.branches.len() + 1, 0);
        for (index, branch) in sizes.branches.iter().enumerate() {
            ends[index + 1] = ends[index] + branch.gap + branch.size;
        }
        let mut settled = true;
        let mut to_expand = Vec::new();
        for (index, branch) in sizes.branches.iter_mut().enumerate() {
            let (before, since) = sizes.places[branch.target];
            let opcode = func.opcode(branch.inst);
            let distance = (ends[before] + since) as i64 - (ends[index] + branch.gap) as i64;
            if machine
                .branch_reaches(opcode, distance * if iteration < EXACT_ITERATIONS { 1 } else { MARGIN })
            {
                continue;
            }
            settled = false;
            match machine.long_form(opcode) {
                Some(long) => {
                    func.set_opcode(branch.inst, long);
                    branch.size = size_of(func, &cx.target, branch.inst, &mut code)?;
                }
                None => to_expand.push(branch.inst),
            }
        }
        if settled {
            break;
        }
        if !to_expand.is_empty() {
            expand(func, cx, &to_expand)?;
            sizes = measure(func, &cx.target, &mut code, measured)?;
        }
    }
    Ok(())
}

/// Replaces `branches`, which are in layout order, by long jumps. A conditional one skips its jump on the opposite
/// condition.
fn expand(func: &mut Function, cx: &Context<'_>, branches: &[Inst]) -> Result<()> {
    let machine = cx.target.machine;
    let frames = unwind::frames_on_exit(func, &cx.target);
    let mut following = SecondaryMap::<Block, Option<Block>>::new();
    for pair in func.layout.windows(2) {
        following[pair[0]] = Some(pair[1]);
    }
    let homes: Vec<_> = branches.iter().map(|&inst| func.block_of(inst)).collect();
    let mut added = Vec::new();
    for (&branch, home) in branches.iter().zip(homes) {
        let target = func.branch_target(branch).expect("only direct branches are expanded");
        let mut at = Position { before: None, ..func.before(branch) };
        if func.is(branch, Traits::BARRIER) {
            let follows_branch = func.prev(branch).is_some_and(|above| func.is(above, Traits::TERMINATOR));
            func.erase(branch);
            if follows_branch {
                at.block = func.new_block();
                added.push((home, at.block));
            }
        } else {
            at.block = func.new_block();
            let rest = func.next(branch).map(|next| edit::split_before(func, next));
            added.extend([Some(at.block), rest].into_iter().flatten().map(|block| (home, block)));
            let otherwise = rest
                .or(following[home])
                .expect("the verifier checks that the last block does not fall through");
            machine.invert_branch(func, branch, otherwise);
        }
        machine.long_jump(func, cx, at, target, frames[home]).map_err(|error| error.or_at(branch))?;
    }
    edit::place_after(func, added);
    Ok(())
}
