//! Which values a collector can change.
//!
//! A marked value is a reference, and so is whatever is copied or merged into it. From there on, a copy or a merge of a
//! reference is one too, unless it may be a pointer that was derived from one. A constant address never moves.
//! A reference may be a tagged integer. The pointer that is made of one has the same bits, so it is a copy.

use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Function, Inst, Opcode, Reg};

/// A value has the greatest kind that any of its inputs gives it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(super) enum Kind {
    #[default]
    Plain,
    Reference,
    /// It lies at some distance from a reference.
    Derived,
}

pub(super) type Kinds = SecondaryMap<Reg, Kind>;

/// Whether the result of an instruction is one of its inputs.
fn copies(opcode: Opcode) -> bool {
    matches!(opcode, COPY | G_FREEZE | G_PHI | G_SELECT)
}

fn derives(opcode: Opcode) -> bool {
    matches!(opcode, G_PTR_ADD | G_PTRMASK)
}

/// The inputs that the result of a copy or a derivation may be made from.
pub(super) fn sources(func: &Function, inst: Inst) -> impl Iterator<Item = Reg> + '_ {
    let inputs = match func.opcode(inst) {
        G_SELECT => &func.inputs(inst)[1..],
        G_PTR_ADD | G_PTRMASK => &func.inputs(inst)[..1],
        _ => func.inputs(inst),
    };
    inputs.iter().filter_map(|input| input.reg())
}

/// Also erases the marks.
pub(super) fn classify(func: &mut Function) -> Kinds {
    let mut work = Vec::new();
    let mut users = SecondaryMap::<Reg, Vec<Inst>>::new();
    for inst in func.all_insts().collect::<Vec<_>>() {
        let opcode = func.opcode(inst);
        if opcode == G_REFERENCE {
            work.push(func.reg(inst, 0));
            func.erase(inst);
        } else if (copies(opcode) || derives(opcode) || opcode == G_INTTOPTR)
            && func.operand(inst, 0).reg().is_some()
        {
            for input in sources(func, inst) {
                users[input].push(inst);
            }
        }
    }

    let mut kinds = Kinds::new();
    while let Some(reg) = work.pop() {
        if kinds[reg] != Kind::Plain {
            continue;
        }
        let Some(def) = func.def(reg) else { continue };
        if !matches!(func.opcode(def), G_CONSTANT | G_GLOBAL_VALUE | G_FRAME_INDEX | G_IMPLICIT_DEF) {
            kinds[reg] = Kind::Reference;
            if copies(func.opcode(def)) {
                work.extend(sources(func, def));
            }
        }
    }

    let declared = kinds.clone();
    work.extend(declared.iter().filter(|(_, kind)| **kind == Kind::Reference).map(|(reg, _)| reg));
    while let Some(input) = work.pop() {
        for &user in &users[input] {
            let result = func.reg(user, 0);
            let kind = if derives(func.opcode(user)) { Kind::Derived } else { kinds[input] };
            if declared[result] == Kind::Plain && kinds[result] < kind {
                kinds[result] = kind;
                work.push(result);
            }
        }
    }
    kinds
}
