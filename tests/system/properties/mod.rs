//! Seeded properties: native code in both tiers agrees with the interpreter, wherever that defines a result.
//! This file has single operations on scalars.

mod combines;
mod crowded;
mod functions;
mod grid;
mod vectors;
mod wide;

use functions::Suite;
use mirlin::*;
use mirlin_mir::FloatFormat;

const BINARY: &str = "G_ADD G_SUB G_MUL G_SDIV G_UDIV G_SREM G_UREM G_AND G_OR G_XOR G_SHL G_LSHR G_ASHR G_ROTL G_ROTR \
    G_UMULH G_SMULH G_SMIN G_SMAX G_UMIN G_UMAX G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT G_USHLSAT G_SSHLSAT";
const UNARY: &str = "G_ABS G_BITREVERSE G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP G_FREEZE";
const OVERFLOWING: &str = "G_UADDO G_SADDO G_USUBO G_SSUBO G_UMULO G_SMULO";
const TRUNCATIONS: [&str; 4] = ["G_TRUNC", "G_TRUNC_SSAT_S", "G_TRUNC_SSAT_U", "G_TRUNC_USAT_U"];
const INT_PREDICATES: &str = "eq ne ugt uge ult ule sgt sge slt sle";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
const FLOAT_BINARY: &str =
    "G_FADD G_FSUB G_FMUL G_FDIV G_FREM G_FMINNUM G_FMAXNUM G_FMINIMUM G_FMAXIMUM G_FCOPYSIGN";
const FLOAT_UNARY: &str = "G_FNEG G_FABS G_FSQRT G_FFLOOR G_FCEIL G_FRINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN";

fn boundaries(bits: u32) -> Vec<u128> {
    let (top, width) = (1u128 << (bits.min(128) - 1), u128::from(bits));
    let near = |value: u128| [value.wrapping_sub(1), value, value.wrapping_add(1)];
    [0, 2, u128::MAX - 1, top, width, 1 << 32, 1 << 63, 1 << 64, top >> (bits.min(128) / 2)]
        .into_iter()
        .flat_map(near)
        .collect()
}

fn float_boundaries(format: FloatFormat) -> Vec<u128> {
    let exponents = [
        -16400, -1074, -1023, -1022, -150, -149, -127, -126, -25, -24, -15, -14, -1, 0, 1, 7, 8, 10, 11, 15,
        16, 23, 24, 31, 32, 52, 53, 63, 64, 100, 112, 127, 128, 1023, 1024, 16383, 16384,
    ];
    // Just below, at and just above the halfway points of each narrower format.
    let (full, halves) = (
        (1u128 << format.fraction_bits) - 1,
        [0, 1, 10, 23, 52, 63].into_iter().filter(|&kept| kept < format.fraction_bits),
    );
    let halves = halves
        .map(|kept| 1u128 << (format.fraction_bits - 1 - kept))
        .flat_map(|half| [half - 1, half, half + 1, 3 * half, !(half - 1)]);
    let fractions: Vec<_> = [0, 0, 0, 0, 0, 0, 1, full, full / 3].into_iter().chain(halves).collect();
    let fields = exponents.map(|exponent| (exponent + format.bias()).clamp(0, format.top_exponent()));
    let values = fields
        .into_iter()
        .flat_map(|field| fractions.iter().map(move |fraction| format.join(field, fraction & full)));
    let specials = [0, format.infinity(), format.quiet_nan()].repeat(40);
    values.chain(specials).flat_map(|value| [value, value | format.sign()]).collect()
}

impl Suite {
    fn add_integer_operations(&mut self, truth: &str) {
        BINARY.split_whitespace().for_each(|op| self.add("T", &format!("%r = {op} %a, %b")));
        UNARY.split_whitespace().for_each(|op| self.add("T", &format!("%r = {op} %a")));
        ["G_FSHL", "G_FSHR"].iter().for_each(|op| self.add("T", &format!("%r = {op} %a, %b, %c")));
        for op in OVERFLOWING.split_whitespace() {
            self.add("T", &format!("%r:_(T), %o:_({truth}) = {op} %a, %b"));
            self.add(truth, &format!("%v:_(T), %r = {op} %a, %b"));
        }
        for predicate in INT_PREDICATES.split_whitespace() {
            self.add(truth, &format!("%r = G_ICMP intpred({predicate}), %a, %b"));
            self.add(
                "T",
                &format!("%t:_({truth}) = G_ICMP intpred({predicate}), %a, %b; %r = G_SELECT %t, %b, %c"),
            );
        }
        let place = "%p:_(p0) = G_FRAME_INDEX %stack.0";
        self.add("T", &format!("{place}; G_STORE %a, %p :: (store (T)); %r = G_LOAD %p :: (load (T))"));
    }

