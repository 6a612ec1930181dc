//! Branch relaxation.

use cranelift_entity::SecondaryMap;
use mirlin_mir::*;
use mirlin_target::{Code, Context};

/// Each round can push just one more branch out of range, which would make the pass quadratic. So after this many,
/// a branch is lengthened unless it has a wide margin.
const EXACT_ROUNDS: u32 = 16;
const MARGIN: i64 = 4;

struct Branch {
    inst: Inst,
    target: Block,
    /// The bytes of other code since the last branch, and the branch's own.
    gap: u64,
    size: u64,
}

/// Lengthens each branch that does not reach its target, until all do.
pub fn relax_branches(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    if func.layout.len() == 1 {
        return Ok(());
    }
    let machine = cx.target.machine;
    let mut code = Code::default();
    let mut size_of = |func: &Function, inst: Inst| {
        code.clear();
        machine
            .encode(func, inst, &mut code)
            .map_err(|error| error.or_at(inst))
            .map(|()| code.bytes.len() as u64)
    };

    // A block's place is the number of branches before it, and the bytes since the last of them.
    let mut places = SecondaryMap::<Block, (usize, u64)>::with_capacity(func.blocks.len());
    let (mut branches, mut gap) = (Vec::new(), 0);
    for &block in &func.layout {
        places[block] = (branches.len(), gap);
        for inst in func.insts(block).filter(|&inst| func.opcode(inst) != op::CFI_INSTRUCTION) {
            let is_direct_branch = func.is(inst, Traits::TERMINATOR) && !func.is(inst, Traits::INDIRECT);
            let size = size_of(func, inst)?;
            match func.operands(inst).iter().filter(|_| is_direct_branch).find_map(|operand| operand.block())
            {
                Some(target) => branches.push(Branch { inst, target, gap: std::mem::take(&mut gap), size }),
                None => gap += size,
            }
        }
    }

    // The offset just after each branch, with a zero in front.
    let mut ends = vec![0; branches.len() + 1];
    for round in 0.. {
        for (index, branch) in branches.iter().enumerate() {
            ends[index + 1] = ends[index] + branch.gap + branch.size;
        }
        let mut settled = true;
        for (index, branch) in branches.iter_mut().enumerate() {
            let (before, since) = places[branch.target];
            let distance = (ends[before] + since) as i64 - (ends[index] + branch.gap) as i64;
            if !machine.branch_reaches(
                func.opcode(branch.inst),
                distance * if round < EXACT_ROUNDS { 1 } else { MARGIN },
            ) {
                machine.lengthen_branch(func, branch.inst)?;
                (branch.size, settled) = (size_of(func, branch.inst)?, false);
            }
        }
        if settled {
            break;
        }
    }
    Ok(())
}
