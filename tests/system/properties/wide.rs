//! Integers so wide that multiplication, division and shifts are loops over memory.

use super::functions::Suite;
use mirlin::*;
use support::*;

/// Pairs of words at the edges of long division, where the first guess at a digit is too large.
fn edges() -> Vec<u128> {
    let words =
        [0, 1, 1 << 31, 1 << 32, (1 << 63) - 1, 1 << 63, 0x8000_0000_8000_0000, u64::MAX - 1, u64::MAX];
    words.iter().flat_map(|&high| words.map(|low| u128::from(high) << 64 | u128::from(low))).collect()
}

/// Makes `%x` and `%y`, which fill the type or any part of it, and `%n`, which is less than its width.
fn operands(bits: u32) -> String {
    let mut lines = format!(
        "%width:_(s32) = G_CONSTANT i32 {bits}; %c32:_(s32) = G_TRUNC %pc; %n32:_(s32) = G_UREM %c32, %width; \
         %n:_(T) = G_ZEXT %n32"
    );
    for (name, pieces) in [("x", ["%pa", "%pa", "%pb"]), ("all", ["%pb", "%pc", "%pa"])] {
        let count = bits.div_ceil(128) as usize;
        let pieces: Vec<_> = pieces.into_iter().cycle().take(count).collect();
        let resize = if bits.is_multiple_of(128) { "COPY" } else { "G_TRUNC" };
        lines += &format!(
            "; %merged{name}:_(s{}) = G_MERGE_VALUES {}; %{name}:_(T) = {resize} %merged{name}",
            128 * count,
            pieces.join(", ")
        );
    }
    lines + "; %y:_(T) = G_LSHR %all, %n32"
}

/// Makes `%r`, of 128 bits, from all those of `%v0`, by halving it again and again.
fn digest(mut bits: u32) -> String {
    let mut lines = "%one:_(s32) = G_CONSTANT i32 1".to_owned();
    let mut step = 0;
    while bits > 128 {
        let half = bits.div_ceil(2).max(128);
        lines += &format!(
            "; %by{step}:_(s32) = G_CONSTANT i32 {half}; %top{step}:_(s{bits}) = G_LSHR %v{step}, %by{step}; \
             %high{step}:_(s{half}) = G_TRUNC %top{step}; %low{step}:_(s{half}) = G_TRUNC %v{step}; \
             %turned{step}:_(s{half}) = G_ROTL %high{step}, %one; %v{}:_(s{half}) = G_SUB %low{step}, %turned{step}",
            step + 1
        );
        bits = half;
        step += 1;
    }
    format!("{lines}; %r = COPY %v{step}")
}

/// Each of `bodies` computes `%v0`.
fn suite(bits: u32, bodies: impl IntoIterator<Item = String>) -> Suite {
    let mut suite = Suite::new("s128", edges());
    for body in bodies {
        let body = format!("{}; {body}; {}", operands(bits), digest(bits));
        suite.add("s128", &body.replace("(T)", &format!("(s{bits})")));
    }
    suite
}

fn binary(opcodes: &str, second: &str) -> Vec<String> {
    opcodes.split(' ').map(|opcode| format!("%v0:_(T) = {opcode} %x, {second}")).collect()
}

fn overflowing(opcode: &str) -> String {
    format!(
        "%short:_(T) = G_LSHR %x, %n32; %product:_(T), %o:_(s1) = {opcode} %short, %y; %flag:_(T) = G_ZEXT %o; \
         %v0:_(T) = G_XOR %product, %flag"
    )
}

#[test]
fn operations_in_memory() {
    let mut bodies = binary("G_MUL G_UMULH G_SMULH G_UDIV G_UREM G_SDIV G_SREM", "%y");
    bodies.extend(binary("G_SHL G_LSHR G_ASHR G_ROTL G_SSHLSAT", "%n"));
    bodies.extend(["G_UMULO", "G_SMULO"].map(overflowing));
    bodies.push("%k:_(T) = G_ZEXT %c32; %v0:_(T) = G_MUL %x, %k".into());
    bodies.push("%f:_(s64) = G_SITOFP %y; %v0:_(T) = G_FPTOSI_SAT %f".into());
    suite(601, bodies).check(|_| true);
}

#[test]
fn the_widest_integers() {
    let mut bodies = binary("G_UREM", "%y");
    bodies.push(overflowing("G_UMULO"));
    suite(16_384, bodies).check(|_| false);
}

#[test]
fn code_grows_with_the_width_and_no_faster() {
    let code = |machine: &Machine, bits: u32| {
        let text = "define void @f(ptr %p, ptr %q) {\n%a = load iN, ptr %p\n%b = load iN, ptr %q\n\
                    %m = mul iN %a, %b\n%d = udiv iN %m, %a\n%s = lshr iN %d, %b\nstore iN %s, ptr %p\nret void\n}";
        let text = text.replace("iN", &format!("i{bits}"));
        let module = Module::parse(&Text::llvm_ir("wide.ll", &text).for_target(machine.target())).unwrap();
        let object = Compiler::new(Options::default()).unwrap().compile(&module, Format::Object).unwrap();
        section(&object, ".text").len()
    };
    for machine in MACHINES.iter() {
        assert!(code(machine, 16_000) < 15 * code(machine, 1_600), "{}", machine.triple);
    }
}
