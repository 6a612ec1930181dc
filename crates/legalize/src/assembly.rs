//! Inline assembly. Each operand gets a physical register here, and the text is written out with those. So no later pass needs to
//! know of constraints, and the allocator sees only what it sees at a call: values that come and go in fixed registers.

use crate::calls::Operands;
use crate::sweep::Legalizer;
use mirlin_mir::assembly::{Constraint, Dialect, Direction, Escape, InlineAssembly, expand};
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Emit, Error, Inst, MemAccess, Operand, Param, PhysReg, Reg, Result, SymbolRef, Type, Units,
    operands,
};
use mirlin_target::syntax::{Allowed, Placed, Syntax};

/// The most that a chain of offsets from a symbol is followed.
const MAX_OFFSETS: usize = 8;

#[derive(Clone, Copy)]
enum Place<'a> {
    /// One of some registers, which is still to be chosen.
    Among(&'static [PhysReg]),
    Named(PhysReg),
    /// The register of this output.
    Shared(usize),
    /// Any register for its address.
    Memory,
    /// Any register, which is set after the text by this condition.
    Flag(&'a str),
    Number(i64),
    Symbol(SymbolRef),
    Label,
}

struct Slot<'a> {
    constraint: Constraint<'a>,
    /// Its input or its result. The result that says which label was taken is an output like any other.
    value: Option<Reg>,
    place: Place<'a>,
    register: Option<PhysReg>,
}

impl Slot<'_> {
    fn is_written(&self) -> bool {
        self.constraint.direction == Direction::Output && !matches!(self.place, Place::Memory)
    }
}

