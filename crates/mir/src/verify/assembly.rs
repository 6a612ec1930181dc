//! The operands of inline assembly. Its text is read only when it is encoded.

use crate::assembly::{Constraint, Dialect, Direction, Escape, expand};
use crate::{Error, Function, Inst, Operand, Result, Type};

pub(super) fn check_generic(func: &Function, inst: Inst) -> Result<()> {
    let parts = func
        .inline_assembly(inst)
        .ok_or_else(|| Error::new("expected a template, constraints, and 0 or 1"))?;
    let type_of = |operand: &Operand| match *operand {
        Operand::Reg(reg) if func.ty(reg) != Type::NONE => Ok(func.ty(reg)),
        _ => Err(Error::new("expected a register that has a type")),
    };
    let results = func.defs(inst).iter().map(type_of).collect::<Result<Vec<_>>>()?;
    let inputs = parts.inputs.iter().map(type_of).collect::<Result<Vec<_>>>()?;
    let constraints = Constraint::list(&parts.constraints);
    require!(
        constraints.is_sorted_by_key(|constraint| constraint.direction as u8),
        "the constraints must be in the order of outputs, inputs, labels and clobbers"
    );
    let count =
        |includes: fn(&Constraint<'_>) -> bool| constraints.iter().filter(|own| includes(own)).count();
    let has_labels = count(|own| own.direction == Direction::Label) > 0;
    require!(
        results.len() == count(|own| own.has_result()) + usize::from(has_labels)
            && inputs.len() == count(|own| own.has_input()),
        "the constraints do not match the operands"
    );
    require!(
        !has_labels || results.last() == Some(&Type::S32),
        "the result that names the label has type s32"
    );
    for (constraint, ty) in constraints.iter().filter(|own| own.has_input()).zip(inputs) {
        require!(
            !constraint.is_indirect || ty.is_pointer(),
            "the operand for '{constraint}' must be a pointer"
        );
        for tie in (0..constraint.alternatives()).filter_map(|alternative| constraint.tie(alternative)) {
            let is_tied = constraint.direction == Direction::Input
                && constraints.get(tie).is_some_and(Constraint::has_result);
            require!(is_tied, "'{constraint}' names no direct output");
        }
    }
    check_template(&parts.template, parts.dialect, count(|own| own.direction != Direction::Clobber))
}

pub(super) fn check_lowered(func: &Function, operands: &[Operand]) -> Result<()> {
    let &[Operand::Text(text), ref symbols @ ..] = operands else {
        return Err(Error::new("expected a string"));
    };
    require!(
        symbols.iter().all(|operand| matches!(operand, Operand::Symbol(_))),
        "only symbols can follow the text"
    );
    check_template(&func.text(text), Dialect::Gnu, symbols.len())
}

fn check_template(template: &str, dialect: Dialect, operands: usize) -> Result<()> {
    let check = |escape: Escape<'_>| {
        match escape {
            Escape::Operand(number, _) => require!(number < operands, "the template has no operand {number}"),
            Escape::Special(name) => {
                require!(matches!(name, "uid" | "comment" | "private"), "'${{:{name}}}' has no meaning")
            }
            Escape::Dollar => {}
        }
        Ok(String::new())
    };
    expand(template, dialect, check).map(drop)
}
