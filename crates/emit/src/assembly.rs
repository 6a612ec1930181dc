//! A module as assembly text for ELF.

use crate::elf::sections::{flags, header};
use crate::inline::{self, Assembled};
use crate::module::Emitter;
use crate::sections::{Role, SectionKey, SectionOptions};
use crate::unwind::exceptions::RELATIVE;
use crate::unwind::{self, Directive, Readers, Step};
use crate::writer::{Base, Body, Field, Handling, Label, Local, Purpose, Writer};
use mirlin_mir::{
    Alias, Block, Cfi, EntityRef, Error, Linkage, Operand, PhysReg, Result, Symbol, SymbolData, SymbolKind,
    SymbolTable, Visibility, op,
};
use mirlin_target::{Instruction, Target};
use rustc_hash::FxHashMap;
use std::fmt::Write;

pub struct Assembly {
    target: Target,
    pub text: String,
    section: Option<SectionKey>,
    /// By name and comdat: the sections so far. All but the first need a number to set them apart.
    namesakes: FxHashMap<(String, Option<String>), FxHashMap<SectionKey, usize>>,
    readers: Readers,
    /// How many have been written. That makes the labels of their blocks differ.
    functions: usize,
    /// A block at each offset of the last function that has one.
    blocks: FxHashMap<(Symbol, u32), Block>,
}

/// Appends a line of output.
macro_rules! line {
    ($self:ident, $($format:tt)*) => {{
        let _ = writeln!($self.text, $($format)*);
    }};
}

/// Bytes as a string that the assembler reads back exactly.
fn string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// A name, in quotes unless it is a plain identifier. Only `\"` is an escape within a name.
fn quote(name: &str) -> Result<String> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.');
    if plain && name != "." && !name.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(name.to_owned());
    }
    if name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\' | '@')) {
        return Err(Error::unsupported(format!(
            "the name {name:?} cannot be written in assembly; write an object instead"
        )));
    }
    Ok(format!("\"{name}\""))
}

fn name(symbol: &SymbolData) -> Result<String> {
    if symbol.linkage == Linkage::Private {
        // Any name will do, so spell out the bytes that would need quotes.
        let spell = |byte: u8| {
            if byte.is_ascii_alphanumeric() || byte == b'.' {
                char::from(byte).to_string()
            } else {
                format!("_{byte:02x}")
            }
        };
        return Ok(format!(".L.{}", symbol.name.bytes().map(spell).collect::<String>()));
    }
    if symbol.name.starts_with(".L") {
        return Err(Error::unsupported(format!(
            "the name {:?} would be a local label in assembly",
            symbol.name
        )));
    }
    quote(&symbol.name)
}

fn code_name(function: Symbol, offset: u32) -> String {
    format!(".Lcode{}_{offset}", function.index())
}

fn block_name(function: usize, block: Block) -> String {
    format!(".LBB{function}_{}", block.index())
}

fn local_name(local: Local) -> String {
    let stem = match local.purpose {
        Purpose::Constant => "CPI",
        Purpose::JumpTable => "JTI",
        Purpose::Exceptions => "exceptions",
        Purpose::Slot => "slot",
        Purpose::DebugSection => "debug_section",
    };
    format!(".L{stem}{}", local.number)
}

impl Assembly {
    pub fn emitter(target: Target, options: SectionOptions) -> Emitter<Assembly> {
        let assembly = Assembly {
            target,
            text: (target.elf.preamble)(options.is_static).to_owned(),
            section: None,
            namesakes: FxHashMap::default(),
            readers: Readers::Nobody,
            functions: 0,
            blocks: FxHashMap::default(),
        };
        Emitter::new(assembly, target, options)
    }

    fn switch_to(&mut self, key: &SectionKey, symbols: &SymbolTable) -> Result<()> {
        let section =
            if key.role == Role::StackNote { string(key.name.as_bytes()) } else { quote(&key.name)? };
        let mut fields =
            vec![section, format!("\"{}\"", flags(key)), format!("@{}", header(key.role).kind_name)];
        fields.extend(key.role.merged_size().map(|size| size.to_string()));
        if let Some(symbol) = key.follows {
            fields.push(name(&symbols[symbol])?);
        }
        if let Some(group) = &key.comdat {
            fields.push(format!("{},comdat", quote(group)?));
        }
        let namesakes = self.namesakes.entry((key.name.to_string(), key.comdat.clone())).or_default();
        let next = namesakes.len();
        let number = *namesakes.entry(key.clone()).or_insert(next);
        if number > 0 {
            fields.push(format!("unique,{number}"));
        }
        line!(self, "\t.section\t{}", fields.join(","));
        Ok(())
    }