impl Legalizer<'_> {
    pub(crate) fn lower_assembly(&mut self, inst: Inst) -> bool {
        let parts = self.func.inline_assembly(inst).expect("the verifier checks the operands");
        self.place_assembly(inst, &parts).unwrap_or_else(|error| self.fail(error.message()))
    }

    fn place_assembly(&mut self, inst: Inst, parts: &InlineAssembly) -> Result<bool> {
        let syntax = self.cx.target.syntax()?;
        if parts.dialect == Dialect::Intel && !syntax.lexicon().has_intel_dialect {
            return Err(Error::new("this target has no Intel syntax"));
        }
        let mut constraints = Constraint::list(&parts.constraints);
        let mut clobbers = Vec::from_iter(syntax.register("cc")?);
        for clobber in constraints.extract_if(.., |own| own.direction == Direction::Clobber) {
            for name in
                clobber.codes(0).map(|code| code.trim_matches(['{', '}'])).filter(|&name| name != "memory")
            {
                clobbers.extend(syntax.register(name)?.filter(|reg| !clobbers.contains(reg)));
            }
        }
        let has_labels = constraints.iter().any(|own| own.direction == Direction::Label);
        constraints.extend(has_labels.then(|| Constraint::parse("=r")));

        let alternatives = constraints.iter().map(Constraint::alternatives).max().unwrap_or(1);
        let attempt = |alternative: usize| {
            let mut slots = self.choose_places(inst, parts, &constraints, alternative, syntax)?;
            self.choose_registers(&mut slots, &clobbers, syntax).map(|()| slots)
        };
        let slots =
            (1..alternatives).fold(attempt(0), |best, alternative| best.or_else(|_| attempt(alternative)))?;
        let (text, symbols) = self.write_text(parts, &slots, syntax)?;
        let head = [self.func.add_text(&text)].into_iter().chain(symbols);
        let results =
            self.emit_assembly(head.chain(clobbers.into_iter().map(Operand::ImplicitDef)).collect(), &slots)?;
        Ok(self.replace_all(inst, &results))
    }

    fn choose_places<'c>(
        &self,
        inst: Inst,
        parts: &InlineAssembly,
        constraints: &[Constraint<'c>],
        alternative: usize,
        syntax: &dyn Syntax,
    ) -> Result<Vec<Slot<'c>>> {
        let mut results = self.func.defs(inst).iter();
        let mut inputs = parts.inputs.iter();
        let slot = |&constraint: &Constraint<'c>| {
            let operand = if constraint.has_result() {
                results.next()
            } else {
                constraint.has_input().then(|| inputs.next()).flatten()
            };
            let Some(value) = operand.and_then(|operand| operand.reg()) else {
                return Ok(Slot { constraint, value: None, place: Place::Label, register: None });
            };
            let mut places = Vec::new();
            for code in constraint.codes(alternative) {
                places.extend(self.places_for(code, constraint, value, syntax)?);
            }
            let rank = |place: &Place<'_>| match place {
                Place::Shared(_) => 0,
                Place::Number(_) | Place::Symbol(_) => 1,
                Place::Memory => 3,
                _ => 2,
            };
            let place = places.into_iter().min_by_key(rank).ok_or_else(|| {
                Error::new(format!(
                    "the constraint '{constraint}' is not supported, or does not allow this {}",
                    self.func.ty(value)
                ))
            })?;
            Ok(Slot { constraint, value: Some(value), place, register: None })
        };
        constraints.iter().map(slot).collect()
    }

    /// Where one code of a constraint lets `value` be.
    fn places_for<'c>(
        &self,
        code: &'c str,
        constraint: Constraint<'_>,
        value: Reg,
        syntax: &dyn Syntax,
    ) -> Result<Vec<Place<'c>>> {
        let ty = self.func.ty(value);
        let any_number = Allowed::Number(|_, _| true);
        let own = |code: &str| syntax.allowed(code, ty);
        let allowed = match code {
            _ if let Ok(output) = code.parse() => return Ok(vec![Place::Shared(output)]),
            _ if let Some(name) = code.strip_prefix('{').and_then(|name| name.strip_suffix('}')) => {
                let place = match name.strip_prefix("@cc") {
                    Some(condition) => constraint.has_result().then_some(Place::Flag(condition)),
                    None => syntax
                        .register(name)?
                        .filter(|&reg| self.func.isa.bank_of(reg).is_some())
                        .map(Place::Named),
                };
                return Ok(Vec::from_iter(place.filter(|_| !constraint.is_indirect)));
            }
            "m" | "o" | "V" => vec![Allowed::Memory],
            "n" => vec![any_number],
            "s" => vec![Allowed::Symbol],
            "i" => vec![any_number, Allowed::Symbol],
            "g" | "X" => [any_number, Allowed::Symbol]
                .into_iter()
                .chain(own("r").or(own(code)))
                .chain([Allowed::Memory])
                .collect(),
            _ => Vec::from_iter(own(code)),
        };
        let is_input = constraint.direction == Direction::Input;
        let place = |allowed: Allowed| match allowed {
            Allowed::Memory => Some(Place::Memory),
            _ if constraint.is_indirect => None,
            Allowed::Registers(registers) => Some(Place::Among(registers)),
            Allowed::Number(fits) => {
                // A truth is 1, and not -1.
                let number = self
                    .func
                    .constant_value(value)
                    .map(|number| if ty == Type::S1 { number & 1 } else { number });
                number.filter(|&number| is_input && fits(number, ty.bits())).map(Place::Number)
            }
            Allowed::Symbol => self.symbol_in(value).filter(|_| is_input).map(Place::Symbol),
        };
        Ok(allowed.into_iter().filter_map(place).collect())
    }

    fn symbol_in(&self, mut value: Reg) -> Option<SymbolRef> {
        let mut offset = 0i32;
        for _ in 0..MAX_OFFSETS {
            let def = self.func.def(value)?;
            match (self.func.opcode(def), self.func.inputs(def)) {
                (G_GLOBAL_VALUE, &[Operand::Symbol(to)]) => {
                    return Some(SymbolRef { offset: offset.checked_add(to.offset)?, ..to });
                }
                (G_PTRTOINT, &[Operand::Reg(inner)]) => value = inner,
                (G_PTR_ADD, &[Operand::Reg(inner), Operand::Reg(by)]) => {
                    offset = offset.checked_add(self.func.constant_value(by)?.try_into().ok()?)?;
                    value = inner;
                }
                _ => return None,
            }
        }
        None
    }

    /// Those with the fewest choices go first. An input and an output share a register only if they must, or if none is left.
    fn choose_registers(
        &self,
        slots: &mut [Slot<'_>],
        clobbers: &[PhysReg],
        syntax: &dyn Syntax,
    ) -> Result<()> {
        let isa = self.func.isa;
        let Some(Allowed::Registers(integers)) = syntax.allowed("r", isa.pointer()) else {
            unreachable!("every target has 'r'")
        };
        let candidates = |place: Place<'_>| match place {
            Place::Named(reg) => vec![reg],
            Place::Among(registers) => registers.to_vec(),
            Place::Memory | Place::Flag(_) => integers.to_vec(),
            _ => Vec::new(),
        };
        let mut order: Vec<_> =
            (0..slots.len()).map(|index| (index, candidates(slots[index].place))).collect();
        order.retain(|(_, candidates)| !candidates.is_empty());
        order.sort_by_key(|(index, candidates)| {
            (!matches!(slots[*index].place, Place::Named(_)), candidates.len())
        });
        let unavailable = isa.units(clobbers) | self.cx.reserved(self.func);
        let [mut read, mut written]: [Units; 2] = [0, 0];
        for (index, candidates) in order {
            let slot = &slots[index];
            let is_shared =
                slots.iter().any(|other| matches!(other.place, Place::Shared(output) if output == index));
            // What is written early, or still used as an address, can share a register with nothing.
            let reads = !slot.is_written() || slot.constraint.is_early || is_shared;
            let writes = slot.is_written() || matches!(slot.place, Place::Memory);
            let forbidden = if reads { read } else { 0 } | if writes { written } else { 0 };
            let first =
                |taken: Units| candidates.iter().copied().find(|&reg| isa.reg(reg).units & taken == 0);
            let register = match slot.place {
                Place::Named(reg) => Some(reg),
                _ => first(unavailable | read | written).or(first(unavailable | forbidden)),
            };
            let register = register.ok_or_else(|| {
                Error::new(format!("no register is left for the constraint '{}'", slot.constraint))
            })?;
            read |= if reads { isa.reg(register).units } else { 0 };
            written |= if writes { isa.reg(register).units } else { 0 };
            slots[index].register = Some(register);
        }
        for index in 0..slots.len() {
            if let Place::Shared(output) = slots[index].place {
                if !slots[output].is_written() {
                    return Err(Error::new("an input can share only a register with an output"));
                }
                slots[index].register = slots[output].register;
            }
        }
        Ok(())
    }

    /// The template for `INLINEASM`, and the symbols that it names.
    fn write_text(
        &self,
        parts: &InlineAssembly,
        slots: &[Slot<'_>],
        syntax: &dyn Syntax,
    ) -> Result<(String, Vec<Operand>)> {
        let labels: Vec<_> =
            (0..slots.len()).filter(|&index| matches!(slots[index].place, Place::Label)).collect();
        let (private, comment) = (self.func.isa.system.label_prefix(), self.cx.target.comment()?);
        let label = |name: &dyn std::fmt::Display| format!("{private}goto${{:uid}}_{name}");
        let mut symbols = Vec::new();
        let mut text = expand(&parts.template, parts.dialect, |escape| {
            let (number, modifier) = match escape {
                // As in LLVM, Intel's syntax drops it.
                Escape::Dollar => {
                    return Ok(if parts.dialect == Dialect::Intel { "" } else { "$$" }.to_owned());
                }
                Escape::Special("comment") => return Ok(comment.to_owned()),
                Escape::Special("private") => return Ok(private.to_owned()),
                Escape::Special(_) => return Ok("${:uid}".to_owned()),
                Escape::Operand(number, modifier) => (number, modifier),
            };
            let slot = &slots[number];
            let (placed, modifier) = match (slot.place, slot.register.zip(slot.value)) {
                (Place::Label, _) => return Ok(label(&number)),
                (Place::Number(value), _) => (Placed::Number(value), modifier),
                (Place::Symbol(to), _) => {
                    symbols.push(to.into());
                    (Placed::Symbol(&format!("${{{}}}", symbols.len() - 1)), modifier)
                }
                (Place::Memory, Some((reg, _))) => (Placed::Memory(reg), modifier),
                (_, Some((reg, value))) => (Placed::Register(reg, self.func.ty(value).bits()), modifier),
                (_, None) => unreachable!("every other place has a register"),
            };
            syntax.spell(placed, modifier, parts.dialect).ok_or_else(|| {
                Error::new(format!(
                    "the modifier '{modifier}' is not supported, or does not suit the constraint '{}'",
                    slot.constraint
                ))
            })
        })?;
        if parts.dialect == Dialect::Intel {
            text = format!(".intel_syntax noprefix\n{text}\n.att_syntax");
        }
        // Each label leads to a few instructions that say so, and then all paths go on together.
        if let Some(taken) = slots.last().and_then(|last| last.register).filter(|_| !labels.is_empty()) {
            let end = label(&"end");
            text += &format!("\n{}", syntax.load_and_jump(0, taken, &end));
            for (number, index) in (1..).zip(labels) {
                text += &format!("\n{}:\n{}", label(&index), syntax.load_and_jump(number, taken, &end));
            }
            text += &format!("\n{end}:");
        }
        for slot in slots {
            if let (Place::Flag(condition), Some(reg)) = (slot.place, slot.register) {
                text += &format!("\n{}", syntax.read_flag(condition, reg));
            }
        }
        Ok((text, symbols))
    }

    /// The type in which a `ty` is copied to or from `reg`, and the register of that size.
    fn in_register_as(&self, reg: PhysReg, ty: Type) -> Result<(Type, PhysReg)> {
        let is_float = self.func.isa.bank_of(reg) == Some(Bank::Fpr);
        let carrier = match ty.bits() {
            ..=32 => Some(Type::S32),
            33..=64 => Some(Type::S64),
            65..=128 => is_float.then_some(self.cx.target.abi.vector),
            _ => self.wide_register().filter(|wide| is_float && wide.bits() == ty.bits()),
        };
        let carrier = carrier.ok_or_else(|| {
            Error::new(format!("a {ty} does not fit the register '{}'", self.func.isa.reg(reg).name))
        })?;
        Ok((carrier, self.physical(reg, carrier)))
    }

    /// Returns the results.
    fn emit_assembly(&mut self, mut operands: Operands, slots: &[Slot<'_>]) -> Result<Vec<Reg>> {
        let isa = self.func.isa;
        let stack_pointer = isa.reg(self.cx.target.abi.stack_pointer).units;
        let mut copies = Vec::new();
        let mut outputs = Vec::new();
        for slot in slots {
            let Some((reg, mut value)) = slot.register.zip(slot.value) else { continue };
            let ty = self.func.ty(value);
            if matches!(slot.place, Place::Memory) && !slot.constraint.is_indirect {
                let align = u64::from(ty.bytes()).next_power_of_two();
                let address = self.temporary(ty.bytes().into(), align);
                match slot.constraint.direction {
                    Direction::Output => outputs.push((ty, Err(address))),
                    _ => self.store_part(value, address, 0, MemAccess::store(ty, align)),
                }
                value = address;
            }
            let ty = self.func.ty(value);
            let (carrier, reg) = self.in_register_as(reg, ty)?;
            if slot.is_written() {
                operands.push(Operand::ImplicitDef(reg));
                outputs.push((ty, Ok((carrier, reg))));
            // The stack pointer is named to say that the text needs the frame. It has its value already.
            } else if isa.reg(reg).units != stack_pointer {
                copies.push((reg, self.cut_into_pieces(value, &Param::int(ty), carrier, 1)[0]));
            }
        }
        for (reg, piece) in copies {
            self.inst(COPY, operands![reg, piece]);
            operands.push(Operand::ImplicitUse(reg));
        }
        self.func.insert(self.at, INLINEASM, &operands);
        let copy = |(ty, place): (Type, Result<(Type, PhysReg), Reg>)| {
            (ty, place.map(|(carrier, reg)| self.raw(COPY, carrier, operands![reg])))
        };
        let copied: Vec<_> = outputs.into_iter().map(copy).collect();
        let result = |(ty, place): (Type, Result<Reg, Reg>)| match place {
            Ok(piece) => self.join_pieces(&[piece], &Param::int(ty)),
            Err(address) => self.load_part(ty, address, 0, MemAccess::load(ty, 1)),
        };
        Ok(copied.into_iter().map(result).collect())
    }
}
