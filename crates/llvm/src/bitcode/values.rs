//! The table of values. A module numbers its globals and constants, and each function goes on from there with its
//! parameters, its own constants and the results of its instructions.

use super::codes::constant;
use super::stream::{Block, Fields, Span, signed};
use super::types::{Shape, TypeId, Types};
use super::{damaged, unknown};
use mirlin_mir::Result;

/// A number in the table of values.
pub type ValueId = u32;

#[derive(Clone, Copy)]
pub struct Value {
    pub ty: TypeId,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// A parameter or a result, with the number that it has in the text.
    Local(u32),
    /// Its id is its index among the module's globals.
    Global,
    Null,
    Undef,
    Poison,
    Integer(i64),
    /// A run of [`Values::bytes`].
    String(Span),
    /// Any other constant is kept as its record: a code, and a run of [`Values::operands`].
    Record(u8, Span),
}

impl Form {
    /// The value of an integer of up to 64 bits.
    #[inline(always)]
    pub fn number(self) -> Option<i64> {
        match self {
            Form::Integer(number) => Some(number),
            Form::Null => Some(0),
            _ => None,
        }
    }
}

/// The values of a module, or those that a function adds.
#[derive(Default)]
pub struct Values {
    pub list: Vec<Value>,
    pub operands: Vec<u64>,
    pub bytes: Vec<u8>,
    /// The function and the block of each `blockaddress`.
    pub labels: Vec<(ValueId, u32)>,
}

impl Values {
    pub fn clear(&mut self) {
        self.list.clear();
        self.operands.clear();
        self.bytes.clear();
        self.labels.clear();
    }

    pub fn read_constants(
        &mut self,
        mut block: Block<'_>,
        types: &Types,
        operands: &mut Vec<u64>,
    ) -> Result<()> {
        // Until a record says otherwise, the type is `i32`.
        let mut ty = None;
        loop {
            // Most are integers, or name the type of those.
            if let Some(mut record) = block.peek()
                && record.shape() == (1, false)
                && let [number] = record.operands()
            {
                if record.code == constant::SET_TYPE && block.accept(&record) {
                    ty = Some(types.get(number)?);
                    continue;
                }
                if let Some(ty) = ty
                    && record.code == constant::INTEGER
                    && block.accept(&record)
                {
                    self.list.push(Value { ty, form: Form::Integer(signed(number)) });
                    continue;
                }
            }
            let Some(code) = block.record(operands)? else { return Ok(()) };
            let mut fields = Fields(operands);
            let form = match code {
                constant::SET_TYPE => {
                    ty = Some(types.get(fields.next()?)?);
                    continue;
                }
                constant::NULL => Form::Null,
                constant::UNDEF => Form::Undef,
                constant::POISON => Form::Poison,
                constant::INTEGER => Form::Integer(signed(fields.next()?)),
                constant::STRING | constant::C_STRING => {
                    let characters = operands.iter().map(|&character| character as u8);
                    let end = (code == constant::C_STRING).then_some(0);
                    Form::String(Span::push(&mut self.bytes, characters.chain(end)))
                }
                ..=constant::DEACTIVATED_PTRAUTH => {
                    if code == constant::BLOCK_ADDRESS {
                        fields.next()?;
                        self.labels.push((fields.small()?, fields.small()?));
                    }
                    Form::Record(code as u8, Span::push(&mut self.operands, operands.iter().copied()))
                }
                _ => return Err(unknown("constant record", code)),
            };
            let ty = ty.map_or_else(|| types.find(&Shape::Integer(32)), Ok)?;
            self.list.push(Value { ty, form });
        }
    }
}

#[cold]
pub fn undefined() -> mirlin_mir::Error {
    damaged("a value is not defined")
}
