//! Inline assembly that has no instructions. It keeps its inputs alive and memory accesses in their order, and each
//! output is whatever input shares its register, though no pass may know that.

use super::Body;
use super::values::Value;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, MemAccess, Ordering, Reg, Result, Type, operands};

impl Body<'_, '_> {
    pub(super) fn assembly(&mut self, ty: Ty) -> Result<Option<Value>> {
        let start = self.lexer.pos;
        while matches!(
            self.lexer.peek_word(),
            "asm" | "sideeffect" | "alignstack" | "inteldialect" | "unwind"
        ) {
            self.lexer.word();
        }
        let text = self.lexer.string()?;
        // A comment is a common way to mention an operand.
        let text = text.trim_ascii();
        let comment = text.strip_prefix(b"/*").and_then(|rest| rest.strip_suffix(b"*/"));
        if !text.is_empty() && comment.is_none_or(|comment| comment.contains(&b'/')) {
            return Err(self.lexer.refusal_at(start, "inline assembly is not supported, unless it is empty"));
        }
        self.lexer.expect(b',')?;
        let constraints = self.lexer.raw_string()?.split(',').filter(|text| !text.is_empty());
        let (clobbers, constraints): (Vec<_>, Vec<_>) = constraints.partition(|text| text.starts_with('~'));
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            constraints.into_iter().partition(|text| text.starts_with('='));
        // Collectors clobber registers to find their values in the frame.
        let is_register = |clobber: &&str| {
            !matches!(*clobber, "~{memory}" | "~{cc}" | "~{dirflag}" | "~{fpsr}" | "~{flags}" | "~{$1}")
        };
        self.func.frame.saves_all_registers |= clobbers.iter().any(is_register);
        let mut args = Vec::new();
        let mut elements = Vec::new();
        self.arguments(false, |body, value, passing| {
            args.extend(body.regs(value));
            elements.resize(args.len(), passing.element);
            Ok(())
        })?;
        self.call_attributes()?;

        // An output that is marked `*` goes through a pointer, which is an argument.
        let result = self.layout(ty)?;
        let indirect = outputs.iter().filter(|output| output.contains('*')).count();
        if args.len() != indirect + inputs.len() || result.len() + indirect != outputs.len() {
            return Err(self.lexer.error_at(start, "the constraints do not match the operands"));
        }
        for &arg in args.iter() {
            self.inst(KEEP_ALIVE, operands![arg]);
        }
        self.inst(G_FENCE, operands![Ordering::SeqCst.code(), 0]);
        let mut pointers = args.iter().zip(elements);
        let mut regs = Vec::new();
        for (index, output) in outputs.iter().enumerate() {
            let register = output.trim_start_matches(['=', '&', '*']);
            let shares = |input: &&str| {
                input.split('|').next().and_then(|first| first.parse().ok()) == Some(index)
                    || *input == register && input.starts_with('{')
            };
            let source = inputs.iter().position(shares).map(|input| args[indirect + input]);
            match output.contains('*').then(|| pointers.next()).flatten() {
                None => regs.push(self.output(source, register, result[regs.len()].0)?),
                Some(_) if source.is_none() => {}
                Some((&pointer, element)) => {
                    let value = self.output(source, register, element.unwrap_or(Ty::Void).reg()?)?;
                    self.store_part(value, pointer, 0, MemAccess::store(Type::NONE, 1));
                }
            }
        }
        Ok((ty != Ty::Void).then(|| self.gather(ty, &regs)))
    }

    /// The `ty` in an output with this constraint, where the input `source` was, if one shares its register.
    fn output(&mut self, source: Option<Reg>, constraint: &str, ty: Type) -> Result<Reg> {
        let bits = match (source, constraint.strip_prefix('{').and_then(|name| name.strip_suffix('}'))) {
            (Some(source), _) => self.as_scalar(source),
            (None, Some(name)) => return self.read_register(name, ty),
            (None, None) => self.constant(Type::scalar(ty.bits()), 0),
        };
        let bits = self.resize(G_ZEXT, bits, Type::scalar(ty.bits()));
        let value = self.reinterpret(bits, ty);
        Ok(self.unary(G_OPAQUE, value))
    }
}
