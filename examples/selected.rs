//! MIR that is already selected goes through only the back half: allocation, the frame, layout and encoding.

use mirlin::opcodes::COPY;
use mirlin::opcodes::aarch64::{ADDWrr, RET_ReallyLR};
use mirlin::*;

fn main() -> Result<()> {
    let target = Target::from_triple("aarch64-linux-gnu")?;
    let (w0, w1, gpr32) = (target.register("$w0")?, target.register("$w1")?, target.register_class("gpr32")?);

    let mut module = Module::new(target);
    let signature = Signature::new([Param::I32; 2], [Param::I32]);
    let mut b = FunctionBuilder::raw(&module.declare_function("add", signature, Linkage::External)?);
    let [x, y, sum] = [(); 3].map(|()| b.new_value_in(gpr32));
    b.instruction(COPY, &[x.into()], &[w0.into()]);
    b.instruction(COPY, &[y.into()], &[w1.into()]);
    b.instruction(ADDWrr, &[sum.into()], &[x.into(), y.into()]);
    b.instruction(COPY, &[w0.into()], &[sum.into()]);
    b.instruction(RET_ReallyLR, &[], &[Operand::ImplicitUse(w0)]);
    b.set_property(Property::Selected, true);
    module.define_function(b)?;

    let mut options = Options::default();
    options.start_after = Some("finalize-isel".into());
    print!("{}", String::from_utf8_lossy(&Compiler::new(options)?.compile(&module, Format::Assembly)?));
    Ok(())
}
