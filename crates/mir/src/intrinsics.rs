//! A target's intrinsics, which `G_INTRINSIC` names. Each computes one value from others, and touches no memory.

use crate::{Error, Function, Isa, Opcode, Operand, Reg, Result, Type, zero_extend};

#[derive(Debug)]
pub struct Intrinsic {
    /// LLVM's, without `llvm.`.
    pub name: &'static str,
    /// A letter for the result, and one for each input. `kind`, below, has their meanings.
    pub types: &'static str,
    /// What the target selects for it.
    pub opcode: Opcode,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum IntrinsicOperand {
    Value(Type),
    /// The greatest that it may be.
    Immediate(u8),
}

impl Intrinsic {
    fn kind(letter: u8) -> IntrinsicOperand {
        let lanes = |bits: u32| Type::vector(128 / bits, Type::scalar(bits));
        IntrinsicOperand::Value(match letter {
            b'b' => lanes(8),
            b'w' => lanes(16),
            // Of integers, and of floats.
            b'd' | b'f' => lanes(32),
            b'q' | b'g' => lanes(64),
            // The first is a byte in LLVM.
            b'y' | b'i' => Type::S32,
            b'l' => Type::S64,
            b'p' => return IntrinsicOperand::Immediate(7),
            // These are of 8 and of 32 bits in LLVM.
            b'c' | b'k' => return IntrinsicOperand::Immediate(u8::MAX),
            _ => unreachable!("the tables have no other letter"),
        })
    }

    pub fn result(&self) -> Type {
        match Intrinsic::kind(self.types.as_bytes()[0]) {
            IntrinsicOperand::Value(ty) => ty,
            IntrinsicOperand::Immediate(_) => unreachable!("a result is a value"),
        }
    }

    fn inputs(&self) -> impl ExactSizeIterator<Item = IntrinsicOperand> {
        self.types.bytes().skip(1).map(Intrinsic::kind)
    }

    /// Fails unless `inputs` are what it takes.
    pub(crate) fn check(&self, func: &Function, inputs: &[Operand]) -> Result<()> {
        let name = self.name;
        if inputs.len() != self.inputs().len() {
            return Err(Error::new(format!("'llvm.{name}' takes {} inputs", self.inputs().len())));
        }
        for (index, (kind, &input)) in self.inputs().zip(inputs).enumerate() {
            let wanted = match (kind, input) {
                (IntrinsicOperand::Value(ty), Operand::Reg(reg)) if func.ty(reg) == ty => continue,
                (IntrinsicOperand::Immediate(most), Operand::Imm(value))
                    if (0..=most.into()).contains(&value.get()) =>
                {
                    continue;
                }
                (IntrinsicOperand::Value(ty), _) => format!("have type {ty}"),
                (IntrinsicOperand::Immediate(most), _) => format!("be a constant from 0 to {most}"),
            };
            return Err(Error::new(format!("input {index} of 'llvm.{name}' must {wanted}")));
        }
        Ok(())
    }
}

impl Isa {
    /// The index of the intrinsic that has this name, with or without `llvm.`.
    pub fn find_intrinsic(&self, name: &str) -> Option<u16> {
        let name = name.strip_prefix("llvm.").unwrap_or(name);
        self.intrinsics.iter().position(|row| row.name == name).map(|index| index as u16)
    }
}

impl Function {
    /// The inputs of a `G_INTRINSIC`, with the value of each constant where an immediate is wanted. The verifier checks them.
    pub fn intrinsic_inputs(&self, index: u16, arguments: &[Reg]) -> Vec<Operand> {
        let mut kinds = self.isa.intrinsics[usize::from(index)].inputs();
        let input = |&reg: &Reg| match (kinds.next(), self.constant_value(reg)) {
            (Some(IntrinsicOperand::Immediate(_)), Some(value)) if self.ty(reg).bits() <= 32 => {
                (zero_extend(value, self.ty(reg).bits()) as i64).into()
            }
            _ => reg.into(),
        };
        std::iter::once(Operand::Intrinsic(index)).chain(arguments.iter().map(input)).collect()
    }
}
