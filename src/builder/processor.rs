//! What only the processor, or the thread, knows or does.

use super::{FunctionBuilder, Register, Value};
use crate::{Dialect, Type};
use mirlin_mir::assembly::{Constraint, Direction, InlineAssembly};
use mirlin_mir::op::*;

impl FunctionBuilder {
    operations! {
        pointer() -> Value;
        /// The pointer from which the system finds this thread's data.
        thread_pointer G_THREAD_POINTER;
        /// The C library's secret word, which the stack protector puts in a frame.
        stack_guard G_STACK_GUARD;
    }

    /// Stops in a debugger, which can go on from here. With none, the process gets `SIGTRAP`.
    #[doc(alias = "G_DEBUGTRAP")]
    pub fn breakpoint(&mut self) {
        self.func.insert(self.at, G_DEBUGTRAP, &[]);
    }

    /// Tells the processor that this is a loop that waits for another thread.
    #[doc(alias = "G_SPIN_HINT")]
    pub fn spin_hint(&mut self) {
        self.func.insert(self.at, G_SPIN_HINT, &[]);
    }

    /// The rounding mode in 32 bits, as C's `FLT_ROUNDS`: 0 toward zero, 1 to nearest, 2 upward and 3 downward.
    #[doc(alias = "G_GET_ROUNDING")]
    pub fn rounding_mode(&mut self) -> Value {
        self.value(G_GET_ROUNDING, Type::S32, &[])
    }

    /// Sets the rounding mode, as [`Self::rounding_mode`] numbers it. Passes still take arithmetic to round to nearest, so
    /// they may fold it, or move it past this.
    #[doc(alias = "G_SET_ROUNDING")]
    pub fn set_rounding_mode(&mut self, mode: Value) {
        self.consume(G_SET_ROUNDING, mode);
    }

    /// The processor's 64-bit count of cycles or ticks. Its rate and its start depend on the machine.
    #[doc(alias = "G_READCYCLECOUNTER")]
    pub fn cycle_counter(&mut self) -> Value {
        self.value(G_READCYCLECOUNTER, Type::S64, &[])
    }

    /// The result of one of the target's intrinsics, by LLVM's name, such as `llvm.x86.sse2.pmadd.wd`. An input that is an
    /// immediate must be a constant, and a byte is given as 32 bits. The processor must have the instruction, whatever
    /// features were chosen. `docs/support.md` says which there are.
    #[doc(alias = "G_INTRINSIC")]
    pub fn intrinsic(&mut self, name: &str, inputs: &[Value]) -> Value {
        let isa = self.func.isa;
        let Some(index) = isa.find_intrinsic(name) else {
            return self.fail(format!("{} has no intrinsic '{name}'", isa.triple));
        };
        let arguments: Vec<_> = inputs.iter().map(|&input| self.reg(input)).collect();
        let inputs = self.func.intrinsic_inputs(index, &arguments);
        self.value(G_INTRINSIC, isa.intrinsics[usize::from(index)].result(&self.func, &inputs[1..]), &inputs)
    }

    /// Inline assembly, with a template and constraints as LLVM has them, such as `bswap $0` and `=r,0`. There is a result, of the
    /// type given, for each output that is not marked `*`. If there are labels, written `!i`, one more of 32 bits says which was
    /// jumped to, from 1, or is 0; branch on that. It always runs, and in order with every access of memory.
    /// `docs/assembly.md` says what the text may have.
    #[doc(alias("G_INLINEASM", "INLINEASM"))]
    pub fn assembly(
        &mut self,
        text: &str,
        constraints: &str,
        dialect: Dialect,
        inputs: &[Value],
        types: &[Type],
    ) -> Vec<Value> {
        let has_labels = Constraint::list(constraints).iter().any(|own| own.direction == Direction::Label);
        let inputs = inputs.iter().map(|&input| self.input(input)).collect();
        let parts = InlineAssembly {
            template: text.to_owned(),
            constraints: constraints.to_owned(),
            dialect,
            inputs,
        };
        let inputs = self.func.assembly_inputs(&parts);
        self.results(G_INLINEASM, types.iter().copied().chain(has_labels.then_some(Type::S32)), &inputs).1
    }

    /// The word in a register that is never allocated, such as the stack pointer. Any other is refused.
    #[doc(alias = "G_READ_REGISTER")]
    pub fn read_register(&mut self, register: Register) -> Value {
        let register = self.physical(register);
        self.value(G_READ_REGISTER, self.func.isa.word(), &[register.into()])
    }
}
