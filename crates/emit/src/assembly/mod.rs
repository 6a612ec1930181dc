//! A module as assembly text. `names` spells what it refers to, and `directives` has what differs between object formats.

/// Appends a line of output.
macro_rules! line {
    ($self:ident, $($format:tt)*) => {{
        let _ = writeln!($self.text, $($format)*);
    }};
}

mod directives;
mod names;

use crate::inline::{self, Assembled};
use crate::module::Emitter;
use crate::sections::{SectionKey, SectionOptions};
use crate::unwind::{self, Directive, Readers, Step};
use crate::writer::{Base, Body, Field, Label, Local, Purpose, Writer};
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Alias, Block, Cfi, EntityRef, Operand, PhysReg, Result, Symbol, SymbolTable, op};
use mirlin_target::{AsmNames, Instruction, ObjectFormat, Target};
use names::{Names, string};
use rustc_hash::FxHashMap;
use std::fmt::Write;

pub struct Assembly {
    target: Target,
    names: Names,
    pub text: String,
    /// Whether each definition is in a section that has a comdat.
    has_comdat: SecondaryMap<Symbol, bool>,
    section: Option<SectionKey>,
    /// By name and comdat: the sections so far. All but the first need a number to set them apart.
    namesakes: FxHashMap<(String, Option<String>), FxHashMap<SectionKey, usize>>,
    readers: Readers,
    /// How many have been written. That makes the labels of their blocks differ.
    functions: usize,
    /// A block at each offset of the last function that has one.
    blocks: FxHashMap<(Symbol, u32), Block>,
}

impl Assembly {
    pub fn emitter(target: Target, options: SectionOptions) -> Emitter<Assembly> {
        let assembly = Assembly {
            target,
            names: Names(target.isa.system),
            text: directives::preamble(&target, options),
            has_comdat: SecondaryMap::new(),
            section: None,
            namesakes: FxHashMap::default(),
            readers: Readers::Nobody,
            functions: 0,
            blocks: FxHashMap::default(),
        };
        Emitter::new(assembly, target, options)
    }

    fn spell(&self, label: Label, symbols: &SymbolTable) -> Result<String> {
        Ok(match label {
            Label::Symbol(symbol) => self.names.symbol(&symbols[symbol])?,
            Label::Code(function, offset) => match self.blocks.get(&(function, offset)) {
                Some(&block) => self.names.block(self.functions - 1, block),
                None => self.names.code(function, offset),
            },
            Label::Local(local) => self.names.local(local),
        })
    }

    fn directive(&mut self, directive: Directive) {
        let dwarf = |reg: PhysReg| self.target.isa.reg(reg).dwarf;
        match directive {
            Directive::Cfi(Cfi::DefCfa(reg, offset)) => {
                line!(self, "\t.cfi_def_cfa {}, {offset}", dwarf(reg))
            }
            Directive::Cfi(Cfi::Offset(reg, offset)) => line!(self, "\t.cfi_offset {}, {offset}", dwarf(reg)),
            Directive::Cfi(Cfi::Remember) => line!(self, "\t.cfi_remember_state"),
            Directive::Cfi(Cfi::FlipSignature) => line!(self, "\t.cfi_negate_ra_state"),
            Directive::Reloaded(reg) => line!(self, "\t.cfi_restore {}", dwarf(reg)),
            Directive::Byte(byte) => line!(self, "\t.cfi_escape {byte}"),
            Directive::Restore => line!(self, "\t.cfi_restore_state"),
        }
    }

    /// Names the offsets in `range`, which starts here. They are the last of `marks`.
    fn mark(&mut self, function: Symbol, marks: &mut Vec<u32>, range: std::ops::Range<u32>) {
        while let Some(offset) = marks.pop_if(|offset| *offset < range.end) {
            match offset - range.start {
                0 => line!(self, "{}:", self.names.code(function, offset)),
                beyond => line!(self, "\t.set\t{}, .+{beyond}", self.names.code(function, offset)),
            }
        }
    }
}

