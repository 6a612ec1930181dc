//! Printing blocks and instructions.

use super::{FLAG_WORDS, literal, location_word, tables};
use crate::analysis::{Cfg, live_in_units};
use crate::debug::Fact;
use crate::{
    Cfi, EntityRef, FloatFormat, Function, Inst, Isa, Operand, Ordering, PackedTrap, Part, Reg, StackSlot,
    SymbolFlag, SymbolKind, SymbolRef, SymbolTable, Type, Units, op,
};
use std::fmt::{self, Write};

/// One instruction as text. It need not be well formed.
pub fn inst_to_string(func: &Function, symbols: &SymbolTable, inst: Inst) -> String {
    let mut out = String::new();
    let _ = Printer { func, symbols, out: &mut out }.inst(inst);
    out
}

/// Operands that belong to no instruction, with `separator` between them.
pub fn terms_to_string(func: &Function, symbols: &SymbolTable, terms: &[Operand], separator: &str) -> String {
    let mut out = String::new();
    for (index, &term) in terms.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { separator });
        let _ = Printer { func, symbols, out: &mut out }.operand(None, term);
    }
    out
}

pub(super) fn print_body(func: &Function, symbols: &SymbolTable, out: &mut String) -> fmt::Result {
    let cfg = Cfg::new(func);
    let live_in = live_in_units(func, &cfg, 0);
    let line = |word: &str, operands: &[Operand]| {
        format!("{word} {}", terms_to_string(func, symbols, operands, ", ")).trim_end().to_owned()
    };
    let write_facts = |facts: Option<&Vec<Fact>>, out: &mut String| {
        facts
            .into_iter()
            .flatten()
            .try_for_each(|fact| writeln!(out, "      {}", line(fact.kind.name(), &fact.operands)))
    };
    for (word, operands) in func.debug.iter().flat_map(|debug| tables::lines(debug)) {
        writeln!(out, "  {}", line(word, &operands))?;
    }
    for &block in &func.layout {
        let label = func.blocks[block]
            .label
            .map(|label| format!("address-taken @{}", literal::name(&symbols[label].name)));
        write!(out, "  bb.{}", block.index())?;
        write_joined(
            out,
            [" (", ")"],
            label.into_iter().chain(func.blocks[block].cold.then(|| "cold".to_owned())),
        )?;
        writeln!(out, ":")?;
        write_joined(out, ["    successors: ", "\n"], cfg.succs(block).iter())?;
        write_joined(out, ["    liveins: ", "\n"], covering_regs(func.isa, live_in[block]))?;
        write_facts(func.debug.as_ref().map(|debug| &debug.entry_facts[block]), out)?;
        for inst in func.insts(block) {
            out.push_str("    ");
            Printer { func, symbols, out }.inst(inst)?;
            out.push('\n');
            write_facts(func.debug.as_ref().map(|debug| &debug.facts[inst]), out)?;
        }
    }
    Ok(())
}

/// Writes the items with commas between them and `around` them, or nothing if there are none.
fn write_joined(
    out: &mut String,
    around: [&str; 2],
    items: impl Iterator<Item = impl fmt::Display>,
) -> fmt::Result {
    let mut any = false;
    for item in items {
        write!(out, "{}{item}", if std::mem::replace(&mut any, true) { ", " } else { around[0] })?;
    }
    out.write_str(if any { around[1] } else { "" })
}

/// The names of the widest registers that hold `units`.
fn covering_regs(isa: &Isa, mut units: Units) -> impl Iterator<Item = String> {
    isa.regs.iter().filter_map(move |reg| {
        let live = units & reg.units != 0;
        units &= !reg.units;
        live.then(|| format!("${}", reg.name))
    })
}

pub(super) fn offset_text(offset: i64) -> String {
    match offset {
        0 => String::new(),
        _ => format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
    }
}

struct Printer<'a> {
    func: &'a Function,
    symbols: &'a SymbolTable,
    out: &'a mut String,
}

