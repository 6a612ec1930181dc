//! Metadata as an operand or an attachment. A node of debug information is its number. A list is written in place, and
//! one within it is left empty, since the reader of text looks no deeper and lists may form loops.

use super::{Speller, push_number};
use crate::bitcode::codes::metadata;
use crate::bitcode::damaged;
use crate::bitcode::metadata::{Attachment, Item, MetadataId, reference};
use crate::bitcode::module::Use;
use gimli::{DwAte, DwOp, constants as dw};
use mirlin_mir::Result;

impl Speller<'_> {
    pub(super) fn metadata(&mut self, id: MetadataId) -> Result<&mut Self> {
        Ok(match self.scope.metadata(id)? {
            Item::Node(metadata::TUPLE | metadata::DISTINCT_TUPLE, fields) => {
                self.put("!{").each(fields.0, |speller, &field| match reference(field) {
                    Some(member) => speller.member(member),
                    None => Ok(speller.put("null")),
                })?;
                self.put("}")
            }
            Item::Node(metadata::ARGUMENT_LIST, fields) => {
                self.put("!DIArgList(").each(fields.0, |speller, &member| {
                    match speller.scope.metadata(member as u32)? {
                        Item::Value(value) => speller.plain_value(value),
                        _ => Err(damaged("an argument of a debug record is not a value")),
                    }
                })?;
                self.put(")")
            }
            Item::Node(metadata::EXPRESSION, fields) => {
                push_expression(self.out, fields.0);
                self
            }
            Item::Node(..) if let Some(node) = self.numbers.debug.node(self.scope, id) => {
                self.put("!").number(node.as_u32())
            }
            _ => self.member(id)?,
        })
    }

    fn member(&mut self, id: MetadataId) -> Result<&mut Self> {
        match self.scope.metadata(id)? {
            Item::String(bytes) => Ok(self.put("!").string(bytes)),
            Item::Value(value) => self.plain_value(value),
            Item::Node(..) => Ok(self.put("!{}")),
        }
    }

    fn plain_value(&mut self, id: u32) -> Result<&mut Self> {
        let ty = self.scope.value(id)?.ty;
        self.ty(ty).put(" ").value(id)
    }

    /// Each that may change the code, after `lead`. Weights are left to the caller.
    pub(super) fn attachments(&mut self, lead: &str, attachments: &[Attachment]) -> Result<&mut Self> {
        for attachment in attachments {
            let (name, purpose) = self.scope.module.attachment_kind(attachment.kind)?;
            let is_wanted = match purpose {
                Use::Debug | Use::Assignment => {
                    self.numbers.debug.node(self.scope, attachment.node).is_some()
                }
                Use::Weights | Use::Type | Use::Harmless => false,
                Use::Spelled => true,
            };
            if is_wanted {
                self.put(lead).name("!", name).put(" ").metadata(attachment.node)?.check_size()?;
            }
        }
        Ok(self)
    }
}

/// LLVM's own operators, which follow one another from this number, and how many operands each has.
const FIRST_OWN_OPERATOR: u64 = 0x1000;
const OWN_OPERATORS: [(&str, usize); 8] = [
    ("DW_OP_LLVM_fragment", 2),
    ("DW_OP_LLVM_convert", 2),
    ("DW_OP_LLVM_tag_offset", 1),
    ("DW_OP_LLVM_entry_value", 1),
    ("DW_OP_LLVM_implicit_pointer", 0),
    ("DW_OP_LLVM_arg", 1),
    ("DW_OP_LLVM_extract_bits_sext", 2),
    ("DW_OP_LLVM_extract_bits_zext", 2),
];

/// The name of an operator, and the number of its operands.
fn operator(code: u64) -> Option<(&'static str, usize)> {
    if let Some(index) = code.checked_sub(FIRST_OWN_OPERATOR) {
        return OWN_OPERATORS.get(index as usize).copied();
    }
    let op = DwOp(code.try_into().ok()?);
    let operands = match op {
        dw::DW_OP_bregx => 2,
        dw::DW_OP_constu
        | dw::DW_OP_consts
        | dw::DW_OP_plus_uconst
        | dw::DW_OP_deref_size
        | dw::DW_OP_regx => 1,
        _ => usize::from((dw::DW_OP_breg0..=dw::DW_OP_breg31).contains(&op)),
    };
    Some((op.static_string()?, operands))
}

/// Spells the record of a `DIExpression`, whose first field is its version.
pub(in crate::bitcode) fn push_expression(out: &mut String, record: &[u64]) {
    out.push_str("!DIExpression(");
    let mut last = ("", 0);
    for (index, &field) in record.iter().skip(1).enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        let word = match last {
            (_, 0) => operator(field).inspect(|&found| last = found).map(|found| found.0),
            (name, left) => {
                last.1 -= 1;
                let is_encoding = name == "DW_OP_LLVM_convert" && left == 1;
                if is_encoding { DwAte(field as u8).static_string() } else { None }
            }
        };
        match word {
            Some(word) => out.push_str(word),
            None => push_number(out, field),
        }
    }
    out.push(')');
}