    fn add_scalar_operations(&mut self) {
        let bits = self.bits;
        self.add_integer_operations("s1");
        ["G_SCMP", "G_UCMP"].iter().for_each(|op| self.add("s8", &format!("%r = {op} %a, %b")));
        if bits.is_multiple_of(8) {
            self.add("T", "%r = G_BSWAP %a");
        }
        if bits > 1 {
            let kept = self.random.u32(1..bits);
            self.add("T", &format!("%r = G_SEXT_INREG %a, {kept}"));
            TRUNCATIONS.iter().for_each(|op| self.add(&format!("s{kept}"), &format!("%r = {op} %a")));
        }
        for op in ["G_ZEXT", "G_SEXT"] {
            let wider = bits + self.random.u32(1..70);
            self.add(&format!("s{wider}"), &format!("%r = {op} %a"));
        }
        for (op, float) in ["G_SITOFP", "G_UITOFP"].into_iter().flat_map(|op| [(op, "s32"), (op, "s64")]) {
            self.add(float, &format!("%r = {op} %a"));
        }

        // Constant operands have patterns of their own, and so do chains that know their upper bits.
        let (operations, predicates): (Vec<_>, Vec<_>) =
            (BINARY.split_whitespace().collect(), INT_PREDICATES.split_whitespace().collect());
        let constant = |suite: &mut Suite| {
            let value = if suite.random.bool() { suite.pick() } else { suite.random.u128(1..130) };
            format!("%k:_(T) = G_CONSTANT i{bits} {}", value & u128::MAX >> 128u32.saturating_sub(bits))
        };
        for op in operations.iter().chain(&["G_SDIV", "G_UDIV", "G_SREM", "G_UREM"].repeat(3)) {
            let (first, second) = (constant(self), constant(self));
            self.add("T", &format!("{first}; %r = {op} %a, %k"));
            let (next, predicate) = (
                operations[self.random.usize(..operations.len())],
                predicates[self.random.usize(..predicates.len())],
            );
            let chain = format!(
                "%x:_(T) = {op} %k, %a; %y:_(T) = {next} %x, %b; %t:_(s1) = G_ICMP intpred({predicate}), %y, %k"
            );
            self.add("T", &format!("{second}; {chain}; %r = G_SELECT %t, %x, %y"));
        }
        // A load folds into what uses it.
        let load = "%p:_(p0) = G_FRAME_INDEX %stack.0; G_STORE %a, %p :: (store (T)); %m:_(T) = G_LOAD %p :: (load (T))";
        for predicate in predicates {
            let (k, op) = (constant(self), operations[self.random.usize(..10)]);
            self.add("s1", &format!("{k}; {load}; %r = G_ICMP intpred({predicate}), %m, %k"));
            self.add("s1", &format!("{k}; {load}; %x:_(T) = G_AND %m, %k; %z:_(T) = G_CONSTANT i{bits} 0; %r = G_ICMP intpred({predicate}), %x, %z"));
            self.add("T", &format!("{load}; %x:_(T) = {op} %m, %b; G_STORE %x, %p :: (store (T)); %r = G_LOAD %p :: (load (T))"));
        }
    }
}

fn integers(widths: impl IntoIterator<Item = u32>) {
    for bits in widths {
        let mut suite = Suite::new(&format!("s{bits}"), boundaries(bits));
        suite.add_scalar_operations();
        // Other widths differ from these only in the legalizer, which all targets share.
        let is_sampled = [1, 5, 8, 16, 24, 32, 40, 64, 65, 128, 192].contains(&bits);
        for (op, float) in ["G_SITOFP", "G_UITOFP"]
            .into_iter()
            .flat_map(|op| ["s16", "s80", "s128"].map(|float| (op, float)))
            .filter(|_| is_sampled)
        {
            suite.add(float, &format!("%r = {op} %a"));
        }
        suite.check(|_| is_sampled);
    }
}

#[test]
fn integers_of_1_to_64_bits() {
    integers(1..=64);
}

#[test]
fn integers_of_65_to_128_bits() {
    integers(65..=128);
}

#[test]
fn wider_integers() {
    integers([129, 192, 200, 256, 321]);
}

#[test]
fn floats() {
    for format in FloatFormat::ALL {
        let ty = format.ty.to_string();
        let mut suite = Suite::new(&ty, float_boundaries(format));
        if format.ty == Type::S128 {
            let mut basic = Suite::new(&ty, float_boundaries(format));
            basic.inputs = 3000;
            FLOAT_BINARY.split(' ').take(4).for_each(|op| basic.add_float(&ty, &format!("%r = {op} %a, %b")));
            basic.check(support::Machine::is_mips);
        }
        FLOAT_BINARY.split_whitespace().for_each(|op| suite.add_float(&ty, &format!("%r = {op} %a, %b")));
        FLOAT_UNARY.split_whitespace().for_each(|op| suite.add_float(&ty, &format!("%r = {op} %a")));
        suite.add_float(&ty, "%r = G_FMA %a, %b, %c");
        // Only x86-64 has x87, and the C library of MIPS has no functions for fp128.
        suite.check(|machine| format != FloatFormat::X87 && !(machine.is_mips() && format.ty == Type::S128));

        let mut suite = Suite::new(&ty, float_boundaries(format));
        for other in FloatFormat::ALL.map(|other| other.ty).into_iter().filter(|&other| other != format.ty) {
            let convert = if other.bits() > format.ty.bits() { "G_FPEXT" } else { "G_FPTRUNC" };
            (0..8).for_each(|_| suite.add_float(&other.to_string(), &format!("%r = {convert} %a")));
        }
        for predicate in FLOAT_PREDICATES.split_whitespace() {
            suite.add("s1", &format!("%r = G_FCMP floatpred({predicate}), %a, %b"));
            suite.add("s1", &format!("%r = G_FCMP floatpred({predicate}), %a, %a"));
            suite.add(
                "T",
                &format!("%t:_(s1) = G_FCMP floatpred({predicate}), %a, %b; %r = G_SELECT %t, %b, %c"),
            );
        }
        (0..10).for_each(|class| suite.add("s1", &format!("%r = G_IS_FPCLASS %a, {}", 1 << class)));
        for op in ["G_FPTOSI", "G_FPTOUI", "G_FPTOSI_SAT", "G_FPTOUI_SAT"] {
            [1, 8, 31, 32, 33, 64, 65, 128, 200]
                .iter()
                .for_each(|width| suite.add(&format!("s{width}"), &format!("%r = {op} %a")));
        }
        suite.check(|_| true);
    }
}
