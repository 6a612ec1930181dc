//! Inline assembly, and `callbr`.

use super::Body;
use super::values::Value;
use crate::lexer::Name;
use crate::passing::Passing;
use crate::types::Ty;
use mirlin_mir::assembly::{Constraint, Dialect, Direction, InlineAssembly};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, MemAccess, Operand, Ordering, Reg, Result, Type, operands};

impl<'a> Body<'_, 'a> {
    pub(super) fn assembly(&mut self, ty: Ty) -> Result<Option<Value>> {
        let results = self.read_assembly(ty)?;
        Ok((ty != Ty::Void).then(|| self.gather(ty, &results)))
    }

    /// The assembly says which label it jumped to, and a switch goes there.
    pub(super) fn call_and_branch(&mut self, name: Option<Name<'a>>) -> Result<()> {
        Passing::parse(&mut self.lexer, self.types)?;
        let ty = self.parse_type()?;
        if self.lexer.peek() == b'(' {
            self.lexer.skip_group()?;
        }
        if self.lexer.peek_word() != "asm" {
            return Err(self.lexer.unsupported("a callbr of anything but inline assembly"));
        }
        let mut results = self.read_assembly(ty)?;
        let has_labels = results.len() > self.types.leaf_count(ty)?;
        let taken = results.pop_if(|_| has_labels).unwrap_or_else(|| self.constant(Type::S32, 0));
        if ty != Ty::Void {
            let value = self.gather(ty, &results);
            self.define(name, value)?;
        }
        self.lexer.expect_word("to")?;
        let mut cases = vec![taken.into(), self.target()?.into()];
        self.lexer.expect(b'[')?;
        let mut more = !self.lexer.eat(b']');
        while more {
            cases.extend([Operand::small(cases.len() as i32 / 2), self.target()?.into()]);
            more = self.lexer.more_before(b']')?;
        }
        if cases.len() > 2 && !has_labels {
            return Err(Error::unsupported(
                "a callbr whose labels are not among its constraints, as before LLVM 15, is not supported",
            ));
        }
        self.inst(G_SWITCH, &cases);
        Ok(())
    }

    /// Returns the leaves of `ty`, and then the number of the label that was taken, if there are labels.
    fn read_assembly(&mut self, ty: Ty) -> Result<Vec<Reg>> {
        let start = self.lexer.pos;
        let mut dialect = Dialect::Gnu;
        while matches!(
            self.lexer.peek_word(),
            "asm" | "sideeffect" | "alignstack" | "inteldialect" | "unwind"
        ) {
            if self.lexer.word() == "inteldialect" {
                dialect = Dialect::Intel;
            }
        }
        let template = self.lexer.text()?;
        self.lexer.expect(b',')?;
        let listed = self.lexer.text()?;
        let mut constraints = Constraint::list(&listed);
        let mut arguments = Vec::new();
        self.arguments(false, |body, value, passing| {
            arguments.extend(body.regs(value).map(|reg| (reg, passing.element)));
            Ok(())
        })?;
        self.call_attributes()?;
        let mut leaves = self.layout(ty)?.into_iter().map(|leaf| leaf.0);
        let count =
            |includes: fn(&Constraint<'_>) -> bool| constraints.iter().filter(|own| includes(own)).count();
        if count(|own| own.has_input()) != arguments.len() || count(|own| own.has_result()) != leaves.len() {
            return Err(self.lexer.error_at(start, "the constraints do not match the operands"));
        }

        // An operand that comes as an address, and may need a register, is loaded before or stored after.
        let ties: Vec<_> = constraints
            .iter()
            .flat_map(|own| (0..own.alternatives()).filter_map(|alternative| own.tie(alternative)))
            .collect();
        let mut arguments = arguments.into_iter();
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for (index, constraint) in constraints.iter_mut().enumerate() {
            let argument = constraint.has_input().then(|| arguments.next()).flatten();
            let Some((value, element)) = argument else {
                outputs.extend(
                    constraint.has_result().then(|| leaves.next()).flatten().map(|leaf| (leaf, None)),
                );
                continue;
            };
            if !constraint.is_indirect || constraint.allows_memory() && !ties.contains(&index) {
                inputs.push(value.into());
                continue;
            }
            constraint.is_indirect = false;
            let element = element.unwrap_or(Ty::Void).reg()?;
            match constraint.direction {
                Direction::Output => outputs.push((element, Some(value))),
                _ => inputs.push(self.load_part(element, value, 0, MemAccess::load(element, 1)).into()),
            }
        }
        outputs.extend(
            constraints.iter().any(|own| own.direction == Direction::Label).then_some((Type::S32, None)),
        );

        let types: Vec<_> = outputs.iter().map(|output| output.0).collect();
        let results =
            if is_empty(&template) && constraints.iter().all(|own| own.direction != Direction::Label) {
                self.empty_assembly(&constraints, &inputs, &types)?
            } else {
                let constraints = constraints.iter().map(Constraint::to_string).collect::<Vec<_>>().join(",");
                self.emit_assembly(&InlineAssembly { template, constraints, dialect, inputs }, &types)
            };
        let mut direct = Vec::new();
        for (result, (_, address)) in results.into_iter().zip(outputs) {
            match address {
                Some(address) => self.store_part(result, address, 0, MemAccess::store(Type::NONE, 1)),
                None => direct.push(result),
            }
        }
        Ok(direct)
    }

    pub(super) fn emit_assembly(&mut self, parts: &InlineAssembly, types: &[Type]) -> Vec<Reg> {
        let results: Vec<_> = types.iter().map(|&ty| self.func.new_reg(ty)).collect();
        let operands: Vec<_> =
            results.iter().map(|&reg| reg.into()).chain(self.func.assembly_inputs(parts)).collect();
        self.func.insert_with_defs(self.at, G_INLINEASM, results.len(), &operands);
        results
    }

    /// Assembly that has no instructions is portable. It keeps its inputs alive and memory accesses in their order, and each output is
    /// whatever input shares its register, though no pass may know that.
    fn empty_assembly(
        &mut self,
        constraints: &[Constraint<'_>],
        inputs: &[Operand],
        types: &[Type],
    ) -> Result<Vec<Reg>> {
        // Collectors clobber registers to find their values in the frame.
        let is_register =
            |code: &str| !matches!(code, "{memory}" | "{cc}" | "{dirflag}" | "{fpsr}" | "{flags}" | "{$1}");
        let mut clobbers = constraints.iter().filter(|own| own.direction == Direction::Clobber);
        self.func.frame.saves_all_registers |= clobbers.any(|clobber| clobber.codes(0).any(is_register));
        for &input in inputs {
            self.inst(KEEP_ALIVE, &[input]);
        }
        self.inst(G_FENCE, operands![Ordering::SeqCst.code(), 0]);
        let outputs = constraints.iter().enumerate().filter(|(_, own)| own.has_result());
        let output = |((index, output), &ty): ((usize, &Constraint<'_>), &Type)| {
            let register = output.codes(0).next().unwrap_or("");
            let shares = |input: &Constraint<'_>| {
                input.tie(0) == Some(index)
                    || register.starts_with('{') && input.codes(0).next() == Some(register)
            };
            let source = constraints.iter().filter(|own| own.has_input()).position(shares);
            self.output(source.and_then(|input| inputs[input].reg()), register, ty)
        };
        outputs.zip(types).map(output).collect()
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

/// A comment is a common way to mention an operand.
fn is_empty(template: &str) -> bool {
    let text = template.trim();
    let comment = text.strip_prefix("/*").and_then(|rest| rest.strip_suffix("*/"));
    text.is_empty() || comment.is_some_and(|comment| !comment.contains('/'))
}
