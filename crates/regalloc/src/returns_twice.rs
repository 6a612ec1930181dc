//! After `setjmp` returns for the second time, the code that followed its first return has already run, and may
//! have reused any spill slot. So in a function that calls it, a value that might be live across a call gets a
//! slot that nothing else uses: it is stored where it is defined, and loaded where it is used.

use cranelift_entity::SecondaryMap;
use mirlin_mir::{Function, Inst, Reg, StackSlot, Traits};
use mirlin_target::Context;

pub(crate) fn give_own_slots(func: &mut Function, cx: &Context<'_>) {
    // A stretch is a run of instructions in one block with no call in it.
    let insts: Vec<Inst> = func.all_insts().collect();
    let mut stretches = SecondaryMap::<Inst, u32>::new();
    let mut stretch = 0;
    for &inst in &insts {
        stretch += u32::from(func.prev(inst).is_none_or(|above| func.is(above, Traits::CALL)));
        stretches[inst] = stretch;
    }

    let isa = func.isa;
    let machine = cx.target.machine;
    let mut slots = SecondaryMap::<Reg, Option<StackSlot>>::new();
    for &inst in &insts {
        for index in func.num_defs(inst)..func.operands(inst).len() {
            let Some(reg) = func.operand(inst, index).reg() else { continue };
            let (Some(def), Some(class)) = (func.def(reg), func.regs[reg].class) else { continue };
            let at = func.before_use(inst, index);
            if at.before.is_some_and(|user| stretches[user] == stretches[def]) {
                continue;
            }
            let slot = *slots[reg].get_or_insert_with(|| {
                let size = u64::from(isa.class(class).bits / 8);
                let slot = func.frame.allocate(size, size);
                let after =
                    if func.is_phi(def) { func.start_of(func.block_of(def)) } else { func.after(def) };
                machine.spill(func, after, reg.into(), class, slot);
                slot
            });
            let loaded = func.new_reg_in(class);
            machine.reload(func, at, loaded.into(), class, slot);
            func.operands_mut(inst)[index].map_reg(|_| loaded);
        }
    }
}
