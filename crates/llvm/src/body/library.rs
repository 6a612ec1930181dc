//! The intrinsics that are calls of the C library, and have no opcode.

use super::Body;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, FloatFormat, MemAccess, OTHER_MATH_FUNCTIONS, Operand, Param, Reg, Signature, Symbol, SymbolTable,
    System, Type, operands,
};

/// The library's function for the intrinsic `name` on floats of this format.
fn function(name: &str, format: FloatFormat, isa: &mirlin_mir::Isa) -> Option<Symbol> {
    let name = match (name, format.ty.bits()) {
        ("exp10", 32) if isa.system == mirlin_mir::System::MacOs => "__exp10f",
        ("exp10", 64) if isa.system == mirlin_mir::System::MacOs => "__exp10",
        ("powi", 32) => "__powisf2",
        ("powi", 64) => "__powidf2",
        ("powi", 80) => "__powixf2",
        ("powi", _) => "__powitf2",
        _ if OTHER_MATH_FUNCTIONS.split(' ').any(|known| known == name) => &format.library_name(name, isa),
        _ => return None,
    };
    SymbolTable::helper(name)
}

impl Body<'_, '_> {
    /// The results, of these types. `None` if the intrinsic `name` has no function, or not with these types.
    /// A vector is done a lane at a time, and a `half` as a `float`.
    pub(super) fn library_intrinsic(
        &mut self,
        name: &str,
        results: &[Type],
        args: &[Reg],
    ) -> Option<Vec<Reg>> {
        let ty = self.ty(*args.first()?);
        let float = if ty.element() == Type::S16 { Type::S32 } else { ty.element() };
        let function = function(name, FloatFormat::find(float)?, self.func.isa)?;
        // After the first, these operands or results are C's `int`.
        let is_int = |index: usize| index > 0 && matches!(name, "ldexp" | "powi" | "frexp");
        let param = |index: usize| if is_int(index) { Param::I32 } else { Param::float(float) };
        let fits = |(index, given): (usize, Type)| match is_int(index) {
            true => given.element().bits() <= 32,
            false => given == ty,
        };
        if !args.iter().map(|&arg| self.func.ty(arg)).enumerate().all(fits)
            || !results.iter().copied().enumerate().all(fits)
        {
            return None;
        }

        // The first result is returned, unless this is `sincos`. The others are stored through pointers.
        let returned = usize::from(name != "sincos").min(results.len());
        let slots: Vec<_> = (returned..results.len()).map(|_| self.func.frame.allocate(16, 16)).collect();
        let places: Vec<_> = slots.into_iter().map(|slot| self.stack_address(slot)).collect();
        let pointers = places.iter().map(|_| Param::int(self.func.isa.pointer()));
        let signature = Signature::new((0..args.len()).map(param).chain(pointers), (0..returned).map(param));
        let mut lanes = vec![Vec::<Operand>::new(); results.len()];
        for lane in 0..ty.lanes() {
            let mut inputs = Vec::new();
            for (index, &arg) in args.iter().enumerate() {
                let arg = if self.ty(arg).is_vector() { self.lane(arg, lane) } else { arg };
                inputs.push(self.resize(if is_int(index) { G_SEXT } else { G_FPEXT }, arg, param(index).ty));
            }
            inputs.extend(&places);
            let mut values = self.call_helper(function, signature.clone(), &inputs);
            for &place in &places {
                let stored = param(values.len()).ty;
                values.push(self.load_part(stored, place, 0, MemAccess::load(stored, 16)));
            }
            for (index, value) in values.into_iter().enumerate() {
                let element = results[index].element();
                let narrow = if is_int(index) { G_TRUNC } else { G_FPTRUNC };
                let value = if self.ty(value) == element {
                    value
                } else {
                    self.value(narrow, element, operands![value])
                };
                lanes[index].push(value.into());
            }
        }
        let gather = |(lanes, &ty): (&Vec<Operand>, &Type)| match ty.is_vector() {
            true => Some(self.value(G_BUILD_VECTOR, ty, lanes)),
            false => lanes[0].reg(),
        };
        lanes.iter().zip(results).map(gather).collect()
    }

    pub(super) fn call_helper(&mut self, function: Symbol, signature: Signature, args: &[Reg]) -> Vec<Reg> {
        let results: Vec<_> = signature.results.iter().map(|result| self.func.new_reg(result.ty)).collect();
        let mut operands: Vec<_> = results.iter().copied().map(Operand::Reg).collect();
        operands.extend([function.into(), Operand::from(self.func.signatures.push(signature))]);
        operands.extend(args.iter().copied().map(Operand::Reg));
        self.func.insert_with_defs(self.at, G_CALL, results.len(), &operands);
        results
    }

    /// Stores `pattern` `count` times. LLVM makes this only of loops for macOS, whose C library has a function for it.
    pub(super) fn fill_with_pattern(&mut self, to: Reg, pattern: Reg, count: Reg) -> Option<()> {
        const WHOLE: u32 = 16;
        let isa = self.func.isa;
        let ty = self.ty(pattern);
        if isa.system != System::MacOs
            || !ty.bits().is_power_of_two()
            || !(8..=8 * WHOLE).contains(&ty.bits())
        {
            return None;
        }
        let slot = self.func.frame.allocate(WHOLE.into(), WHOLE.into());
        let whole = self.stack_address(slot);
        for offset in (0..WHOLE).step_by(ty.bytes() as usize) {
            self.store_part(pattern, whole, offset.into(), MemAccess::store(ty, WHOLE.into()));
        }
        let count = self.resize(G_ZEXT, count, isa.word());
        let size = self.binary_imm(G_MUL, count, ty.bytes().into());
        let signature = Signature::new([isa.pointer(), isa.pointer(), isa.word()].map(Param::int), []);
        self.call_helper(SymbolTable::helper("memset_pattern16")?, signature, &[to, whole, size]);
        Some(())
    }
}
