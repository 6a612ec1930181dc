//! Data objects and aliases.

use super::linking::{LINKED, check_alignment};
use super::{Module, SymbolId};
use crate::{FunctionId, Signature};
use crate::{Linkage, Mergeable, Type};
use mirlin_mir::{self as mir, Alias, Error, Result, Symbol, SymbolKind};

#[derive(Clone, Copy, Debug)]
enum Base {
    Zero,
    Field,
    Symbol(SymbolId),
}

#[derive(Clone, Debug)]
enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    Int(Type, i128),
    /// A field with no type is as wide as a pointer.
    Address {
        ty: Option<Type>,
        symbol: SymbolId,
        offset: i64,
        base: Base,
    },
}

/// The contents of a data object, given in order. Nothing is put between them.
#[derive(Clone, Debug)]
pub struct Data {
    writable: bool,
    align: u64,
    pieces: Vec<Piece>,
}

impl Data {
    /// Empty data that the program only reads, aligned to `align` bytes.
    pub fn constant(align: u64) -> Data {
        Data { writable: false, align, pieces: Vec::new() }
    }

    /// Empty data that the program may write, aligned to `align` bytes.
    #[doc(alias = "writable")]
    pub fn variable(align: u64) -> Data {
        Data { writable: true, ..Data::constant(align) }
    }

    fn with(mut self, piece: Piece) -> Data {
        self.pieces.push(piece);
        self
    }

    /// Appends bytes.
    #[doc(alias = "contents")]
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Data {
        self.with(Piece::Bytes(bytes.into()))
    }

    /// Appends zero bytes.
    pub fn zeros(self, count: u64) -> Data {
        self.with(Piece::Zeros(count))
    }

    /// Appends an integer in the target's byte order, truncated or sign-extended to the bytes of `ty`.
    pub fn int(self, ty: Type, value: i128) -> Data {
        self.with(Piece::Int(ty, value))
    }

    /// Appends a 32-bit float in the target's byte order.
    pub fn f32(self, value: f32) -> Data {
        self.int(Type::S32, value.to_bits().into())
    }

    /// Appends a 64-bit float in the target's byte order.
    pub fn f64(self, value: f64) -> Data {
        self.int(Type::S64, value.to_bits().into())
    }

    /// Appends a pointer to `offset` bytes past `symbol`.
    pub fn address(self, symbol: SymbolId, offset: i64) -> Data {
        self.with(Piece::Address { ty: None, symbol, offset, base: Base::Zero })
    }

    /// Appends such an address as an integer of 32 or 64 bits. The linker refuses one that does not fit.
    pub fn address_as(self, ty: Type, symbol: SymbolId, offset: i64) -> Data {
        self.with(Piece::Address { ty: Some(ty), symbol, offset, base: Base::Zero })
    }

    /// Appends the signed 32-bit distance from this very field to `offset` bytes past `symbol`. It needs no work when the
    /// program is loaded, but the symbol must end up in the same executable or library.
    pub fn relative(self, symbol: SymbolId, offset: i64) -> Data {
        self.with(Piece::Address { ty: Some(Type::S32), symbol, offset, base: Base::Field })
    }

    /// Appends `symbol - base + offset` as an integer of 32 or 64 bits. `base` is this data object, or lies in the same
    /// section as `symbol`, as two labels of a function do.
    pub fn difference(self, ty: Type, symbol: SymbolId, base: SymbolId, offset: i64) -> Data {
        self.with(Piece::Address { ty: Some(ty), symbol, offset, base: Base::Symbol(base) })
    }
}