    /// Writes the directives for a symbol's binding, visibility and type. Returns its name.
    fn declare(&mut self, symbol: &SymbolData) -> Result<String> {
        let name = name(symbol)?;
        if !symbol.is_module_local() && (symbol.defined || symbol.linkage == Linkage::Weak) {
            line!(self, "\t{}\t{name}", if symbol.linkage == Linkage::Weak { ".weak" } else { ".globl" });
        }
        if symbol.visibility != Visibility::Default {
            line!(self, "\t.{}\t{name}", symbol.visibility.name());
        }
        if symbol.defined && symbol.kind != SymbolKind::Label {
            let kind = match symbol.kind {
                SymbolKind::Function => "function",
                SymbolKind::Indirect => "gnu_indirect_function",
                _ => "object",
            };
            line!(self, "\t.type\t{name},@{kind}");
        }
        Ok(name)
    }

    fn spell(&self, label: Label, symbols: &SymbolTable) -> Result<String> {
        Ok(match label {
            Label::Symbol(symbol) => name(&symbols[symbol])?,
            Label::Code(function, offset) => match self.blocks.get(&(function, offset)) {
                Some(&block) => block_name(self.functions - 1, block),
                None => code_name(function, offset),
            },
            Label::Local(local) => local_name(local),
        })
    }

    fn start_frame(&mut self, handling: Option<Handling>) {
        line!(self, "\t.cfi_startproc");
        if let Some(Handling { personality, table }) = handling {
            let direct = if self.target.elf.has_relative_cfi { RELATIVE } else { gimli::DW_EH_PE_absptr.0 };
            line!(
                self,
                "\t.cfi_personality {}, {}",
                gimli::DW_EH_PE_indirect.0 | direct,
                local_name(personality)
            );
            line!(self, "\t.cfi_lsda {direct}, {}", local_name(table));
        }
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
                0 => line!(self, "{}:", code_name(function, offset)),
                beyond => line!(self, "\t.set\t{}, .+{beyond}", code_name(function, offset)),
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
        line!(self, "{}:", local_name(local));
    }

    fn start(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<()> {
        let own = self.declare(&symbols[symbol])?;
        line!(self, "{own}:");
        Ok(())
    }

    fn end(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<()> {
        let own = name(&symbols[symbol])?;
        line!(self, "\t.size\t{own}, .-{own}\n");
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
        let base = match field.base {
            Base::Zero => String::new(),
            Base::Here => "-.".to_owned(),
            Base::Label(label) => format!("-{}", self.spell(label, symbols)?),
        };
        match field.addend {
            0 => line!(self, "\t.{}byte\t{target}{base}", field.size),
            addend => line!(self, "\t.{}byte\t{target}{base}{addend:+}", field.size),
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
        let names = |operand: Operand| match operand {
            Operand::Block(block) => block_name(number, block),
            Operand::Constant(constant) => local_name(body.constants[constant.index()]),
            Operand::JumpTable(table) => local_name(body.jump_tables[table.index()]),
            Operand::Symbol(to) => name(&symbols[to.symbol]).unwrap_or_default(),
            _ => String::new(),
        };
        self.blocks =
            func.layout.iter().map(|&block| ((func.symbol, offsets.blocks[block]), block)).collect();
        let mut marks = body.encoded.marks.clone();
        marks.extend(offsets.records.iter().map(|(start, _)| start));
        marks.sort_unstable_by(|a, b| b.cmp(a));
        marks.dedup();

        let readers = Readers::of(func, body.handling.is_some());
        self.readers = self.readers.max(readers);
        if readers != Readers::Nobody {
            self.start_frame(body.handling);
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
                    target.encoder.write_asm(Instruction::of(func, inst), &names, &mut self.text)?;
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
        let own = self.declare(&symbols[symbol])?;
        line!(self, "\t.comm\t{own},{size},{align}");
        Ok(())
    }

    fn alias(&mut self, alias: &Alias, symbols: &SymbolTable) -> Result<()> {
        let own = self.declare(&symbols[alias.symbol])?;
        line!(self, "\t.set\t{own}, {}{:+}", name(&symbols[alias.target])?, alias.offset);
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
            self.declare(symbol)?;
        }
        self.enter(SectionKey::standard(&self.target, Role::StackNote), 1, symbols)
    }
}
