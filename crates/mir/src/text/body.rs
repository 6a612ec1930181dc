//! Parsing the blocks and instructions of a function.

use super::foreign::Foreign;
use super::scanner::Scanner;
use super::{FLAG_WORDS, LOCATION_WORDS, literal, location_word, tables};
use crate::debug::{FactKind, Operator};
use crate::{
    Bank, Block, Cfi, Convention, EntityRef, Error, FloatFormat, FloatPredicate, Function, Inst, InstFlags,
    IntPredicate, JumpTable, Linkage, MemAccess, Opcode, Operand, Ordering, Param, Part, PhysReg, Position,
    Reg, RegClass, Result, SourceLoc, SubReg, Symbol, SymbolFlag, SymbolKind, SymbolRef, SymbolTable, Traits,
    Trap, Type, op,
};
use rustc_hash::FxHashMap;

/// Hints that LLVM puts before an opcode. Each only permits an optimisation, so dropping it is safe.
const HINTS: &[&str] = &[
    "nusw",
    "inbounds",
    "exact",
    "disjoint",
    "nneg",
    "samesign",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nofpexcept",
    "unpredictable",
    "noconvergent",
    "frame-setup",
    "frame-destroy",
];

/// Notes on a register operand that passes work out for themselves.
const REGISTER_HINTS: &[&str] = &["dead", "killed", "undef", "renamable", "early-clobber"];

/// The target's opcodes, by name.
pub(super) type Opcodes = FxHashMap<&'static str, Opcode>;

/// What the numbers in `%stack.N` and its like stand for, by their prefix.
pub(super) type Objects = FxHashMap<(&'static str, u32), Operand>;

pub(super) struct BodyParser<'a> {
    pub scanner: Scanner<'a>,
    pub func: &'a mut Function,
    symbols: &'a mut SymbolTable,
    opcodes: &'a Opcodes,
    objects: &'a Objects,
    regs: FxHashMap<&'a str, Reg>,
    blocks: FxHashMap<u32, Block>,
    /// The offset of each instruction, by its id.
    pub offsets: Vec<usize>,
    /// The `successors:` line of the current block.
    successors: Option<Vec<Block>>,
    /// The jump tables, by their sets of targets, once that is needed.
    tables: Option<FxHashMap<Vec<Block>, Vec<JumpTable>>>,
}

