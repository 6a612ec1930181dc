//! Generic MIR, built with no IR beside it, becomes assembly for every target and callable code for this one.

use mirlin::*;

/// The absolute difference of two unsigned integers.
fn distance(target: Target) -> Result<Module> {
    let mut module = Module::new(target);
    let signature = Signature::new([Param::I32; 2], [Param::I32]);
    let mut b = FunctionBuilder::new(&module.declare_function("distance", signature, Linkage::External)?);
    let (x, y) = (b.param(0), b.param(1));
    let (up, down, is_less) = (b.sub(y, x), b.sub(x, y), b.icmp(IntPredicate::Ult, x, y));
    let result = b.select(is_less, up, down);
    b.ret(&[result]);
    module.define_function(b)?;
    Ok(module)
}

#[allow(unsafe_code)]
fn main() -> Result<()> {
    let mut compiler = Compiler::new(Options::default())?;
    for triple in ["x86_64-linux-gnu", "aarch64-linux-gnu", "mipsel-linux-gnu", "mips-linux-gnu"] {
        let assembly = compiler.compile(&distance(Target::from_triple(triple)?)?, Format::Assembly)?;
        println!("# {triple}\n{}", String::from_utf8_lossy(&assembly));
    }

    let mut jit = Jit::new(Options::default())?;
    jit.load(&distance(Target::host()?)?)?;
    // SAFETY: this is the signature that the function was declared with.
    let distance: extern "C" fn(u32, u32) -> u32 = unsafe { std::mem::transmute(jit.address("distance")?) };
    println!("distance(3, 10) = {}", distance(3, 10));
    Ok(())
}
