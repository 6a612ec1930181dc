//! Intrinsics that ask about the processor and the frame, and the names of registers.

use super::Body;
use super::values::Value;
use crate::metadata::{self, Item};
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Emit, Error, Param, PhysReg, Reg, Result, Signature, SymbolTable, Type, operands};

impl Body<'_, '_> {
    /// Reads the arguments of `llvm.read_register`.
    pub(super) fn read_named_register(&mut self, ty: Ty) -> Result<Value> {
        self.lexer.expect(b'(')?;
        self.lexer.expect_word("metadata")?;
        let [Item::Text(name)] = metadata::list(self.globals.metadata.follow(&mut self.lexer)?)?[..] else {
            return Err(Error::new("expected the name of a register"));
        };
        self.lexer.expect(b')')?;
        Ok(Value::new(ty, self.read_register(name, ty.reg()?)?))
    }

    /// What the register that an assembler calls `name` holds.
    pub(super) fn read_register(&mut self, name: &str, ty: Type) -> Result<Reg> {
        let isa = self.func.isa;
        let bare = name.trim_start_matches(['$', '%']);
        let find =
            |name: &str| isa.regs.iter().position(|reg| reg.name == name).map(|index| PhysReg(index as u16));
        let reg = match bare {
            "x29" => find("fp"),
            "x30" => find("lr"),
            _ if let Ok(number) = bare.parse::<usize>() => isa.classes[0].regs.get(number).copied(),
            // A constraint may name a register of x86 without its width.
            _ => find(&format!("r{bare}")).or(find(bare)),
        };
        let reg = reg.filter(|&reg| isa.bank_of(reg) == Some(Bank::Gpr));
        let reg =
            reg.ok_or_else(|| Error::unsupported(format!("reading the register '{name}' is not supported")))?;
        let bits = self.value(G_READ_REGISTER, Type::scalar(ty.bits()), operands![reg]);
        Ok(self.reinterpret(bits, ty))
    }

    pub(super) fn target_intrinsic(&mut self, index: u16, arguments: &[Reg]) -> Reg {
        let row = &self.func.isa.intrinsics[usize::from(index)];
        let mut inputs = self.func.intrinsic_inputs(index, arguments);
        let result = row.result(self.func, &inputs[1..]);
        for (input, letter) in inputs.iter_mut().zip(row.types.bytes()) {
            if letter == b'y' {
                input.map_reg(|byte| self.resize(G_ANYEXT, byte, Type::S32));
            }
        }
        self.value(G_INTRINSIC, result, &inputs)
    }

    /// Tells the profiler of this call, if the function asks for that.
    pub(super) fn count_call(&mut self) -> Result<()> {
        let hook = self.definition.attributes.text("instrument-function-entry-inlined");
        let Some(hook) = hook.filter(|_| !self.func.frame.is_naked) else { return Ok(()) };
        let (name, pointer) = (hook.trim_start_matches('\u{1}'), self.func.isa.pointer());
        let unsupported = || {
            Error::unsupported(format!(
                "'instrument-function-entry-inlined' is not supported with '{name}' here"
            ))
        };
        let caller = match (self.func.isa.architecture, name) {
            _ if self.func.isa.system != mirlin_mir::System::Linux => return Err(unsupported()),
            ("x86_64", "mcount") => None,
            ("aarch64", "mcount" | "_mcount") => Some(self.value(G_RETURN_ADDRESS, pointer, operands![0])),
            _ => return Err(unsupported()),
        };
        self.func.frame.keeps_frame_pointer = true;
        let hook = SymbolTable::helper(name).expect("both names are helpers");
        self.call_helper(hook, Signature::new(caller.map(|_| Param::int(pointer)), []), caller.as_slice());
        Ok(())
    }

    /// The address that lies `words` words above the frame pointer.
    pub(super) fn above_frame_pointer(&mut self, words: i64) -> Reg {
        let isa = self.func.isa;
        let frame = self.value(G_FRAME_ADDRESS, isa.pointer(), operands![0]);
        self.offset(frame, words * i64::from(isa.word().bytes()))
    }
}
