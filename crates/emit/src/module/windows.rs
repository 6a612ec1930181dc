//! What only a module for Windows has: the unwinder's two tables, slots for what may be in a DLL, and options for the linker.

use super::{Emitter, in_data};
use crate::code::Encoded;
use crate::coff;
use crate::sections::{Role, SectionKey, data_align, is_common};
use crate::unwind::Directive;
use crate::writer::{Base, Field, Label, Local, Purpose, Writer};
use mirlin_mir::{
    DllStorage, Error, Function, Module, Operand, Result, Symbol, SymbolData, SymbolKind, SymbolTable,
    System, Visibility,
};
use mirlin_target::coff::Prologue;
use mirlin_target::{ObjectFormat, Reach};

const VERSION: u8 = 1;
/// The handler is called in the search for a catch, and again as the frame is unwound.
const HAS_HANDLER: u8 = 3 << 3;
/// Microsoft's linker aligns common data to its size, up to this.
const MAX_COMMON_ALIGN: u64 = 32;

pub(super) fn in_image(target: Label) -> Field {
    Field { size: 4, target, addend: 0, base: Base::Image }
}

/// A name as one word of a linker's option.
fn quoted(name: &str) -> Result<String> {
    if name.contains(|c: char| c == '"' || c == ',' || c.is_control()) {
        return Err(Error::unsupported(format!("the name {name:?} cannot be given to the linker")));
    }
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '@' | '#'));
    Ok(if is_plain { name.to_owned() } else { format!("\"{name}\"") })
}

impl<W: Writer> Emitter<W> {
    /// MinGW's linker drops a section that nothing refers to, even an associative one. It keeps all of `.xdata`.
    pub(super) fn keep_with_unwind_information(
        &mut self,
        section: SectionKey,
        function: Symbol,
        symbols: &SymbolTable,
    ) -> Result<()> {
        let start = self.new_local(Purpose::Exceptions);
        self.writer.enter(section, 4, symbols)?;
        self.writer.label(start);
        self.writer.enter(self.chooser.of_function_data(Role::Exceptions, function, symbols), 4, symbols)?;
        self.writer.field(in_image(Label::Local(start)), symbols)
    }

    pub(super) fn is_image_base(&self, symbol: &SymbolData) -> bool {
        self.target.format == ObjectFormat::Coff && symbol.name == "__ImageBase"
    }

    /// No linker makes a table of addresses, but for what is imported.
    pub(super) fn add_slots(&mut self, encoded: &Encoded, symbols: &SymbolTable) -> Result<()> {
        for fixup in &encoded.code.fixups {
            if let Operand::Symbol(to) = fixup.target
                && self.target.reach(fixup.kind) == Reach::Got
                && self.chooser.options.for_linker
                && symbols[to.symbol].dll != DllStorage::Import
            {
                self.slot(to.symbol, symbols)?;
            }
        }
        Ok(())
    }

    /// What the unwinder is to know of a function's frame, unless it has none.
    pub(super) fn prologue_of(&self, encoded: &mut Encoded) -> Result<Option<Prologue>> {
        let Encoded { offsets, calls, marks, .. } = encoded;
        if offsets.directives.iter().any(|(_, directive)| matches!(directive, Directive::Byte(_))) {
            return Err(Error::unsupported("in assembly: Windows' unwinder does not read '.cfi' directives"));
        }
        let mut changes = offsets.directives.iter().filter_map(|&(offset, directive)| match directive {
            Directive::Cfi(change) => Some((offset, change)),
            _ => None,
        });
        let prologue = coff::of(self.target).prologue(&mut changes)?;
        if prologue.codes.is_empty() && calls.handled.is_empty() {
            return Ok(None);
        }
        if !W::KNOWS_OFFSETS {
            marks.extend(prologue.codes.iter().map(|code| code.0).chain([0, offsets.size]));
            marks.extend(calls.handled.iter().map(|site| site.returns_to));
        }
        Ok(Some(prologue))
    }

    /// Comes after the function's code. Any table for its personality function follows the description of its frame.
    pub(super) fn add_frame(
        &mut self,
        func: &Function,
        encoded: &mut Encoded,
        prologue: &Prologue,
        symbols: &SymbolTable,
    ) -> Result<()> {
        if let Some(funclets) = func.frame.funclets.as_ref().filter(|_| !encoded.calls.handled.is_empty()) {
            return self.add_funclets(func, funclets, encoded, prologue, symbols);
        }
        let table = self.exception_table(encoded, symbols)?;
        let personality = table.as_ref().map(|table| table.personality);
        let unwind = self.add_prologue(func.symbol, prologue, !W::KNOWS_OFFSETS, personality, symbols)?;
        if let Some(table) = table {
            self.add_items(func.symbol, table.items, encoded, symbols)?;
        }
        let whole = [0, encoded.offsets.size].map(|offset| Label::Code(func.symbol, offset));
        self.add_unwind_entry(func.symbol, whole, unwind, symbols)
    }

