//! Writing debug information, as DWARF or as CodeView.

use super::Emitter;
use crate::code::Encoded;
use crate::debug::{CodeView, Dwarf, Part};
use crate::sections::{Role, SectionKey};
use crate::writer::Writer;
use mirlin_mir::{Function, Module, Result, Symbol, SymbolTable, System};
use mirlin_target::ObjectFormat;

const SYMBOLS: Role = Role::CodeView { has_types: false };
/// The version of CodeView.
const SIGNATURE: u32 = 4;

impl<W: Writer> Emitter<W> {
    pub(super) fn has_code_view(&self, symbols: &SymbolTable) -> bool {
        self.chooser.format == ObjectFormat::Coff
            && symbols.code_view.unwrap_or(self.target.isa.system == System::WindowsMsvc)
    }

    /// DWARF is kept for the end. CodeView is returned, to follow the function's code.
    pub(super) fn describe(
        &mut self,
        func: &Function,
        encoded: &mut Encoded,
        symbols: &SymbolTable,
    ) -> Result<Option<Part>> {
        if self.has_code_view(symbols) {
            let code_view =
                self.code_view.get_or_insert_with(|| CodeView::new(self.target, W::KNOWS_OFFSETS));
            return Ok(code_view.add_function(func, symbols, &encoded.offsets, &mut encoded.marks));
        }
        let dwarf = self.dwarf.get_or_insert_with(|| Dwarf::new(self.target, symbols, W::KNOWS_OFFSETS));
        encoded.marks.extend(dwarf.add_function(func, symbols, &encoded.offsets)?);
        Ok(None)
    }

    fn add_part(&mut self, part: &Part, symbols: &SymbolTable) -> Result<()> {
        self.add_bytes_and_fields(&part.bytes, part.fields.iter().copied(), symbols)
    }

    fn add_to_section(&mut self, section: SectionKey, part: &Part, symbols: &SymbolTable) -> Result<()> {
        self.writer.enter(section.clone(), 4, symbols)?;
        if self.begun.insert(section) {
            self.writer.bytes(&SIGNATURE.to_le_bytes());
        }
        self.add_part(part, symbols)
    }

    fn begin_code_view(&mut self, symbols: &SymbolTable) -> Result<()> {
        let section = self.chooser.standard(SYMBOLS);
        let code_view = self.code_view.as_mut().filter(|_| !self.begun.contains(&section));
        let header = code_view.map(|code_view| code_view.header(&symbols.nodes));
        header.map_or(Ok(()), |header| self.add_to_section(section, &header, symbols))
    }

    /// The linker keeps what describes a symbol only with that.
    pub(super) fn add_code_view(&mut self, part: Part, symbol: Symbol, symbols: &SymbolTable) -> Result<()> {
        self.begin_code_view(symbols)?;
        let section = self.chooser.of_records(SYMBOLS, symbol, symbols);
        self.add_to_section(section, &part, symbols)
    }

    fn finish_code_view(&mut self, symbols: &SymbolTable) -> Result<()> {
        for (symbol, data) in symbols.declared().filter(|(_, data)| !data.debug.is_empty()) {
            let code_view =
                self.code_view.get_or_insert_with(|| CodeView::new(self.target, W::KNOWS_OFFSETS));
            if let Some(part) =
                code_view.add_global(symbol, data, &symbols.nodes).filter(|_| self.is_written[symbol])
            {
                self.add_code_view(part, symbol, symbols)?;
            }
        }
        self.begin_code_view(symbols)?;
        let Some(code_view) = self.code_view.take() else { return Ok(()) };
        let [rest, types] = code_view.finish(&symbols.nodes);
        self.add_to_section(self.chooser.standard(SYMBOLS), &rest, symbols)?;
        self.add_to_section(self.chooser.standard(Role::CodeView { has_types: true }), &types, symbols)
    }

    pub(super) fn add_debug_sections(&mut self, module: &Module) -> Result<()> {
        if self.has_code_view(&module.symbols) {
            return self.finish_code_view(&module.symbols);
        }
        let Some(dwarf) =
            self.dwarf.take().or_else(|| Dwarf::for_data(self.target, module, W::KNOWS_OFFSETS))
        else {
            return Ok(());
        };
        let symbols = &module.symbols;
        let is_written = |symbol: Symbol| self.is_written[symbol];
        let sections = dwarf.finish(module, self.chooser.options.for_linker, &is_written, self.locals)?;
        // They refer to each other, so all get their labels first.
        for section in &sections {
            self.writer.enter(self.chooser.standard(Role::Debug(section.id)), 1, symbols)?;
            self.writer.label(section.label);
        }
        for section in sections {
            self.writer.enter(self.chooser.standard(Role::Debug(section.id)), 1, symbols)?;
            self.add_part(&section.part, symbols)?;
        }
        Ok(())
    }
}
