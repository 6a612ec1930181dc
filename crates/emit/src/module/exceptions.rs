//! Writing the table that a personality function reads.

use super::{Emitter, distance_to};
use crate::code::Encoded;
use crate::sections::Role;
use crate::unwind::exceptions::{self, Item, Mark, Table};
use crate::writer::{Base, Field, Handling, Label, Purpose, Writer};
use mirlin_mir::{Error, Result, Symbol, SymbolTable};

/// Microsoft's personality functions, whose tables are not GCC's.
const FOREIGN: [&str; 3] = ["__CxxFrameHandler3", "__CxxFrameHandler4", "__C_specific_handler"];

impl<W: Writer> Emitter<W> {
    /// The table of a function that has landing pads. The slots that it refers to are written.
    pub(super) fn exception_table(
        &mut self,
        encoded: &Encoded,
        symbols: &SymbolTable,
    ) -> Result<Option<Table>> {
        let table = exceptions::table(&encoded.calls);
        if let Some(name) = table
            .as_ref()
            .map(|table| &symbols[table.personality].name[..])
            .filter(|name| FOREIGN.contains(name))
        {
            return Err(Error::unsupported(format!(
                "a function with the personality '{name}' cannot have a landing pad"
            )));
        }
        for item in table.iter().flat_map(|table| &table.items) {
            if let Item::Slot(ty) = *item {
                self.slot(ty, symbols)?;
            }
        }
        Ok(table)
    }

    /// Writes it by itself, for DWARF's description of the frame to refer to.
    pub(super) fn add_exception_table(
        &mut self,
        function: Symbol,
        encoded: &mut Encoded,
        symbols: &SymbolTable,
    ) -> Result<Option<Handling>> {
        let Some(Table { personality, items }) = self.exception_table(encoded, symbols)? else {
            return Ok(None);
        };
        let table = self.new_local(Purpose::Exceptions);
        self.writer.enter(self.chooser.of_function_data(Role::Exceptions, function, symbols), 1, symbols)?;
        self.writer.label(table);
        self.add_items(function, items, encoded, symbols)?;
        Ok(Some(Handling { personality, slot: self.slot(personality, symbols)?, table }))
    }

    pub(super) fn add_items(
        &mut self,
        function: Symbol,
        items: Vec<Item>,
        encoded: &mut Encoded,
        symbols: &SymbolTable,
    ) -> Result<()> {
        let Encoded { offsets, marks, .. } = encoded;
        // The label of a boundary between instructions, and what to add to it.
        let mut place = |mark: Mark| {
            let (offset, addend) = match mark {
                Mark::Start => (0, 0),
                Mark::End => (offsets.size, 0),
                Mark::Block(block) => (offsets.blocks[block], 0),
                Mark::Return(offset) => (offset, 0),
                Mark::Call(offset) => (offset, -1),
            };
            marks.push(offset);
            (Label::Code(function, offset), addend)
        };
        for item in items {
            match item {
                Item::Bytes(bytes) => self.writer.bytes(&bytes),
                Item::Distance(from, to) => {
                    let (base, before) = place(from);
                    let (target, after) = place(to);
                    self.writer.field(
                        Field { size: 4, target, addend: after - before, base: Base::Label(base) },
                        symbols,
                    )?;
                }
                Item::Slot(ty) => {
                    self.writer.field(distance_to(Label::Local(self.slots[&ty]), 0), symbols)?
                }
            }
        }
        Ok(())
    }
}