    /// If an assembler `chooses_sizes`, the prologue is the function's own, and the offsets in it are differences of labels.
    pub(super) fn add_prologue(
        &mut self,
        function: Symbol,
        prologue: &Prologue,
        chooses_sizes: bool,
        handler: Option<Symbol>,
        symbols: &SymbolTable,
    ) -> Result<Local> {
        let label = self.new_local(Purpose::Unwind);
        self.writer.enter(self.chooser.of_function_data(Role::Exceptions, function, symbols), 4, symbols)?;
        self.writer.label(label);
        let slots: usize = prologue.codes.iter().map(|code| code.1.len().div_ceil(2)).sum();
        let head = (prologue.codes.first().map_or(0, |last| last.0), &[slots as u8, prologue.frame][..]);
        let mut bytes = smallvec::SmallVec::<[u8; 64]>::new();
        bytes.push(if handler.is_some() { VERSION | HAS_HANDLER } else { VERSION });
        for (end, rest) in [head].into_iter().chain(prologue.codes.iter().map(|code| (code.0, &code.1[..]))) {
            if chooses_sizes {
                self.writer.bytes(&std::mem::take(&mut bytes));
                let base = Base::Label(Label::Code(function, 0));
                self.writer
                    .field(Field { size: 1, target: Label::Code(function, end), addend: 0, base }, symbols)?;
            } else {
                bytes.push(end as u8);
            }
            bytes.extend_from_slice(rest);
        }
        bytes.extend_from_slice(&[0; 2][..2 * (slots % 2)]);
        self.writer.bytes(&bytes);
        if let Some(handler) = handler {
            self.writer.field(in_image(Label::Symbol(handler)), symbols)?;
        }
        Ok(label)
    }

    /// Tells the unwinder that the code between two labels has the description `unwind`.
    pub(super) fn add_unwind_entry(
        &mut self,
        function: Symbol,
        [start, end]: [Label; 2],
        unwind: Local,
        symbols: &SymbolTable,
    ) -> Result<()> {
        self.writer.enter(self.chooser.of_function_data(Role::Unwind, function, symbols), 4, symbols)?;
        [start, end, Label::Local(unwind)]
            .into_iter()
            .try_for_each(|label| self.writer.field(in_image(label), symbols))
    }

    /// The size to give common data. Only ELF takes an empty one for a definition.
    pub(super) fn common_size(&self, symbol: &SymbolData, size: u64, align: u64) -> Result<u64> {
        match self.target.isa.system {
            System::Linux => Ok(size),
            System::WindowsMsvc if align > MAX_COMMON_ALIGN => {
                Err(in_data(symbol, "Microsoft's linker aligns common data to 32 bytes at most"))
            }
            System::WindowsMsvc => Ok(size.max(align)),
            System::WindowsGnu | System::MacOs => Ok(size.max(1)),
        }
    }

    pub(super) fn add_linker_options(&mut self, module: &Module) -> Result<()> {
        let symbols = &module.symbols;
        let is_gnu = self.target.isa.system == System::WindowsGnu;
        let mut options: Vec<_> = symbols.linker_options.iter().flatten().cloned().collect();
        for (_, data) in symbols.declared().filter(|(_, data)| data.defined && !data.is_module_local()) {
            let name = || quoted(&data.name);
            match (data.dll, is_gnu, data.kind == SymbolKind::Function) {
                (DllStorage::Export, true, true) => options.push(format!("-export:{}", name()?)),
                (DllStorage::Export, true, false) => options.push(format!("-export:{},data", name()?)),
                (DllStorage::Export, false, true) => options.push(format!("/EXPORT:{}", name()?)),
                (DllStorage::Export, false, false) => options.push(format!("/EXPORT:{},DATA", name()?)),
                // MinGW's linker exports everything from a DLL that names nothing.
                (_, true, _) if data.visibility == Visibility::Hidden => {
                    options.push(format!("-exclude-symbols:{}", name()?))
                }
                _ => {}
            }
            if data.retained && !is_gnu {
                options.push(format!("/INCLUDE:{}", name()?));
            }
        }
        for data in module.data.iter().filter(|data| is_gnu && is_common(&symbols[data.symbol], data)) {
            let symbol = &symbols[data.symbol];
            options.push(format!(
                "-aligncomm:{},{}",
                quoted(&symbol.name)?,
                data_align(symbol, data).ilog2()
            ));
        }
        if !options.is_empty() {
            self.writer.enter(self.chooser.standard(Role::LinkerOptions), 1, symbols)?;
            self.writer.bytes(format!(" {}", options.join(" ")).as_bytes());
        }
        Ok(())
    }
}
