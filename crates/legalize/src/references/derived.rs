//! A collector sees only references. So a derived pointer that is live across a call is kept as its base, which is a
//! reference, and its distance from that, and is put together again afterwards.

use super::kinds::{Kind, Kinds, sources};
use super::lives;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Function, Inst, Operand, Reg, operands};

#[derive(Clone, Copy)]
struct Parts {
    base: Reg,
    distance: Reg,
}

struct Bases<'a> {
    kinds: &'a mut Kinds,
    /// For a derived pointer: the reference, or the PHI or select of derived pointers, that it was computed from.
    origins: SecondaryMap<Reg, Option<Reg>>,
    /// For such a PHI or select: its like for the bases.
    merged: SecondaryMap<Reg, Option<Reg>>,
    /// Those of them that have no instruction yet.
    pending: Vec<(Reg, Reg)>,
}

/// Afterwards no derived pointer is live across a call.
pub(super) fn rebase(func: &mut Function, cfg: &Cfg, kinds: &mut Kinds) {
    let mut lasting = lives::across_calls(func, cfg, |reg| kinds[reg] == Kind::Derived);
    lasting.dedup_by_key(|&mut (reg, _)| reg);
    if lasting.is_empty() {
        return;
    }
    let mut bases = Bases::new(func, cfg, kinds);
    let word = func.isa.word();
    let mut parts = SecondaryMap::<Reg, Option<Parts>>::new();
    for &(pointer, _) in &lasting {
        let base = bases.of(func, pointer);
        let mut out = func.cursor(lives::after_definition(func, pointer));
        let [address, start] = [pointer, base].map(|reg| out.value(G_PTRTOINT, word, operands![reg]));
        parts[pointer] = Some(Parts { base, distance: out.binary(G_SUB, address, start) });
    }
    bases.merge(func);
    lives::remake_after_calls(func, cfg, &parts, |out, parts| {
        out.binary(G_PTR_ADD, parts.base, parts.distance)
    });
}

impl<'a> Bases<'a> {
    fn new(func: &Function, cfg: &Cfg, kinds: &'a mut Kinds) -> Bases<'a> {
        let mut origins = SecondaryMap::<Reg, Option<Reg>>::new();
        for inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
            if let &[Operand::Reg(result)] = func.defs(inst)
                && kinds[result] == Kind::Derived
                && !matches!(func.opcode(inst), G_PHI | G_SELECT)
            {
                origins[result] = sources(func, inst).next().map(|input| origins[input].unwrap_or(input));
            }
        }
        Bases { kinds, origins, merged: SecondaryMap::new(), pending: Vec::new() }
    }

    /// The base of a reference or of a derived pointer.
    fn of(&mut self, func: &mut Function, pointer: Reg) -> Reg {
        let origin = self.origins[pointer].unwrap_or(pointer);
        if self.kinds[origin] == Kind::Reference {
            return origin;
        }
        *self.merged[origin].get_or_insert_with(|| {
            let base = func.new_reg_like(origin);
            self.kinds[base] = Kind::Reference;
            self.pending.push((origin, base));
            base
        })
    }

    /// Emits the PHIs and selects of bases. An input that no collector moves has the base null.
    fn merge(&mut self, func: &mut Function) {
        while let Some((origin, base)) = self.pending.pop() {
            let inst = func.def(origin).expect("the verifier checks that a value is defined");
            let mut operands = func.operands(inst).to_vec();
            operands[0] = base.into();
            for (index, operand) in operands.iter_mut().enumerate().skip(1) {
                let Some(input) = operand.reg().filter(|&input| func.ty(input).is_pointer()) else {
                    continue;
                };
                *operand = Operand::from(match self.kinds[input] {
                    Kind::Plain => null(func, inst, index),
                    _ => self.of(func, input),
                });
            }
            func.insert(func.before(inst), func.opcode(inst), &operands);
        }
    }
}

/// A null pointer for operand `index` of `inst`.
fn null(func: &mut Function, inst: Inst, index: usize) -> Reg {
    let pointer = func.isa.pointer();
    func.cursor(func.before_use(inst, index)).constant(pointer, 0)
}
