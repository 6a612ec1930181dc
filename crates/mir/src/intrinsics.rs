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
    /// `family` is the type that `T` stands for.
    fn kind(letter: u8, family: Type) -> IntrinsicOperand {
        let length = if letter.is_ascii_uppercase() { 256 } else { 128 };
        let lanes = |bits: u32| Type::vector(length / bits, Type::scalar(bits));
        let lane = family.element().bits();
        IntrinsicOperand::Value(match letter {
            b'b' | b'B' => lanes(8),
            b'w' | b'W' => lanes(16),
            // Of integers, and of floats.
            b'd' | b'f' | b'D' | b'F' => lanes(32),
            b'q' | b'g' | b'Q' | b'G' => lanes(64),
            b'h' => Type::vector(4, Type::S16),
            // The first is a byte in LLVM.
            b'y' | b'i' => Type::S32,
            b'l' => Type::S64,
            b'p' => return IntrinsicOperand::Immediate(31),
            b'n' => return IntrinsicOperand::Immediate(64),
            // These are of 8 and of 32 bits in LLVM.
            b'c' | b'k' => return IntrinsicOperand::Immediate(u8::MAX),
            b'T' => family,
            // Its lanes made long, its pairs of lanes, and its bytes.
            b'L' => family.with_element(Type::scalar(2 * lane)),
            b'P' => Type::vector(family.lanes() / 2, Type::scalar(2 * lane)),
            b'Y' => Type::vector(family.bytes(), Type::S8),
            // What its lanes reduce to, and its long lanes.
            b'S' => Type::scalar(lane.max(32)),
            b'R' => Type::scalar((2 * lane).max(32)),
            _ => unreachable!("the tables have no other letter"),
        })
    }

    /// For one that has many types, the one that `T` stands for with these inputs. It is some type even if they are wrong.
    pub fn family(&self, func: &Function, inputs: &[Operand]) -> Type {
        let implied = |(letter, input): (u8, &Operand)| {
            let ty = func.ty(input.reg()?);
            match letter {
                b'T' => Some(ty),
                b'L' => Some(ty.with_element(Type::scalar(ty.element().bits() / 2))),
                _ => None,
            }
        };
        let is_possible = |ty: &Type| {
            let most = if self.types.contains('L') { 64 } else { 128 };
            ty.element().is_scalar()
                && matches!(ty.element().bits(), 8 | 16 | 32 | 64)
                && (matches!(ty.bits(), 64 | 128) || *ty == Type::S32)
                && ty.bits() <= most
                && (ty.lanes() > 1 || !self.types.contains(['P', 'Y', 'S', 'R']))
        };
        self.types
            .bytes()
            .skip(1)
            .zip(inputs)
            .find_map(implied)
            .filter(is_possible)
            .unwrap_or(Type::vector(8, Type::S8))
    }

    pub fn result(&self, func: &Function, inputs: &[Operand]) -> Type {
        match Intrinsic::kind(self.types.as_bytes()[0], self.family(func, inputs)) {
            IntrinsicOperand::Value(ty) => ty,
            IntrinsicOperand::Immediate(_) => unreachable!("a result is a value"),
        }
    }

    fn inputs(&self, family: Type) -> impl ExactSizeIterator<Item = IntrinsicOperand> {
        self.types.bytes().skip(1).map(move |letter| Intrinsic::kind(letter, family))
    }

    /// Fails unless `inputs` are what it takes.
    pub(crate) fn check(&self, func: &Function, inputs: &[Operand]) -> Result<()> {
        let name = self.name;
        let kinds = self.inputs(self.family(func, inputs));
        if inputs.len() != kinds.len() {
            return Err(Error::new(format!("'llvm.{name}' takes {} inputs", kinds.len())));
        }
        for (index, (kind, &input)) in kinds.zip(inputs).enumerate() {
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
        let mut kinds = self.isa.intrinsics[usize::from(index)].inputs(Type::S32);
        let input = |&reg: &Reg| match (kinds.next(), self.constant_value(reg)) {
            (Some(IntrinsicOperand::Immediate(_)), Some(value))
                if self.ty(reg).bits() <= 32 || (0..256).contains(&value) =>
            {
                (zero_extend(value, self.ty(reg).bits()) as i64).into()
            }
            _ => reg.into(),
        };
        std::iter::once(Operand::Intrinsic(index)).chain(arguments.iter().map(input)).collect()
    }
}