impl Writer for Assembly {
    const KNOWS_OFFSETS: bool = false;

    fn enter(&mut self, key: SectionKey, align: u64, symbols: &SymbolTable) -> Result<()> {
        if self.section.as_ref() != Some(&key) {
            self.switch_to(&key, symbols)?;
            self.section = Some(key);
        }
        if align > 1 {
            line!(self, "\t.p2align\t{}", align.ilog2());
        }
        Ok(())
    }

    fn label(&mut self, local: Local) {
        line!(self, "{}:", self.names.local(local));
    }

    fn start(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<()> {
        self.has_comdat[symbol] = self.section.as_ref().is_some_and(|key| key.comdat.is_some());
        let own =
            self.declare(&symbols[symbol], self.has_comdat[symbol], !symbols[symbol].prefix.is_empty())?;
        line!(self, "{own}:");
        Ok(())
    }

    fn end(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<()> {
        let own = self.names.symbol(&symbols[symbol])?;
        if self.target.format == ObjectFormat::Elf {
            line!(self, "\t.size\t{own}, .-{own}");
        }
        line!(self, "");
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            line!(self, "\t.ascii\t{}", string(bytes));
        }
    }

    fn zeros(&mut self, count: u64) {
        if count > 0 {
            line!(self, "\t.zero\t{count}");
        }
    }

    fn field(&mut self, field: Field, symbols: &SymbolTable) -> Result<()> {
        let target = self.spell(field.target, symbols)?;
        let is_in_dwarf = matches!(field.target, Label::Local(Local { purpose: Purpose::DebugSection, .. }));
        let integer = if field.size == 1 { ".byte".to_owned() } else { format!(".{}byte", field.size) };
        let (directive, value) = match (field.base, self.target.format) {
            (Base::Zero, ObjectFormat::MachO) if is_in_dwarf => (&integer[..], "0".to_owned()),
            (Base::Zero, ObjectFormat::Coff) if is_in_dwarf => (".secrel32", target),
            (Base::Section, _) if field.size == 2 => (".secidx", target),
            (Base::Section, _) => (".secrel32", target),
            (Base::Image, _) => (".rva", target),
            (Base::Zero, _) => (&integer[..], target),
            (Base::Here, _) => (&integer[..], format!("{target}-.")),
            (Base::Label(label), _) => (&integer[..], format!("{target}-{}", self.spell(label, symbols)?)),
        };
        match field.addend {
            0 => line!(self, "\t{directive}\t{value}"),
            addend => line!(self, "\t{directive}\t{value}{addend:+}"),
        }
        Ok(())
    }

    fn code(&mut self, body: &Body<'_>, symbols: &SymbolTable) -> Result<()> {
        let func = body.func;
        let target = self.target;
        let offsets = &body.encoded.offsets;
        let number = self.functions;
        self.functions += 1;
        // A name that cannot be written is reported when its symbol is declared.
        let own = self.names;
        let names = |operand: Operand| match operand {
            Operand::Block(block) => own.block(number, block),
            Operand::Constant(constant) => own.local(body.constants[constant.index()]),
            Operand::JumpTable(table) => own.local(body.jump_tables[table.index()]),
            Operand::Symbol(to) => own.symbol(&symbols[to.symbol]).unwrap_or_default(),
            _ => String::new(),
        };
        let slot = |symbol: Symbol| {
            body.slots.get(&symbol).map_or_else(|| own.import(&symbols[symbol]), |&slot| own.local(slot))
        };
        let mut returns = body.encoded.calls.handled.iter().map(|site| site.returns_to);
        self.blocks =
            func.layout.iter().map(|&block| ((func.symbol, offsets.blocks[block]), block)).collect();
        let mut marks = body.encoded.marks.clone();
        marks.extend(offsets.records.iter().map(|(start, _)| start));
        marks.sort_unstable_by(|a, b| b.cmp(a));
        marks.dedup();

        let readers = body.readers;
        self.readers = self.readers.max(readers);
        if readers != Readers::Nobody {
            self.start_frame(body.handling, symbols)?;
        }
        unwind::walk(func, &target, |step| {
            match step {
                Step::Block(block) => {
                    line!(self, "{}:", names(block.into()));
                    if let Some(label) = func.blocks[block].label {
                        line!(self, "{}:", names(label.into()));
                    }
                }
                Step::Directive(directive) if readers != Readers::Nobody => self.directive(directive),
                Step::Unwind(_) if !target.after_unwinding_call().is_empty() => {
                    let offset = returns.next().expect("each UNWIND has been encoded");
                    self.mark(func.symbol, &mut marks, offset..offset + 1);
                    line!(self, "\tnop");
                }
                Step::Directive(_) | Step::Unwind(_) => {}
                Step::EmptySlot => line!(self, "\tnop"),
                Step::Inst(inst) if func.opcode(inst) == op::INLINEASM => {
                    self.mark(func.symbol, &mut marks, offsets.insts[inst].clone());
                    let text = inline::text_of(func, inst, |_, operand| match operand {
                        Operand::Symbol(to) => {
                            format!("\"{}\"{:+}", names(operand).trim_matches('"'), { to.offset })
                        }
                        _ => unreachable!("the verifier checks the operands of INLINEASM"),
                    })?;
                    line!(self, "{text}");
                }
                Step::Inst(inst) => {
                    self.mark(func.symbol, &mut marks, offsets.insts[inst].clone());
                    self.text.push('\t');
                    let names = AsmNames { format: target.format, of: &names, slot: &slot };
                    target.encoder.write_asm(Instruction::of(func, inst), names, &mut self.text)?;
                    self.text.push('\n');
                }
            }
            Ok(())
        })?;
        self.mark(func.symbol, &mut marks, offsets.size..u32::MAX);
        if readers != Readers::Nobody {
            line!(self, "\t.cfi_endproc");
        }
        Ok(())
    }

    /// It comes first, as a source file has it, so that the rest can use its macros.
    fn assembly(&mut self, _: &Assembled, symbols: &SymbolTable) -> Result<()> {
        let dialect = if self.target.syntax()?.lexicon().has_intel_dialect { "\t.att_syntax\n" } else { "" };
        self.text.insert_str(0, &format!("\t.text\n{}\n{dialect}", symbols.assembly));
        Ok(())
    }

    fn common(&mut self, symbol: Symbol, size: u64, align: u64, symbols: &SymbolTable) -> Result<()> {
        let own = self.declare(&symbols[symbol], false, false)?;
        match self.target.format {
            ObjectFormat::Elf => line!(self, "\t.comm\t{own},{size},{align}"),
            ObjectFormat::MachO => line!(self, "\t.comm\t{own},{size},{}", align.ilog2()),
            ObjectFormat::Coff => line!(self, "\t.comm\t{own},{size}"),
        }
        Ok(())
    }

    fn alias(&mut self, alias: &Alias, symbols: &SymbolTable) -> Result<()> {
        let own = self.declare(&symbols[alias.symbol], self.has_comdat[alias.target], alias.offset != 0)?;
        line!(self, "\t.set\t{own}, {}{:+}", self.names.symbol(&symbols[alias.target])?, alias.offset);
        Ok(())
    }

    /// The assembler makes it from the directives.
    fn unwind_table(&mut self, _: &SymbolTable) -> Result<()> {
        if self.readers == Readers::Debuggers {
            self.text.insert_str(0, "\t.cfi_sections .debug_frame\n");
        }
        Ok(())
    }

    fn finish(&mut self, symbols: &SymbolTable) -> Result<()> {
        for (_, symbol) in symbols.iter().filter(|(_, symbol)| !symbol.defined) {
            self.declare(symbol, false, false)?;
        }
        self.close(symbols)
    }
}
