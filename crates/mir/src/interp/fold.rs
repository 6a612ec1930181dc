//! Constant folding. It is the interpreter's own arithmetic, so the two cannot differ.

use super::eval::{constant, evaluate};
use super::value::Value;
use crate::op::*;
use crate::{Domain, Function, Inst, Slot, Traits};
use smallvec::SmallVec;

/// The results of an instruction without effects whose inputs are all constant scalars, each as words from the lowest.
/// There are none if a result is poison or a vector, or could depend on the host or the target.
pub fn fold(func: &Function, inst: Inst) -> Option<SmallVec<[Vec<u64>; 1]>> {
    let opcode = func.opcode(inst);
    let is_inexact =
        matches!(opcode, G_FPOW | G_FMINNUM | G_FMAXNUM) || (G_FEXP.0..=G_FTAN.0).contains(&opcode.0);
    if is_inexact || !func.is(inst, Traits::LANEWISE) && !matches!(opcode, G_MERGE_VALUES | G_UNMERGE_VALUES)
    {
        return None;
    }
    let is_float =
        |index: usize| matches!(func.desc(inst).slots.get(index), Some(Slot::Value(Domain::Float, _)));
    let mut inputs = SmallVec::<[Value; 3]>::new();
    for reg in func.inputs(inst).iter().filter_map(|input| input.reg()) {
        let def = func.def_with(reg, G_CONSTANT).or(func.def_with(reg, G_FCONSTANT))?;
        inputs.push(Some(constant(func, func.operand(def, 1), func.ty(reg))).into());
    }
    let results = evaluate(func, inst, &inputs).ok()?;
    let words = |(index, result): (usize, &Value)| {
        let ty = func.ty(func.reg(inst, index));
        let bits = result.0[0].as_ref()?;
        // Targets differ in the NaN that arithmetic gives.
        let is_nan = is_float(index)
            && !matches!(opcode, G_FNEG | G_FABS | G_FCOPYSIGN)
            && super::float::class(ty.element().bits(), bits) < 2;
        (!ty.is_vector() && !is_nan).then(|| bits.to_u64_digits())
    };
    results.iter().enumerate().map(words).collect()
}
