//! Assembly text.

use crate::debug::{Dwarf, Referent};
use crate::sections::{Chooser, SectionKey, SectionKind, SectionOptions, data_align, is_common};
use crate::tables::Record;
use crate::unwind::exceptions::{self, Item, Mark, RELATIVE, Table};
use crate::unwind::{self, Directive, Readers, Step};
use mirlin_mir::*;
use mirlin_target::{Code, Target};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// A module as assembly. Add each function, then call [`Assembly::finish`].
pub struct Assembly {
    target: &'static Target,
    chooser: Chooser,
    text: String,
    section: Option<SectionKey>,
    /// By name and comdat: the sections so far. All but the first need a number to set them apart.
    namesakes: FxHashMap<(String, Option<String>), FxHashMap<SectionKey, usize>>,
    readers: Readers,
    /// Makes the labels of each function different.
    functions: usize,
    dwarf: Option<Dwarf>,
    /// The symbols whose addresses the tables for exceptions refer to.
    slots: std::collections::BTreeSet<Symbol>,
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
        return Err(Error::new(format!(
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
        return Err(Error::new(format!("the name {:?} would be a local label in assembly", symbol.name)));
    }
    quote(&symbol.name)
}

fn code_label(function: Symbol, offset: i64) -> String {
    format!(".Ldebug{}_{offset}", function.index())
}

impl Assembly {
    pub fn new(target: &'static Target, options: SectionOptions) -> Assembly {
        let text = target.elf.flavor.preamble[usize::from(options.is_static)].to_owned();
        Assembly {
            target,
            chooser: Chooser::new(options),
            text,
            section: None,
            namesakes: FxHashMap::default(),
            readers: Readers::Nobody,
            functions: 0,
            dwarf: None,
            slots: Default::default(),
        }
    }

    fn switch_to(&mut self, key: &SectionKey, symbols: &SymbolTable) -> Result<()> {
        let section =
            if key.name == ".note.GNU-stack" { string(key.name.as_bytes()) } else { quote(&key.name)? };
        let mut fields = vec![section, format!("\"{}\"", key.flags()), format!("@{}", key.kind.elf().1)];
        fields.extend(key.kind.merged_size().map(|size| size.to_string()));
        if let Some(symbol) = key.follows {
            fields.push(name(&symbols[symbol])?);
        }
        if let Some(group) = &key.comdat {
            fields.push(format!("{},comdat", quote(group)?));
        }
        let namesakes = self.namesakes.entry((key.name.clone(), key.comdat.clone())).or_default();
        let next = namesakes.len();
        let number = *namesakes.entry(key.clone()).or_insert(next);
        if number > 0 {
            fields.push(format!("unique,{number}"));
        }
        line!(self, "\t.section\t{}", fields.join(","));
        Ok(())
    }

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
            line!(
                self,
                "\t.type\t{name},@{}",
                if symbol.kind == SymbolKind::Function { "function" } else { "object" }
            );
        }
        Ok(name)
    }