impl<'a> BodyParser<'a> {
    pub fn new(
        text: &'a str,
        func: &'a mut Function,
        symbols: &'a mut SymbolTable,
        opcodes: &'a Opcodes,
        objects: &'a Objects,
    ) -> BodyParser<'a> {
        // Registers and blocks keep their numbers, unless a number is so large that the gap would waste memory.
        let leading_number = |rest: &str| {
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            rest[..digits].parse::<usize>().ok().filter(|&number| number < 1024 + text.len())
        };
        for _ in 0..text.split('%').filter_map(leading_number).max().map_or(0, |last| last + 1) {
            func.new_reg(Type::NONE);
        }
        let headers = || text.lines().filter_map(|line| line.trim_start().strip_prefix("bb."));
        for _ in 0..headers().filter_map(leading_number).max().map_or(0, |last| last + 1) {
            func.new_block();
        }
        let mut regs = FxHashMap::default();
        let mut blocks = FxHashMap::default();
        for rest in text.split('%') {
            if let Some(number) = leading_number(rest) {
                regs.insert(&rest[..rest.bytes().take_while(u8::is_ascii_digit).count()], Reg::new(number));
            }
        }
        for header in headers() {
            if let Ok(number) = header[..header.bytes().take_while(u8::is_ascii_digit).count()].parse() {
                blocks.insert(number, leading_number(header).map_or_else(|| func.new_block(), Block::new));
            }
        }
        let scanner = Scanner::new(text, func.isa);
        BodyParser {
            scanner,
            func,
            symbols,
            opcodes,
            objects,
            regs,
            blocks,
            offsets: Vec::new(),
            successors: None,
            tables: None,
        }
    }

    pub fn reg_named(&mut self, name: &'a str) -> Reg {
        *self.regs.entry(name).or_insert_with(|| {
            let reg = self.func.new_reg(Type::NONE);
            self.func.names.insert(reg, name.to_owned());
            reg
        })
    }

    pub fn block_numbered(&self, number: u32) -> Result<Block> {
        self.blocks.get(&number).copied().ok_or_else(|| Error::new(format!("there is no block bb.{number}")))
    }

    /// Gives a register the class or bank called `name`; `_` is neither.
    pub fn constrain(&mut self, reg: Reg, name: &str) -> Result<()> {
        let isa = self.func.isa;
        let data = &mut self.func.regs[reg];
        let before = (data.class, data.bank);
        if let Some(class) = isa.classes.iter().position(|class| class.name == name) {
            data.class = Some(RegClass(class as u8));
        } else if let Some(bank) = isa.bank_names.iter().position(|&bank| bank == name) {
            data.bank = Some([Bank::Gpr, Bank::Fpr][bank]);
        } else if name != "_" {
            return Err(Error::new(format!("unknown register class or bank '{name}'")));
        }
        if before != (None, None) && before != (data.class, data.bank) {
            return Err(Error::new("the register already has another class or bank"));
        }
        Ok(())
    }

    pub fn parse(&mut self) -> Result<()> {
        let mut defined = vec![false; self.func.blocks.len()];
        while !self.scanner.rest().is_empty() {
            if self.scanner.eat("\n") {
                continue;
            }
            if self.scanner.eat("bb.") {
                self.end_block();
                self.block_header(&mut defined)?;
            } else if self.scanner.rest().starts_with("DBG_") && self.table_line()? {
            } else if self.func.layout.is_empty() {
                return Err(self.scanner.expected("a block header such as 'bb.0:'"));
            } else if self.scanner.eat("liveins:") {
                // Live registers are worked out from the instructions.
                self.list_on_line(|parser| parser.phys_reg().map(drop))?;
            } else if self.scanner.eat("successors:") {
                let listed = self.list_on_line(BodyParser::successor)?;
                self.successors.get_or_insert_default().extend(listed);
            } else {
                self.inst()?;
            }
            if !self.scanner.at_line_end() {
                return Err(self.scanner.expected("the end of the line"));
            }
        }
        self.end_block();
        Ok(())
    }

    /// Reads a line of the debug tables, if that is next.
    fn table_line(&mut self) -> Result<bool> {
        let is_known = |word: &&str| tables::WORDS.contains(word) || FactKind::from_name(word).is_some();
        let Some(word) = self.scanner.try_word(|word| Some(word).filter(is_known)) else { return Ok(false) };
        let operands = self.list_on_line(|parser| parser.operand(None))?;
        let wrong = || Error::new(format!("this {word} has the wrong operands, or is out of place"));
        tables::read(self.func, word, &operands).map(|()| true).ok_or_else(wrong)
    }

    fn list_on_line<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.scanner.at_line_end() && (items.is_empty() || self.scanner.eat(",")) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn successor(&mut self) -> Result<Block> {
        self.scanner.expect("%bb.")?;
        let block = self.block()?;
        if self.scanner.eat("(") {
            self.scanner.word_with("a probability", |word| (!word.is_empty()).then_some(()))?;
            self.scanner.expect(")")?;
        }
        Ok(block)
    }

    fn block(&mut self) -> Result<Block> {
        let start = self.scanner.pos;
        let number = self.scanner.index()?;
        self.block_numbered(number).inspect_err(|_| self.scanner.pos = start)
    }

    fn block_header(&mut self, defined: &mut [bool]) -> Result<()> {
        let block = self.block()?;
        if std::mem::replace(&mut defined[block.index()], true) {
            return Err(Error::new("this block is defined twice"));
        }
        self.func.layout.push(block);
        if self.scanner.eat("(") {
            let data = &mut self.func.blocks[block];
            self.scanner.list(")", |scanner| {
                let label = match scanner.try_word(|word| word.strip_suffix("address-taken")) {
                    Some("") => Some(scanner.symbol(self.symbols)?),
                    Some(_) => Some(label_of(scanner, self.symbols, self.func.symbol)?),
                    None => None,
                };
                if let Some(label) = label {
                    self.symbols.define(label)?;
                    self.symbols[label].kind = SymbolKind::Label;
                    data.label = Some(label);
                } else if scanner.eat_word("cold") {
                    data.cold = true;
                } else if scanner.eat_word("align") {
                    scanner.number::<u32>()?;
                } else if scanner.rest().starts_with("%ir-block.") {
                    scanner.ir_block()?;
                } else {
                    return Err(scanner.expected("an attribute of a block"));
                }
                Ok(())
            })?;
        }
        self.scanner.expect(":")
    }

    /// LLVM lists the targets of an indirect branch, and shows that a block never ends, only in `successors:`.
    fn end_block(&mut self) {
        let (Some(successors), Some(&block)) = (self.successors.take(), self.func.layout.last()) else {
            return;
        };
        let lacks_targets =
            |&inst: &Inst| self.func.is(inst, Traits::INDIRECT) && self.func.operands(inst).len() == 1;
        if let Some(branch) = self.func.last(block).filter(lacks_targets) {
            let sorted = |mut blocks: Vec<Block>| {
                blocks.sort_unstable();
                blocks.dedup();
                blocks
            };
            let successors = sorted(successors);
            let tables = self.tables.get_or_insert_with(|| {
                let mut tables = FxHashMap::<_, Vec<_>>::default();
                for (table, targets) in self.func.jump_tables.iter() {
                    tables.entry(sorted(targets.clone())).or_default().push(table);
                }
                tables
            });
            let mut operands = vec![self.func.operand(branch, 0)];
            match tables.get(&successors).map(Vec::as_slice) {
                // Where two tables have the same targets, only the instruction can say which is meant.
                Some(&[table]) => operands.push(table.into()),
                _ => operands.extend(successors.into_iter().map(Operand::Block)),
            }
            self.func.replace(branch, self.func.opcode(branch), &operands);
        } else if successors.is_empty() && self.func.falls_through(block) {
            self.func.insert(Position::end_of(block), op::UNREACHABLE, &[]);
            self.offsets.push(self.scanner.pos);
        }
    }

    fn inst(&mut self) -> Result<()> {
        let start = self.scanner.pos;
        let mut operands = Vec::new();
        if self.scanner.rest().starts_with(['%', '$']) || REGISTER_HINTS.contains(&self.scanner.peek_word()) {
            while operands.is_empty() || self.scanner.eat(",") {
                operands.push(self.register()?);
            }
            self.scanner.expect("=")?;
        }
        let defs = operands.len();
        if defs > Function::MAX_DEFS {
            return Err(Error::limit(format!("an instruction has at most {} results", Function::MAX_DEFS)));
        }
        let mut flags = InstFlags::empty();
        let flag_of = |word: &str| match FLAG_WORDS.iter().find(|known| known.0 == word) {
            Some(&(_, flag)) => Some(flag),
            None => HINTS.contains(&word).then_some(InstFlags::empty()),
        };
        while let Some(flag) = self.scanner.try_word(flag_of) {
            flags |= flag;
        }
        let foreign = Foreign::parse(&mut self.scanner)?;
        let opcode = match foreign {
            Some(_) => op::COPY,
            None => self.scanner.word_with("a known opcode", |word| self.opcodes.get(word).copied())?,
        };
        let desc = self.func.isa.desc(opcode);

        let mut at = Position::end_of(self.func.layout[self.func.layout.len() - 1]);
        let mut assignment = None;
        let mut more = !self.scanner.at_line_end() && !self.scanner.rest().starts_with("::");
        while more {
            if let Some(word) = self.scanner.try_word(|word| LOCATION_WORDS.contains(&word).then_some(word)) {
                let expected = location_word(self.func);
                if word != expected {
                    return Err(Error::new(format!("the instructions of this function take '{expected}'")));
                }
                at.loc = match word {
                    "debug-location" => SourceLoc::of(self.scanner.node()?),
                    _ => SourceLoc(self.scanner.number()?),
                };
            } else if self.func.debug.is_some() && self.scanner.eat_word("assignment") {
                assignment = Some(self.scanner.number()?);
            } else {
                let operand = self.operand(operands.first().copied())?;
                if !desc.implies(operand) {
                    operands.push(operand);
                }
            }
            more = self.scanner.eat(",");
        }
        if self.scanner.eat("::") {
            operands.extend(self.list_on_line(BodyParser::access)?.into_iter().map(Operand::from));
        }
        match foreign {
            Some(foreign) => foreign.insert(self.func, at, defs, &operands)?,
            None => {
                let inst = self.func.insert_with_defs(at, opcode, defs, &operands);
                self.func.set_flags(inst, flags);
                if let (Some(debug), Some(id)) = (&mut self.func.debug, assignment) {
                    debug.assignments.insert(inst, id);
                }
            }
        }
        self.offsets.resize(self.func.inst_capacity(), start);
        Ok(())
    }

    fn phys_reg(&mut self) -> Result<PhysReg> {
        let regs = self.func.isa.regs;
        self.scanner.expect("$")?;
        let index =
            self.scanner.word_with("a register", |word| regs.iter().position(|reg| reg.name == word))?;
        Ok(PhysReg(index as u16))
    }

    fn sub_reg(&mut self) -> Result<SubReg> {
        let subs = self.func.isa.sub_regs;
        let index = self
            .scanner
            .word_with("a sub-register index", |word| subs.iter().position(|sub| sub.name == word))?;
        Ok(SubReg(index as u8))
    }

    fn skip_register_hints(&mut self) {
        while self.scanner.try_word(|word| REGISTER_HINTS.contains(&word).then_some(())).is_some() {}
    }

    fn register(&mut self) -> Result<Operand> {
        self.skip_register_hints();
        if self.scanner.eat("$noreg") {
            return Ok(Operand::NoReg);
        }
        if !self.scanner.eat("%") {
            return self.phys_reg().map(Operand::Phys);
        }
        let name = self.scanner.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if name.is_empty() {
            return Err(self.scanner.expected("the number or name of a register"));
        }
        let reg = self.reg_named(name);
        let operand = if self.scanner.eat(".") {
            Operand::Sub(Part::new(reg, self.sub_reg()?))
        } else {
            Operand::Reg(reg)
        };
        if !self.scanner.rest().starts_with("::") && self.scanner.eat(":") {
            let class = self.scanner.peek_word();
            self.constrain(reg, class)?;
            self.scanner.pos += class.len();
        }
        if self.scanner.eat("(") {
            if self.scanner.eat_word("tied-def") {
                self.scanner.number::<u32>()?;
            } else {
                let old = self.func.ty(reg);
                let new = self.scanner.ty()?;
                if old != Type::NONE && old != new {
                    return Err(Error::new(format!("%{name} already has the type {old}")));
                }
                self.func.regs[reg].ty = new;
            }
            self.scanner.expect(")")?;
        }
        Ok(operand)
    }

    /// `first` is the instruction's first operand, whose type a typed constant must have.
    fn operand(&mut self, first: Option<Operand>) -> Result<Operand> {
        let isa = self.func.isa;
        let word = self.scanner.peek_word();
        if let Some(mask) = isa.reg_masks.iter().position(|mask| self.scanner.eat_word(mask.name)) {
            return Ok(Operand::RegMask(mask as u8));
        }
        if self.scanner.rest().starts_with(['@', '&']) || word == "target-flags" {
            return self.symbol();
        }
        if self.scanner.rest().starts_with('"') {
            let text = String::from_utf8(self.scanner.string()?)
                .map_err(|_| Error::new("the string is not UTF-8"))?;
            return Ok(self.func.add_text(&text));
        }
        if self.scanner.rest().starts_with('!') {
            return self.scanner.node().map(Operand::Node);
        }
        if let Some(operator) = self.scanner.try_word(Operator::from_name) {
            return Ok(operator.into());
        }
        if self.scanner.rest().starts_with('(') || Convention::from_name(word).is_some() {
            let signature = self.scanner.signature()?;
            return Ok(self.func.signatures.push(signature).into());
        }
        if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            let value = self.scanner.word_with("a 64-bit integer", |word| literal::integer(word, 64))?;
            return Ok(self.func.integer(value[0] as i64));
        }
        if FloatFormat::named(word).is_some()
            || word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
        {
            return self.constant(first);
        }
        if word.is_empty() || REGISTER_HINTS.contains(&word) {
            return self.object_or_register();
        }
        let start = self.scanner.pos;
        self.scanner.pos += word.len();
        Ok(match word {
            "implicit" | "implicit-def" => {
                self.skip_register_hints();
                let reg = self.phys_reg()?;
                if word == "implicit" { Operand::ImplicitUse(reg) } else { Operand::ImplicitDef(reg) }
            }
            "intpred" => self.in_parentheses("an integer predicate", IntPredicate::from_name)?.into(),
            "floatpred" => self.in_parentheses("a float predicate", FloatPredicate::from_name)?.into(),
            "intrinsic" => {
                let isa = self.func.isa;
                self.scanner.expect("(")?;
                self.scanner.expect("@")?;
                let index =
                    self.scanner.word_with("an intrinsic of this target", |name| isa.find_intrinsic(name))?;
                self.scanner.expect(")").map(|()| Operand::Intrinsic(index))?
            }
            "blockaddress" => {
                self.scanner.expect("(")?;
                let function = self.scanner.symbol(self.symbols)?;
                self.scanner.expect(",")?;
                let label = label_of(&mut self.scanner, self.symbols, function)?;
                self.scanner.expect(")").map(|()| label.into())?
            }
            "shufflemask" => {
                self.scanner.expect("(")?;
                let lane = |scanner: &mut Scanner<'_>| {
                    if scanner.eat_word("undef") { Ok(u64::MAX) } else { scanner.number() }
                };
                let lanes = self.scanner.list(")", lane)?;
                Operand::Shuffle(self.func.add_words(lanes))
            }
            "trap" => {
                self.scanner.expect("(")?;
                let code = self.scanner.number()?;
                self.scanner.expect(",")?;
                let location = self.scanner.number()?;
                self.scanner.expect(")").map(|()| Trap::new(code, location).into())?
            }
            "pops" => Operand::Pops(self.in_parentheses("a number of bytes", |word| word.parse().ok())?),
            "stack-map" => self.stack_map()?,
            "remember_state" => Cfi::Remember.into(),
            "negate_ra_sign_state" => Cfi::FlipSignature.into(),
            "def_cfa" | "offset" => {
                let reg = self.phys_reg()?;
                self.scanner.expect(",")?;
                let directive = if word == "offset" { Cfi::Offset } else { Cfi::DefCfa };
                directive(reg, self.scanner.number()?).into()
            }
            _ => {
                self.scanner.pos = start;
                return Err(self.scanner.expected("an operand"));
            }
        })
    }

    /// `(%stack.0, %stack.2)`.
    fn stack_map(&mut self) -> Result<Operand> {
        let objects = self.objects;
        self.scanner.expect("(")?;
        let slots = self.scanner.list(")", |scanner| {
            let number = scanner.expect("%stack.").and_then(|()| scanner.index())?;
            match objects.get(&("%stack.", number)) {
                Some(Operand::Stack(slot)) => Ok(slot.index() as u64),
                _ => Err(Error::new(format!("%stack.{number} is not declared"))),
            }
        })?;
        Ok(Operand::StackMap(self.func.add_words(slots)))
    }

    fn in_parentheses<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.scanner.expect("(")?;
        let value = self.scanner.word_with(what, parse)?;
        self.scanner.expect(")").map(|()| value)
    }

    fn object_or_register(&mut self) -> Result<Operand> {
        if self.scanner.eat("%bb.") {
            return self.block().map(Operand::Block);
        }
        if self.scanner.eat("%subreg.") {
            return self.sub_reg().map(Operand::SubRegIndex);
        }
        let start = self.scanner.pos;
        let prefixes = ["%stack.", "%fixed-stack.", "%jump-table.", "%const."];
        let Some(prefix) = prefixes.into_iter().find(|prefix| self.scanner.eat(prefix)) else {
            return self.register();
        };
        let number = self.scanner.index()?;
        self.objects.get(&(prefix, number)).copied().ok_or_else(|| {
            self.scanner.pos = start;
            Error::new(format!("{prefix}{number} is not declared"))
        })
    }

    fn symbol(&mut self) -> Result<Operand> {
        let mut flag = SymbolFlag::NONE;
        if self.scanner.eat("target-flags(") {
            let given = self.scanner.list(")", |scanner| scanner.word_with("a flag", Some))?;
            flag = self.func.isa.symbol_flag(given)?;
            // For a constant or a jump table, the instruction says all that the flags would.
            if self.scanner.rest().starts_with('%') {
                return self.object_or_register();
            }
        }
        let symbol = self.scanner.symbol(self.symbols)?;
        let offset =
            self.scanner.offset()?.try_into().map_err(|_| Error::new("the offset does not fit 32 bits"))?;
        Ok(SymbolRef { symbol, offset, flag }.into())
    }

    fn constant(&mut self, first: Option<Operand>) -> Result<Operand> {
        let Param { ty, float, .. } = self.scanner.ir_type()?;
        let expected = first.and_then(Operand::reg).map(|reg| self.func.ty(reg));
        if let Some(expected) =
            expected.filter(|&expected| expected != Type::NONE && expected.bits() != ty.bits())
        {
            return Err(Error::new(format!(
                "the constant has {} bits, but the register is a {expected}",
                ty.bits()
            )));
        }
        let words = self.scanner.word_with("a constant that its type can hold", |word| match word {
            _ if float => literal::float(word, ty),
            "true" | "false" if ty == Type::S1 => Some(vec![u64::from(word == "true")]),
            _ => literal::integer(word, ty.bits()),
        })?;
        Ok(self.func.int_operand(ty.bits(), |index| words[index]))
    }

    /// `(volatile load acquire (s32) from %ir.p, align 4)`. What it says of the pointer's origin is dropped.
    fn access(&mut self) -> Result<MemAccess> {
        let scanner = &mut self.scanner;
        scanner.expect("(")?;
        let mut access = MemAccess { loads: false, ..MemAccess::load(Type::NONE, 1) };
        while !scanner.eat("(") {
            if let Some(ordering) = scanner.try_word(Ordering::from_name) {
                access.ordering = Some(access.ordering.map_or(ordering, |success| success.with(ordering)));
            } else if scanner.eat("trap(") {
                access.trap = Some(scanner.number()?);
                scanner.expect(")")?;
            } else if scanner.eat("class(") {
                access.class = scanner.number()?;
                scanner.expect(")")?;
            } else if scanner.eat("syncscope(") {
                scanner.string()?;
                scanner.expect(")")?;
            } else {
                scanner.word_with("a kind of memory access", |word| {
                    match word {
                        "load" => access.loads = true,
                        "store" => access.stores = true,
                        "volatile" => access.volatile = true,
                        "dereferenceable" | "invariant" | "non-temporal" => {}
                        _ => return None,
                    }
                    Some(())
                })?;
            }
        }
        access.ty = scanner.ty()?;
        scanner.expect(")")?;
        let mut align = access.ty.bytes().next_power_of_two().into();
        loop {
            scanner.take_while(|byte| !b",)`\"\n".contains(&byte));
            if let Some(quote) = ["`", "\""].into_iter().find(|quote| scanner.eat(quote)) {
                scanner.take_while(|byte| byte != quote.as_bytes()[0] && byte != b'\n');
                scanner.expect(quote)?;
            } else if !scanner.eat(",") {
                break;
            } else if scanner.eat_word("align") {
                align = scanner.word_with("a power of two", |word| {
                    word.parse().ok().filter(|n: &u64| n.is_power_of_two())
                })?;
            }
        }
        scanner.expect(")")?;
        Ok(MemAccess { align_log2: align.trailing_zeros() as u8, ..access })
    }
}

/// Reads `%ir-block.name`, and gives the symbol for the address of that block of `function`.
fn label_of(scanner: &mut Scanner<'_>, symbols: &mut SymbolTable, function: Symbol) -> Result<Symbol> {
    let label = symbols.intern(&super::label_name(&symbols[function].name, scanner.ir_block()?))?;
    symbols[label].kind = SymbolKind::Label;
    symbols[label].linkage = Linkage::Private;
    Ok(label)
}