impl Module {
    /// The contents of `own`.
    fn lay_out(&self, own: Symbol, contents: &Data) -> Result<mir::Data> {
        const ADDRESSED: &[SymbolKind] = &[SymbolKind::Data, SymbolKind::Function, SymbolKind::Label];
        check_alignment(contents.align)?;
        let mut data = mir::Data::new(own, contents.writable);
        for piece in &contents.pieces {
            match *piece {
                Piece::Bytes(ref bytes) => data.push_bytes(bytes)?,
                Piece::Zeros(count) => data.push_zeros(count)?,
                Piece::Int(ty, value) if ty.is_scalar() || ty == self.target.pointer() => {
                    let words =
                        (0..ty.bits().div_ceil(64)).map(|word| (value >> (64 * word).min(127)) as u64);
                    data.push_int(self.inner.isa, &words.collect::<Vec<_>>(), ty.bytes() as usize)?;
                }
                Piece::Int(ty, _) => return Err(Error::new(format!("an integer in data cannot be a {ty}"))),
                Piece::Address { ty, symbol, offset, base } => {
                    let ty = ty.unwrap_or(self.target.pointer());
                    if ty.is_vector() || !matches!(ty.bits(), 32 | 64) {
                        return Err(Error::new(format!(
                            "an address in data has 32 or 64 bits, and cannot be a {ty}"
                        )));
                    }
                    let (minus, offset) = match base {
                        Base::Zero => (None, offset),
                        Base::Field => (Some(own), offset.wrapping_sub_unsigned(data.size())),
                        Base::Symbol(base) => (Some(self.check_declared(base, ADDRESSED)?), offset),
                    };
                    data.push_address(
                        ty.bytes() as u8,
                        self.check_declared(symbol, ADDRESSED)?,
                        offset,
                        minus,
                    )?;
                }
            }
        }
        Ok(data)
    }

    /// Gives a data object its contents. After an error the module is as it was.
    #[doc(alias = "data")]
    pub fn define_data(&mut self, symbol: SymbolId, contents: Data) -> Result<()> {
        let symbol = self.check_declared(symbol, &[SymbolKind::Data, SymbolKind::ThreadLocal])?;
        let data = self.lay_out(symbol, &contents)?;
        self.inner.symbols.define(symbol)?;
        let align = &mut self.inner.symbols[symbol].align;
        *align = Some(contents.align).max(*align);
        self.inner.data.push(data);
        Ok(())
    }

    /// Defines a private data object that needs no name.
    pub fn anonymous_data(&mut self, contents: Data) -> Result<SymbolId> {
        // Nothing is declared for contents that are refused.
        self.lay_out(mir::EntityRef::new(0), &contents)?;
        let id = self.declare_anonymous(SymbolKind::Data)?;
        self.define_data(id, contents).map(|()| id)
    }

    /// A constant of these bytes and then a zero, as C's string literals are. Equal strings have the same id, and the linker may
    /// merge them with those of other objects.
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> Result<SymbolId> {
        let bytes = bytes.as_ref();
        if let Some(&id) = self.strings.get(bytes) {
            return Ok(id);
        }
        let id = self.anonymous_data(Data::constant(1).bytes(bytes).zeros(1))?;
        self.set_mergeable(id, Mergeable::String)?;
        self.strings.insert(bytes.into(), id);
        Ok(id)
    }

    /// Defines `name` as the place `offset` bytes into `target`, which the module must define too. With an offset of zero, an
    /// alias of a function can be [found](Module::find_function) and called.
    #[doc(alias("aliases", "target"))]
    pub fn define_alias(
        &mut self,
        name: &str,
        linkage: Linkage,
        target: SymbolId,
        offset: i64,
    ) -> Result<SymbolId> {
        let target = self.check_declared(target, LINKED)?;
        let id = self.declare(name, self.inner.symbols[target].kind, linkage)?;
        self.inner.symbols.define(id.symbol)?;
        self.inner.aliases.push(Alias { symbol: id.symbol, target, offset });
        if let (Some(signature), 0) = (self.signatures.get(&target).cloned(), offset) {
            self.signatures.entry(id.symbol).or_insert(signature);
        }
        Ok(id)
    }

    /// Defines `name` as the function whose address `resolver` returns when the program is loaded: GNU's `ifunc`. The module must
    /// define the resolver. Only objects can have one.
    pub fn define_indirect_function(
        &mut self,
        name: &str,
        signature: Signature,
        linkage: Linkage,
        resolver: &FunctionId,
    ) -> Result<FunctionId> {
        let target = self.check_declared(resolver.symbol(), &[SymbolKind::Function])?;
        let function = self.declare_function(name, signature, linkage)?;
        let symbol = function.symbol().symbol;
        self.inner.symbols.define(symbol)?;
        self.inner.symbols[symbol].kind = SymbolKind::Indirect;
        self.inner.aliases.push(Alias { symbol, target, offset: 0 });
        Ok(function)
    }
}
