//! The intrinsics that are calls of the C library, and have no opcode.

use super::Body;
use super::intrinsics::base_name;
use super::values::Value;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::*;

/// Each is named as its function on doubles is.
const MATH: &str =
    "asin acos atan atan2 sinh cosh tanh exp10 ldexp lround llround lrint llrint frexp modf sincos";

/// The function that an intrinsic stands for, if it is on scalars that the library has.
pub(crate) fn library_function(name: &str) -> Option<String> {
    let base = base_name(name);
    if base == "clear_cache" {
        return Some("__clear_cache".to_owned());
    }
    let bits =
        name.rsplit('.').find_map(|part| part.strip_prefix('f')?.parse().ok()).filter(|&bits| bits > 16)?;
    let format = FloatFormat::find(Type::scalar(bits))?;
    match (base, bits) {
        ("powi", 32) => Some("__powisf2".to_owned()),
        ("powi", 64) => Some("__powidf2".to_owned()),
        ("powi", _) => Some(format!("__powi{}f2", if format == FloatFormat::X87 { 'x' } else { 't' })),
        _ => MATH.split(' ').any(|known| known == base).then(|| format!("{base}{}", format.suffix)),
    }
}

impl Body<'_, '_> {
    /// `None` if the intrinsic `name` has no function, or not with these types.
    pub(super) fn call_library(&mut self, name: &str, ty: Ty, args: &[Value]) -> Result<Option<Value>> {
        let function =
            library_function(name).and_then(|function| self.globals.module.symbols.find(&function));
        let Some(function) = function else { return Ok(None) };
        let (base, isa) = (base_name(name), self.func.isa);
        let mut signature =
            Signature::new(args.iter().map(|arg| arg.ty.param()).collect::<Result<Vec<_>>>()?, []);
        let mut inputs: Vec<Operand> =
            args.iter().flat_map(|&arg| self.regs(arg)).map(Operand::Reg).collect();
        if matches!(base, "ldexp" | "powi") && signature.params.last() != Some(&Param::I32) {
            return Ok(None);
        }

        // The first result is returned, unless this is `sincos`. The others are stored through pointers.
        let mut leaves = Vec::new();
        self.types.each_leaf(ty, 0, &mut |leaf, _| leaf.param().map(|param| leaves.push(param)))?;
        let (returned, stored) = leaves.split_at(usize::from(base != "sincos").min(leaves.len()));
        signature.results.extend(returned.iter().map(|&result| match base {
            "lround" | "lrint" => Param::int(isa.word()),
            "llround" | "llrint" => Param::I64,
            _ => result,
        }));
        let slots: Vec<_> = stored.iter().map(|_| self.func.frame.allocate(16, 16)).collect();
        let places: Vec<_> = slots.into_iter().map(|slot| self.stack_address(slot)).collect();
        signature.params.extend(places.iter().map(|_| Param::int(isa.pointer())));
        inputs.extend(places.iter().map(|&place| Operand::Reg(place)));

        let mut regs: Vec<_> = signature.results.iter().map(|result| self.func.new_reg(result.ty)).collect();
        let call = [function.into(), self.func.signatures.push(signature).into()];
        let operands: Vec<_> = regs.iter().map(|&reg| Operand::Reg(reg)).chain(call).chain(inputs).collect();
        self.func.insert_with_defs(self.at, G_CALL, regs.len(), &operands);
        regs.iter_mut().zip(returned).for_each(|(reg, result)| *reg = self.resize(G_SEXT, *reg, result.ty));
        for (place, result) in places.into_iter().zip(stored) {
            regs.push(self.load_part(result.ty, place, 0, MemAccess::load(result.ty, 16)));
        }
        Ok(Some(self.gather(ty, &regs)))
    }
}
