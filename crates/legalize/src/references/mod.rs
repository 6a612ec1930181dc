//! References that a moving collector must find.
//!
//! A reference that is live across a call gets a stack slot of its own. It is stored there where it is defined, and
//! loaded again by whatever uses it after a call or in another block. A `STACK_MAP` before each call lists the slots that
//! are live across it. So later passes need know nothing of references: to them, each call may write those slots.
//!
//! | File | Job |
//! |---|---|
//! | `edges` | Makes room for code after a call that may unwind |
//! | `kinds` | Finds the references, and the pointers into what they refer to |
//! | `lives` | Which calls a value is live across, and making it again after them |
//! | `derived` | Turns a pointer into an object, across a call, into a reference and a distance |

mod derived;
mod edges;
mod kinds;
mod lives;

use cranelift_entity::SecondaryMap;
use kinds::Kind;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::debug::Operator;
use mirlin_mir::op::*;
use mirlin_mir::{
    Cursor, Emit, Function, Inst, MemAccess, Operand, Reg, Result, StackSlot, Type, edit, operands,
};

/// The slot of a reference, and the register that has its address.
#[derive(Clone, Copy)]
struct Home {
    ty: Type,
    slot: StackSlot,
    address: Reg,
}

/// Needs SSA form. Gives a function with no `G_REFERENCE`, in which every call that must jump is marked `musttail`.
pub fn spill_references(func: &mut Function) -> Result<()> {
    if func.has_tail_convention() {
        crate::calls::tail::mark_guaranteed(func);
    }
    if !func.frame.stack_maps || !func.all_insts().any(|inst| func.opcode(inst) == G_REFERENCE) {
        return Ok(());
    }
    edit::make_jumps_explicit(func, G_BR);
    edit::remove_unreachable(func);
    edges::split_after_calls(func);
    let cfg = Cfg::new(func);
    let mut maps = take_maps(func);
    let mut kinds = kinds::classify(func);
    derived::rebase(func, &cfg, &mut kinds);

    let mut homes = SecondaryMap::<Reg, Option<Home>>::new();
    let pointer = func.isa.pointer();
    let size = u64::from(pointer.bytes());
    for (reference, call) in lives::across_calls(func, &cfg, |reg| kinds[reg] == Kind::Reference) {
        let new = || Home {
            ty: func.ty(reference),
            slot: func.frame.allocate(size, size),
            address: func.new_reg(pointer),
        };
        maps[call].push(homes[reference].get_or_insert_with(new).slot.into());
    }
    let reload = |out: &mut Cursor<'_>, home: Home| {
        out.load_part(home.ty, home.address, 0, MemAccess::load(pointer, size))
    };
    lives::remake_after_calls(func, &cfg, &homes, reload);
    for (reference, Home { slot, address, .. }) in
        homes.iter().filter_map(|(reg, home)| Some((reg, (*home)?)))
    {
        let mut out = func.cursor(lives::after_definition(func, reference));
        out.inst(G_FRAME_INDEX, operands![address, slot]);
        out.store_part(reference, address, 0, MemAccess::store(pointer, size));
    }
    for (call, slots) in maps.iter().filter(|(_, slots)| !slots.is_empty()) {
        func.insert(func.before(call), STACK_MAP, slots);
    }
    describe(func, &homes);
    Ok(())
}

/// Takes out the maps that the front end wrote itself, and gives their slots by call.
fn take_maps(func: &mut Function) -> SecondaryMap<Inst, Vec<Operand>> {
    let mut maps = SecondaryMap::<Inst, Vec<Operand>>::new();
    for map in func.all_insts().filter(|&inst| func.opcode(inst) == STACK_MAP).collect::<Vec<_>>() {
        if let Some(call) = func.next_code(map) {
            maps[call].extend(func.operands(map));
        }
        func.erase(map);
    }
    maps
}

/// A debugger must read a variable from its slot, since a collector leaves any other copy stale.
fn describe(func: &mut Function, homes: &SecondaryMap<Reg, Option<Home>>) {
    for record in func.records().filter(|&inst| func.opcode(inst) == DBG_VALUE).collect::<Vec<_>>() {
        let mut operands = Vec::new();
        for &term in func.operands(record) {
            match term.reg().and_then(|reg| homes[reg]) {
                Some(home) => operands.extend(operands![home.address, Operator::Deref]),
                None => operands.push(term),
            }
        }
        func.replace(record, DBG_VALUE, &operands);
    }
}