    pub fn add_function(&mut self, func: &Function, symbols: &SymbolTable) -> Result<()> {
        let (target, symbol, number) = (self.target, &symbols[func.symbol], self.functions);
        self.functions += 1;
        // A name that cannot be written is reported when `finish` declares its symbol.
        let label = |operand: Operand| match operand {
            Operand::Block(block) => format!(".LBB{number}_{}", block.index()),
            Operand::Constant(constant) => format!(".LCPI{number}_{}", constant.index()),
            Operand::JumpTable(table) => format!(".LJTI{number}_{}", table.index()),
            Operand::Symbol(to) => name(&symbols[to.symbol]).unwrap_or_default(),
            _ => String::new(),
        };

        let align = symbol.align.unwrap_or(1).max(target.elf.function_align);
        self.enter(self.chooser.of_function(symbol), align, symbols)?;
        if !symbol.prefix.is_empty() {
            let length = symbol.prefix.len() as u64;
            if !length.is_multiple_of(align) {
                line!(self, "\t.zero\t{}", align - length % align);
            }
            line!(self, "\t.ascii\t{}", string(&symbol.prefix));
        }
        let own = self.declare(symbol)?;
        line!(self, "{own}:");
        let table = exceptions::table(func);
        let readers = Readers::of(func, table.is_some());
        self.readers = self.readers.max(readers);
        if readers != Readers::Nobody {
            line!(self, "\t.cfi_startproc");
        }
        if let Some(table) = &table {
            let slot = self.slot(table.personality);
            let direct = if target.elf.flavor.has_relative_cfi { RELATIVE } else { gimli::DW_EH_PE_absptr.0 };
            line!(self, "\t.cfi_personality {}, {slot}", gimli::DW_EH_PE_indirect.0 | direct);
            line!(self, "\t.cfi_lsda {direct}, .Lexceptions{number}");
        }
        let (dwarf, mut code) = (|reg: PhysReg| func.isa.reg(reg).dwarf, Code::default());
        // The assembler may choose other encodings than ours, so debug information refers to code by labels.
        let (mut offsets, mut marks) = (crate::code::Offsets::default(), Vec::new());
        if func.debug.is_some() {
            offsets = crate::code::encode(func, target, &mut code)?;
            let info = self.dwarf.get_or_insert_with(|| Dwarf::new(target, &symbols.nodes, false));
            marks = info.add_function(func, symbols, &offsets)?;
        }
        let mut marks = marks.into_iter().peekable();
        let mut mark = |text: &mut String, range: std::ops::Range<u32>| {
            while let Some(offset) = marks.next_if(|&offset| offset < range.end) {
                let _ = writeln!(
                    text,
                    "\t.set\t{}, .+{}",
                    code_label(func.symbol, offset.into()),
                    offset - range.start
                );
            }
        };
        let mut records = Vec::new();
        unwind::walk(func, target, |step| {
            match step {
                Step::Block(block) => {
                    let labels = [Some(block.into()), func.blocks[block].label.map(Operand::from)];
                    labels.into_iter().flatten().for_each(|operand| line!(self, "{}:", label(operand)));
                }
                Step::Directive(_) if readers == Readers::Nobody => {}
                Step::Directive(directive) => match directive {
                    Directive::Cfi(Cfi::DefCfa(reg, offset)) => {
                        line!(self, "\t.cfi_def_cfa {}, {offset}", dwarf(reg))
                    }
                    Directive::Cfi(Cfi::Offset(reg, offset)) => {
                        line!(self, "\t.cfi_offset {}, {offset}", dwarf(reg))
                    }
                    Directive::Cfi(Cfi::Remember) => line!(self, "\t.cfi_remember_state"),
                    Directive::Reloaded(reg) => line!(self, "\t.cfi_restore {}", dwarf(reg)),
                    Directive::Restore => line!(self, "\t.cfi_restore_state"),
                },
                Step::Unwind(inst) => line!(self, ".Lreturn{number}_{}:", inst.index()),
                Step::EmptySlot => line!(self, "\tnop"),
                Step::Inst(inst) => {
                    // Text must not be written for what an object could not hold.
                    code.clear();
                    target.machine.encode(func, inst, &mut code)?;
                    mark(&mut self.text, offsets.insts[inst].clone());
                    if let Some(record) = Record::of(func, target, inst, code.bytes.len() as u32) {
                        line!(self, ".Lsite{number}_{}:", records.len());
                        records.push(record);
                    }
                    self.text.push('\t');
                    target.machine.write_asm(func, inst, &label, &mut self.text)?;
                    self.text.push('\n');
                }
            }
            Ok(())
        })?;
        mark(&mut self.text, offsets.size..u32::MAX);
        if readers != Readers::Nobody {
            line!(self, "\t.cfi_endproc");
        }
        line!(self, "\t.size\t{own}, .-{own}");

        if let Some(table) = table {
            line!(self, ".Lend{number}:");
            self.enter(self.chooser.of_exceptions(symbol), 1, symbols)?;
            self.add_exception_table(table, number, |mark| match mark {
                Mark::Start => label(func.layout[0].into()),
                Mark::End => format!(".Lend{number}"),
                Mark::Block(block) => label(block.into()),
                Mark::Return(unwind) => format!(".Lreturn{number}_{}", unwind.index()),
                Mark::Call(unwind) => format!("(.Lreturn{number}_{}-1)", unwind.index()),
            });
        }
        for (index, record) in records.iter().enumerate() {
            let key = self.chooser.of_records(record.section, func.symbol, symbols);
            self.enter(key, 4, symbols)?;
            let words: Vec<_> = record.words.iter().map(|&word| (word as i32).to_string()).collect();
            line!(
                self,
                "\t.4byte\t.Lsite{number}_{index}+{}-.\n\t.4byte\t{}",
                record.distance,
                words.join(", ")
            );
        }
        for (constant, bytes) in &func.constants {
            let size = bytes.len() as u64;
            self.enter(self.chooser.of_constant(symbol, size), size, symbols)?;
            line!(self, "{}:\n\t.ascii\t{}", label(constant.into()), string(bytes));
        }
        for (table, targets) in &func.jump_tables {
            self.enter(self.chooser.of_tables(symbol), 4, symbols)?;
            let start = label(table.into());
            line!(self, "{start}:");
            targets.iter().for_each(|&block| line!(self, "\t.4byte\t{}-{start}", label(block.into())));
        }
        line!(self, "");
        Ok(())
    }

