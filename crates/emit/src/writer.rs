//! What the layout of a module is written to: an image of bytes, or assembly text.

use crate::code::Encoded;
use crate::inline::Assembled;
use crate::sections::SectionKey;
use crate::unwind::Readers;
use mirlin_mir::{Alias, Function, Result, Symbol, SymbolTable};
use rustc_hash::FxHashMap;

/// A place that a field can refer to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Label {
    Symbol(Symbol),
    /// An offset in the code that this module has for a function, whichever definition the linker prefers.
    Code(Symbol, u32),
    Local(Local),
}

/// Something that has no symbol. Its number is unique in the module.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Local {
    pub purpose: Purpose,
    pub number: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    Constant,
    JumpTable,
    Exceptions,
    /// A word that holds an address, for the tables for exceptions.
    Slot,
    DebugSection,
    /// What Windows' unwinder reads of a frame.
    Unwind,
    Funclet,
    /// The start of anything else that Apple's linker may move or drop by itself.
    Atom,
}

/// Data that holds `target + addend - base`.
#[derive(Clone, Copy)]
pub struct Field {
    pub size: u8,
    pub target: Label,
    pub addend: i64,
    pub base: Base,
}

#[derive(Clone, Copy)]
pub enum Base {
    Zero,
    /// The field's own address.
    Here,
    Label(Label),
    /// The start of the target's executable or library.
    Image,
    /// The start of the target's section. A field of 2 bytes has the number of that section instead.
    Section,
}

/// A function, and the labels of what its code and its frame refer to.
pub struct Body<'a> {
    pub func: &'a Function,
    pub encoded: &'a Encoded,
    pub constants: &'a [Local],
    pub jump_tables: &'a [Local],
    pub handling: Option<Handling>,
    /// On Windows, the slots of the symbols that are neither near nor imported.
    pub slots: &'a FxHashMap<Symbol, Local>,
    pub readers: Readers,
}

/// For a function with landing pads: its personality function, the slot that holds that, and the table that it reads.
#[derive(Clone, Copy)]
pub struct Handling {
    pub personality: Symbol,
    pub slot: Local,
    pub table: Local,
}

/// Each call adds to the end of the section that was entered last.
pub trait Writer {
    /// Whether the code gets the sizes that our encoder gives it. An assembler may choose others.
    const KNOWS_OFFSETS: bool;

    fn enter(&mut self, section: SectionKey, align: u64, symbols: &SymbolTable) -> Result<()>;

    fn label(&mut self, local: Local);

    /// These two enclose the definition of a symbol.
    fn start(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<()>;
    fn end(&mut self, symbol: Symbol, symbols: &SymbolTable) -> Result<()>;

    fn bytes(&mut self, bytes: &[u8]);

    fn zeros(&mut self, count: u64);

    /// A local label in it has been written already, and so has the code of a function, unless the base is in that too.
    fn field(&mut self, field: Field, symbols: &SymbolTable) -> Result<()>;

    /// The instructions of a function, and the description of its frame. Its constants and jump tables come later.
    fn code(&mut self, body: &Body<'_>, symbols: &SymbolTable) -> Result<()>;

    /// Comes when they have.
    fn end_function(&mut self, _body: &Body<'_>, _symbols: &SymbolTable) -> Result<()> {
        Ok(())
    }

    /// The module's own assembly, which is in `symbols` as text.
    fn assembly(&mut self, assembled: &Assembled, symbols: &SymbolTable) -> Result<()>;

    /// Data that the linker gives a place.
    fn common(&mut self, symbol: Symbol, size: u64, align: u64, symbols: &SymbolTable) -> Result<()>;

    fn alias(&mut self, alias: &Alias, symbols: &SymbolTable) -> Result<()>;

    /// The table of all the frames.
    fn unwind_table(&mut self, symbols: &SymbolTable) -> Result<()>;

    fn finish(&mut self, symbols: &SymbolTable) -> Result<()>;
}