impl Printer<'_> {
    fn inst(&mut self, inst: Inst) -> fmt::Result {
        let func = self.func;
        let desc = self.func.desc(inst);
        for (index, &def) in func.defs(inst).iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { ", " });
            self.operand(Some(inst), def)?;
            if let Operand::Reg(reg) = def {
                self.annotation(reg)?;
            }
        }
        self.out.push_str(if func.num_defs(inst) == 0 { "" } else { " = " });
        for (word, _) in FLAG_WORDS.iter().filter(|(_, flag)| func.flags(inst).contains(*flag)) {
            write!(self.out, "{word} ")?;
        }
        self.out.push_str(desc.name);

        // LLVM lists the registers of the table before any that the instruction adds.
        let inputs = func.inputs(inst);
        let implicit = |operand: &Operand| operand.is_trailing() && !matches!(operand, Operand::RegMask(_));
        let (explicit, added) = inputs.split_at(inputs.iter().position(implicit).unwrap_or(inputs.len()));
        let defs = desc.implicit_defs.iter().map(|&reg| Operand::ImplicitDef(reg));
        let uses = desc.implicit_uses.iter().map(|&reg| Operand::ImplicitUse(reg));
        let all = explicit.iter().copied().chain(defs).chain(uses).chain(added.iter().copied());
        let mut separator = " ";
        for operand in all.filter(|operand| !matches!(operand, Operand::Mem(_))) {
            self.out.push_str(std::mem::replace(&mut separator, ", "));
            self.operand(Some(inst), operand)?;
        }
        if let Some(id) = func.debug.as_ref().and_then(|debug| debug.assignments.get(&inst)) {
            write!(self.out, "{}assignment {id}", std::mem::replace(&mut separator, ", "))?;
        }
        match (location_word(func), func.loc(inst).node()) {
            (_, None) => {}
            (word @ "debug-location", Some(node)) => write!(self.out, "{separator}{word} {node}")?,
            (word, _) => write!(self.out, "{separator}{word} {}", func.loc(inst).0)?,
        }
        separator = " :: ";
        for &operand in added.iter().filter(|operand| matches!(operand, Operand::Mem(_))) {
            self.out.push_str(std::mem::replace(&mut separator, ", "));
            self.operand(Some(inst), operand)?;
        }
        Ok(())
    }

    fn annotation(&mut self, reg: Reg) -> fmt::Result {
        let isa = self.func.isa;
        let data = self.func.regs[reg];
        let bank = data.bank.map_or("_", |bank| isa.bank_names[bank as usize]);
        write!(self.out, ":{}", data.class.map_or(bank, |class| isa.class(class).name))?;
        if data.ty == Type::NONE { Ok(()) } else { write!(self.out, "({})", data.ty) }
    }

    fn operand(&mut self, inst: Option<Inst>, operand: Operand) -> fmt::Result {
        let func = self.func;
        let isa = self.func.isa;
        let out = &mut *self.out;
        match operand {
            // No definition gives the type of a variable that only unreachable code reads.
            Operand::Reg(reg) if inst.is_some() && func.def(reg).is_none() && func.ty(reg) != Type::NONE => {
                write!(out, "{reg}({})", func.ty(reg))
            }
            Operand::Reg(reg) => write!(out, "{reg}"),
            Operand::Sub(Part { reg, index, .. }) => write!(out, "{reg}.{}", isa.sub_reg(index).name),
            Operand::Phys(reg) => write!(out, "${}", isa.reg(reg).name),
            Operand::NoReg => write!(out, "$noreg"),
            Operand::Imm(_) | Operand::Long(_) | Operand::Wide(_) if let Some(inst) = inst => {
                self.constant(inst, operand)
            }
            Operand::Imm(_) | Operand::Long(_) | Operand::Wide(_) => {
                write!(out, "{}", func.int_word(operand, 0) as i64)
            }
            Operand::Node(node) => write!(out, "{node}"),
            Operand::Operator(operator) => write!(out, "{}", operator.name()),
            Operand::Block(block) => write!(out, "{block}"),
            Operand::Symbol(symbol) => self.symbol(symbol),
            Operand::Stack(slot) if func.frame.objects[slot].fixed => {
                write!(out, "%fixed-stack.{}", slot.index())
            }
            Operand::Stack(slot) => write!(out, "{slot}"),
            Operand::JumpTable(table) => write!(out, "{table}"),
            Operand::Constant(constant) => write!(out, "{constant}"),
            Operand::IntPredicate(predicate) => write!(out, "intpred({})", predicate.name()),
            Operand::FloatPredicate(predicate) => write!(out, "floatpred({})", predicate.name()),
            Operand::Shuffle(mask) => {
                let lane = |&lane: &u64| if lane == u64::MAX { "undef".to_owned() } else { lane.to_string() };
                write_joined(out, ["shufflemask(", ")"], func.words(mask).iter().map(lane))
            }
            Operand::Text(text) => write!(out, "{}", literal::quoted(func.text(text).as_bytes())),
            Operand::Signature(signature) => write!(out, "{}", func.signatures[signature]),
            Operand::SubRegIndex(sub) => write!(out, "%subreg.{}", isa.sub_reg(sub).name),
            Operand::RegMask(mask) => write!(out, "{}", isa.reg_masks[usize::from(mask)].name),
            Operand::Intrinsic(index) => {
                write!(out, "intrinsic(@llvm.{})", isa.intrinsics[usize::from(index)].name)
            }
            Operand::Cfi(cfi) => match cfi.get() {
                Cfi::DefCfa(reg, offset) => write!(out, "def_cfa ${}, {offset}", isa.reg(reg).name),
                Cfi::Offset(reg, offset) => write!(out, "offset ${}, {offset}", isa.reg(reg).name),
                Cfi::Remember => write!(out, "remember_state"),
                Cfi::FlipSignature => write!(out, "negate_ra_sign_state"),
            },
            Operand::ImplicitUse(reg) => write!(out, "implicit ${}", isa.reg(reg).name),
            Operand::ImplicitDef(reg) => write!(out, "implicit-def ${}", isa.reg(reg).name),
            Operand::Trap(PackedTrap { code, location }) => write!(out, "trap({code}, {location})"),
            Operand::StackMap(slots) => {
                out.push_str("stack-map(");
                write_joined(
                    out,
                    ["", ""],
                    func.words(slots).iter().map(|&slot| StackSlot::new(slot as usize)),
                )?;
                write!(out, ")")
            }
            Operand::Pops(bytes) => write!(out, "pops({bytes})"),
            Operand::Mem(access) => {
                let access = access.get();
                let kinds = [(access.volatile, "volatile"), (access.loads, "load"), (access.stores, "store")];
                out.push('(');
                for word in kinds
                    .iter()
                    .filter(|kind| kind.0)
                    .map(|kind| kind.1)
                    .chain(access.ordering.map(Ordering::name))
                {
                    write!(out, "{word} ")?;
                }
                if let Some(code) = access.trap {
                    write!(out, "trap({code}) ")?;
                }
                if access.class != 0 {
                    write!(out, "class({}) ", access.class)?;
                }
                write!(out, "({})", access.ty)?;
                if access.align() != u64::from(access.ty.bytes()) {
                    write!(out, ", align {}", access.align())?;
                }
                write!(out, ")")
            }
        }
    }

    fn symbol(&mut self, SymbolRef { symbol, offset, flag }: SymbolRef) -> fmt::Result {
        if !self.symbols.contains(symbol) {
            return write!(self.out, "@{symbol:?}");
        }
        if flag != SymbolFlag::NONE {
            write!(self.out, "target-flags({}) ", self.func.isa.symbol_flags[flag.index()])?;
        }
        let data = &self.symbols[symbol];
        let sigil = if data.kind == SymbolKind::Unknown { '&' } else { '@' };
        write!(self.out, "{sigil}{}{}", literal::name(&data.name), offset_text(offset.into()))
    }

    fn constant(&mut self, inst: Inst, operand: Operand) -> fmt::Result {
        let func = self.func;
        let ty = func.operand(inst, 0).reg().map_or(Type::NONE, |reg| func.ty(reg));
        let low = func.int_word(operand, 0);
        match func.opcode(inst) {
            op::G_FCONSTANT if let Some(format) = FloatFormat::find(ty) => {
                let bits = u128::from(func.int_word(operand, 1)) << 64 | u128::from(low);
                return write!(self.out, "{} {}", format.name, literal::float_text(bits, format));
            }
            op::G_CONSTANT if ty == Type::S1 => return write!(self.out, "i1 {}", low != 0),
            op::G_CONSTANT | op::G_SWITCH => write!(self.out, "i{} ", ty.bits())?,
            _ => {}
        }
        let Operand::Wide(words) = operand else {
            return write!(self.out, "{}", low as i64);
        };
        let bytes: Vec<u8> = func.words(words).iter().flat_map(|word| word.to_le_bytes()).collect();
        write!(self.out, "{}", num_bigint::BigInt::from_signed_bytes_le(&bytes))
    }
}
