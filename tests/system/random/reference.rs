//! The result that a random function should have.
//!
//! The interpreter cannot throw. So here `raise_if` sets a flag and returns, and each `UNWIND` is a branch on that flag.
//! A function that lets an exception pass has no effect after the call that throws it, so that is enough.

use super::generator::{Function, text};
use mirlin_mir::interp::{Interpreter, Sandbox, Value};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, Emit, MemAccess, Module, Symbol, Type, operands};
use support::Machine;

/// What native code calls. A forced unwind enters the first cleanup that it meets, and the generated ones never resume.
pub const THROWING: &str = "---
name: go_on
signature: '() -> (i32)'
body: |
  bb.0:
    %no_reason:_(s32) = G_CONSTANT i32 0
    G_RETURN %no_reason
...
---
name: raise_if
signature: '(i32) -> ()'
stack: [{ id: 0, size: 64, alignment: 16 }]
body: |
  bb.0:
    %throws:_(s32) = G_PARAMS
    G_SWITCH %throws, %bb.1, i32 0, %bb.2
  bb.1:
    %exception:_(p0) = G_FRAME_INDEX %stack.0
    %stop:_(p0) = G_GLOBAL_VALUE @go_on
    G_CALL @_Unwind_ForcedUnwind, (ptr, ptr, ptr) -> (), %exception, %stop, %exception
    G_TRAP
    UNREACHABLE
  bb.2:
    G_RETURN
...
";

const FLAG: &str = "data: [{ name: thrown, writable: true, contents: 'i32 0' }]\n";
const FLAGGING: &str = "---
name: raise_if
signature: '(i32) -> ()'
body: |
  bb.0:
    %throws:_(s32) = G_PARAMS
    %flag:_(p0) = G_GLOBAL_VALUE @thrown
    G_STORE %throws, %flag :: (store (s32))
    G_RETURN
...
";

pub fn parse(functions: &[Function], machine: &Machine) -> Module {
    let text = [FLAG, &text(functions, machine), FLAGGING].concat();
    let isa = mirlin_target::Target::find(crate::BACKENDS, machine.triple).unwrap().isa;
    mir::text::parse_module(mir::Source::new("random", &text), isa, &|_, _| unreachable!()).unwrap()
}

/// Readies a module for [`Reference::new`].
pub fn branch_on_exceptions(module: &mut Module) {
    let thrown = module.symbols.find("thrown").unwrap();
    for func in &mut module.functions {
        for inst in func.all_insts().collect::<Vec<_>>() {
            match func.opcode(inst) {
                UNWIND => {
                    let pad = func.handler(inst).pad;
                    let pointer = func.isa.pointer();
                    let mut cursor = func.cursor(func.before(inst));
                    let flag = cursor.value(G_GLOBAL_VALUE, pointer, operands![thrown]);
                    let value = cursor.load_part(Type::S32, flag, 0, MemAccess::load(Type::S32, 1));
                    let zero = cursor.constant(Type::S32, 0);
                    cursor.store_part(zero, flag, 0, MemAccess::store(Type::S32, 1));
                    let has_thrown = cursor.resize(G_TRUNC, value, Type::S1);
                    func.replace(inst, G_BRCOND, operands![has_thrown, pad]);
                }
                G_LANDINGPAD => func.erase(inst),
                _ => {}
            }
        }
    }
}

pub struct Reference<'a> {
    module: &'a Module,
    interpreter: Interpreter<'a>,
}

impl<'a> Reference<'a> {
    pub fn new(module: &'a Module) -> Reference<'a> {
        Reference { module, interpreter: Interpreter::new(module, Box::new(Sandbox::default())).unwrap() }
    }

    pub fn call(&mut self, function: Symbol, inputs: [u128; 3]) -> Result<u128, String> {
        let ty = Type::scalar(128);
        let args = inputs.map(|bits| Value::from_bits(bits, ty, self.module.isa));
        self.interpreter.fuel = 10_000_000;
        let results = self.interpreter.call(function, args.into()).map_err(|error| error.to_string())?;
        results[0].to_bits(ty, self.module.isa).ok_or_else(|| "the result is poison".to_owned())
    }
}