    fn slot(&mut self, symbol: Symbol) -> String {
        self.slots.insert(symbol);
        format!(".Lslot{}", symbol.index())
    }

    fn add_exception_table(&mut self, table: Table, number: usize, spell: impl Fn(Mark) -> String) {
        line!(self, ".Lexceptions{number}:");
        for item in table.items {
            match item {
                Item::Bytes(bytes) => line!(self, "\t.ascii\t{}", string(&bytes)),
                Item::Distance(from, to) => line!(self, "\t.4byte\t{}-{}", spell(to), spell(from)),
                Item::Slot(ty) => {
                    let slot = self.slot(ty);
                    line!(self, "\t.4byte\t{slot}-.")
                }
            }
        }
    }

    fn add_data(&mut self, data: &Data, key: SectionKey, symbols: &SymbolTable) -> Result<()> {
        let symbol = &symbols[data.symbol];
        let (own, align) = (self.declare(symbol)?, data_align(symbol, data));
        if is_common(symbol, data) {
            line!(self, "\t.comm\t{own},{},{align}", data.size());
            return Ok(());
        }
        self.enter(key, align, symbols)?;
        line!(self, "{own}:");
        for piece in data.pieces() {
            match piece {
                DataPiece::Bytes(bytes) => line!(self, "\t.ascii\t{}", string(bytes)),
                DataPiece::Zeros(count) => line!(self, "\t.zero\t{count}"),
                DataPiece::Address(address) => {
                    let minus = address.minus.map(|minus| name(&symbols[minus])).transpose()?;
                    let minus = minus.map_or(String::new(), |minus| format!("-{minus}"));
                    line!(
                        self,
                        "\t.{}byte\t{}{minus}{:+}",
                        address.size,
                        name(&symbols[address.symbol])?,
                        address.addend
                    );
                }
            }
        }
        line!(self, "\t.size\t{own}, {}\n", data.size());
        Ok(())
    }

    fn add_debug_sections(&mut self, module: &Module) -> Result<()> {
        let Some(dwarf) = self.dwarf.take().or_else(|| Dwarf::for_data(self.target, module, false)) else {
            return Ok(());
        };
        for (index, section) in
            dwarf.finish(module, true, &|symbol| module.symbols[symbol].defined)?.into_iter().enumerate()
        {
            self.enter(SectionKey::plain(section.name, SectionKind::Unloaded), 1, &module.symbols)?;
            line!(self, ".Ldebug_section{index}:");
            let mut done = 0;
            for field in section.fields {
                let value = match field.referent {
                    Referent::Section(index) => format!(".Ldebug_section{index}{:+}", field.addend),
                    Referent::Code(function) => code_label(function, field.addend),
                    Referent::Symbol(symbol) => {
                        format!("{}{:+}", name(&module.symbols[symbol])?, field.addend)
                    }
                };
                line!(
                    self,
                    "\t.ascii\t{}\n\t.{}byte\t{value}",
                    string(&section.bytes[done..field.offset]),
                    field.size
                );
                done = field.offset + usize::from(field.size);
            }
            line!(self, "\t.ascii\t{}", string(&section.bytes[done..]));
        }
        Ok(())
    }

    /// Adds everything but the functions, and returns the text.
    pub fn finish(mut self, module: &Module) -> Result<String> {
        let symbols = &module.symbols;
        for (data, key) in module.data.iter().zip(self.chooser.of_data(module)) {
            self.add_data(data, key, symbols)?;
        }
        for alias in module.resolved_aliases()? {
            let own = self.declare(&symbols[alias.symbol])?;
            line!(self, "\t.set\t{own}, {}{:+}", name(&symbols[alias.target])?, alias.offset);
        }
        let word = module.isa.word().bytes();
        for initializer in &module.initializers {
            self.enter(SectionKey::of_initializer(initializer, symbols), word.into(), symbols)?;
            line!(self, "\t.{word}byte\t{}", name(&symbols[initializer.function])?);
        }
        for symbol in std::mem::take(&mut self.slots) {
            self.enter(SectionKey::slots(), word.into(), symbols)?;
            let slot = self.slot(symbol);
            line!(self, "{slot}:\n\t.{word}byte\t{}", name(&symbols[symbol])?);
        }
        for (_, symbol) in symbols.iter().filter(|(_, symbol)| !symbol.defined) {
            self.declare(symbol)?;
        }
        self.add_debug_sections(module)?;
        self.enter(SectionKey::stack_note(), 1, symbols)?;
        if self.readers == Readers::Debuggers {
            self.text.insert_str(0, "\t.cfi_sections .debug_frame\n");
        }
        Ok(self.text)
    }
}
