//! Vectors: those that fill a register, shorter and longer ones, and those that are done a lane at a time.

use super::functions::Suite;
use super::{FLOAT_PREDICATES, INT_PREDICATES, TRUNCATIONS, boundaries, float_boundaries};
use mirlin::*;
use mirlin_mir::FloatFormat;
use support::*;

struct Vectors {
    suite: Suite,
    lanes: u32,
    bits: u32,
}

impl Vectors {
    /// Each lane of an input is one of `values`.
    fn new(lanes: u32, bits: u32, values: &[u128]) -> Vectors {
        let mut random = fastrand::Rng::with_seed(bits.into());
        let mut lane = || random.choice(values).unwrap() & u128::MAX >> (128 - bits);
        let vectors = (0..300).map(|_| (0..lanes).fold(0u128, |vector, _| vector << bits | lane())).collect();
        let mut suite = Suite::new(&format!("<{lanes} x s{bits}>"), vectors);
        suite.inputs = 20;
        Vectors { suite, lanes, bits }
    }

    fn of(&self, bits: u32) -> String {
        format!("<{} x s{bits}>", self.lanes)
    }

    /// Lines that make `%k` of the scalar `%s`.
    fn splat(&self, scalar: &str) -> String {
        format!(
            "%s:_(s{}) = {scalar}; %k:_(T) = G_BUILD_VECTOR {}",
            self.bits,
            vec!["%s"; self.lanes as usize].join(", ")
        )
    }

    fn add_integers(&mut self) {
        let (bits, lane, truth) = (self.bits, format!("s{}", self.bits), self.of(1));
        self.suite.add_integer_operations(&truth);
        for op in ["ADD", "MUL", "AND", "OR", "XOR", "SMIN", "SMAX", "UMIN", "UMAX"] {
            self.suite.add(&lane, &format!("%r = G_VECREDUCE_{op} %a"));
        }
        for op in ["G_SHL", "G_LSHR", "G_ASHR", "G_ROTL", "G_FSHR %b,"] {
            let (by, most) = (self.suite.random.u32(..bits), (1 << bits.ilog2()) - 1);
            let mask = format!("%m:_({lane}) = G_CONSTANT i{bits} {most}; %x:_({lane}) = G_TRUNC %pc");
            let [constant, uniform, masks] = [&format!("G_CONSTANT i{bits} {by}"), "G_AND %x, %m", "COPY %m"]
                .map(|scalar| self.splat(scalar));
            self.suite.add("T", &format!("{constant}; %r = {op} %a, %k"));
            self.suite.add("T", &format!("{mask}; {uniform}; %r = {op} %a, %k"));
            self.suite.add("T", &format!("{mask}; {masks}; %n:_(T) = G_AND %c, %k; %r = {op} %a, %n"));
        }
        for other in [1, 8, 16, 32, 64, bits + 3].into_iter().filter(|&other| other != bits) {
            let ops = if other < bits { &TRUNCATIONS[..] } else { &["G_SEXT", "G_ZEXT"] };
            ops.iter().for_each(|op| self.suite.add(&self.of(other), &format!("%r = {op} %a")));
        }
        INT_PREDICATES
            .split(' ')
            .for_each(|name| self.suite.add("T", &format!("%r = G_ICMP intpred({name}), %a, %b")));
        self.suite.add("T", "%t:_(s1) = G_TRUNC %pc; %r = G_SELECT %t, %a, %b");
        self.suite.add("s37", "%r = G_LANE_MASK %a");
        let (long, wide) = (format!("<{} x s{bits}>", 2 * self.lanes), self.of(2 * bits));
        let [all, thirds] = [(1, 2), (3, 1)].map(|(step, times)| {
            (0..times * self.lanes)
                .map(|at| (step * at % (4 * self.lanes)).to_string())
                .collect::<Vec<_>>()
                .join(", ")
        });
        let doubled = format!(
            "%x:_({long}) = G_SHUFFLE_VECTOR %a, %b, shufflemask({all}); %y:_({long}) = G_MUL %x, %x"
        );
        self.suite.add("T", &format!("{doubled}; %r = G_SHUFFLE_VECTOR %x, %y, shufflemask({thirds})"));
        self.suite.add("T", &format!("{doubled}; %w:_({wide}) = G_BITCAST %y; %r = G_TRUNC %w"));
        if self.lanes.is_multiple_of(2) {
            self.suite.add(&format!("<{} x s{}>", self.lanes / 2, 2 * bits), "%r = G_DOT_PRODUCT %a, %b");
        }
        if bits == 8 {
            let near = self.splat("G_CONSTANT i8 35");
            self.suite.add("T", &format!("{near}; %i:_(T) = G_AND %b, %k; %r = G_SWIZZLE %a, %i"));
            self.suite.add("T", "%r = G_SWIZZLE %a, %b");
        }
        if bits == 64 {
            let halves = self.splat("G_CONSTANT i64 4294967295");
            let extended = format!("%n:_({}) = G_TRUNC %b; %y:_(T) = G_ZEXT %n", self.of(32));
            self.suite.add("T", &format!("{halves}; {extended}; %x:_(T) = G_AND %a, %k; %r = G_MUL %x, %y"));
        }
        let other = format!("<{bits} x s{}>", self.lanes);
        self.suite.add(&other, &format!("%x:_({other}) = G_BITCAST %a; %r = G_ADD %x, %x"));
    }

    /// Masks of two widths meet, change width, and go round a loop.
    fn add_masks(&mut self) {
        let (truth, wide) = (self.of(1), self.of(2 * self.bits));
        let masks = format!(
            "%t:_({truth}) = G_ICMP intpred(ult), %a, %b; %x:_({wide}) = G_SEXT %c; %y:_({wide}) = G_ZEXT %a; \
             %u:_({truth}) = G_ICMP intpred(slt), %x, %y; %m:_({truth}) = G_XOR %t, %u"
        );
        ["OR", "AND", "XOR", "ADD"]
            .iter()
            .for_each(|op| self.suite.add("s1", &format!("{masks}; %r = G_VECREDUCE_{op} %m")));
        [8, 64]
            .into_iter()
            .for_each(|bits| self.suite.add(&self.of(bits), &format!("{masks}; %r = G_ZEXT %m")));
        self.suite.add(&truth, &format!("{masks}; %i:_(s32) = G_CONSTANT i32 0; %v:_(s1) = G_TRUNC %pc; %r = G_INSERT_VECTOR_ELT %m, %v, %i"));
        let constant = self.splat(&format!("G_CONSTANT i{} 1", self.bits));
        self.suite.add("T", &format!(
            "{masks}; %yes:_(s1) = G_CONSTANT i1 1; %no:_(s1) = G_CONSTANT i1 0; bb.1:; %again:_(s1) = G_PHI %yes, %bb.0, %no, %bb.1; \
             %p:_({truth}) = G_PHI %m, %bb.0, %u, %bb.1; %v:_(T) = G_PHI %a, %bb.0, %r, %bb.1; {constant}; %w:_(T) = G_ADD %v, %k; \
             %r = G_SELECT %p, %w, %b; G_BRCOND %again, %bb.1; bb.2:"
        ));
    }

    fn add_lane_moves(&mut self) {
        let (count, lane) = (self.lanes, format!("s{}", self.bits));
        let fixed = [0, count / 2, count - 1].map(|index| format!("%i:_(s32) = G_CONSTANT i32 {index}"));
        let any = format!("%i:_(s{}) = G_TRUNC %pb", count.ilog2().max(1));
        for index in fixed.iter().chain([&any]) {
            self.suite
                .add(&lane, &format!("{index}; %v:_(T) = G_XOR %a, %b; %r = G_EXTRACT_VECTOR_ELT %v, %i"));
            self.suite.add(
                "T",
                &format!("{index}; %x:_({lane}) = G_TRUNC %pc; %r = G_INSERT_VECTOR_ELT %a, %x, %i"),
            );
        }
        let loaded = format!(
            "%p:_(p0) = G_FRAME_INDEX %stack.0; G_STORE %b, %p :: (store (T)); %x:_({lane}) = G_LOAD %p :: (load ({lane}))"
        );
        let lanes: Vec<_> = ["%y", "%x", "%x"].into_iter().cycle().take(count as usize).collect();
        self.suite.add(
            "T",
            &format!(
                "{loaded}; %y:_({lane}) = G_TRUNC %pc; %v:_(T) = G_BUILD_VECTOR {}; %r = G_ADD %v, %a",
                lanes.join(", ")
            ),
        );
        let patterns: [&dyn Fn(u32) -> u32; 13] = [
            &|at| at / 2 + at % 2 * count,
            &|at| (count + at) / 2 + at % 2 * count,
            &|at| at / 2,
            &|at| 2 * at,
            &|at| at + 1,
            &|at| at + count,
            &|at| !at % count,
            &|_| count - 1,
            // Both halves do the same, or change places.
            &|at| at ^ 1,
            &|at| at + at % 2 * count,
            &|at| at + at % 3 / 2 * count,
            &|at| at + count / 2,
            &|at| (at & (count / 2)) + (at & !(count / 2)) / 2 + at % 2 * count,
        ];
        let mut masks: Vec<Vec<u32>> =
            patterns.iter().map(|source| (0..count).map(source).collect()).collect();
        for (length, range) in [
            (count, count),
            (count, 2 * count),
            (count, 2 * count),
            (2 * count, 2 * count),
            (3, 2 * count),
            (2, count),
        ] {
            masks.push((0..length).map(|_| self.suite.random.u32(..range)).collect());
        }
        for mask in masks {
            let list: Vec<_> = mask.iter().map(|lane| (lane % (2 * count)).to_string()).collect();
            let (ty, list) = (format!("<{} x {lane}>", list.len()), list.join(", "));
            self.suite.add(&ty, &format!("%r = G_SHUFFLE_VECTOR %a, %b, shufflemask({list})"));
            // In a loop, equal constants share a register.
            let constant = self.splat(&format!("G_CONSTANT i{} 1", self.bits));
            self.suite.add(&ty, &format!(
                "%no:_(s1) = G_CONSTANT i1 0; bb.1:; {constant}; %r = G_SHUFFLE_VECTOR %a, %k, shufflemask({list}); G_BRCOND %no, %bb.1; bb.2:"
            ));
        }
    }
}

#[test]
fn of_integers() {
    let whole = [(16, 8), (8, 16), (4, 32), (2, 64)];
    for (lanes, bits) in whole.into_iter().chain([
        (2, 8),
        (4, 8),
        (4, 16),
        (2, 32),
        (8, 32),
        (32, 8),
        (16, 16),
        (4, 64),
        (8, 1),
        (3, 7),
        (1, 40),
        (3, 72),
    ]) {
        let mut vectors = Vectors::new(lanes, bits, &boundaries(bits));
        vectors.add_integers();
        vectors.add_masks();
        vectors.add_lane_moves();
        // MIPS does every type a lane at a time.
        vectors.suite.check(|machine| !machine.is_mips() || lanes <= 4 && bits != 16 && lanes * bits != 256);
    }
}

#[test]
fn of_floats() {
    for (lanes, bits) in [(4, 32), (2, 64), (2, 32), (8, 32), (4, 64)] {
        let mut vectors = Vectors::new(lanes, bits, &float_boundaries(FloatFormat::of(Type::scalar(bits))));
        let (ty, truth) = (vectors.of(bits), vectors.of(1));
        for op in [
            "G_FADD %a,",
            "G_FSUB %a,",
            "G_FMUL %a,",
            "G_FDIV %a,",
            "G_FSQRT",
            "G_FNEG",
            "G_FABS",
            "G_SITOFP",
            "G_UITOFP",
        ] {
            vectors.suite.add_float(&ty, &format!("%r = {op} %b"));
        }
        let (other, resize) = if bits == 32 { (64, "G_FPEXT") } else { (32, "G_FPTRUNC") };
        vectors.suite.add_float(&vectors.of(other), &format!("%r = {resize} %b"));
        vectors.suite.add_float(&ty, &format!("%n:_({}) = G_TRUNC %a; %r = G_FPEXT %n", vectors.of(16)));
        if bits == 64 {
            let floats = format!("%n:_({}) = G_TRUNC %a; %f:_(T) = G_SITOFP %n", vectors.of(32));
            vectors.suite.add(&vectors.of(32), &format!("{floats}; %r = G_FPTOSI %f"));
        }
        for name in FLOAT_PREDICATES.split(' ') {
            vectors.suite.add(
                "T",
                &format!("%t:_({truth}) = G_FCMP floatpred({name}), %a, %b; %r = G_SELECT %t, %b, %c"),
            );
        }
        for (to_float, back) in [("G_SITOFP", "G_FPTOSI"), ("G_UITOFP", "G_FPTOUI")] {
            let floats = format!("%x:_({}) = G_TRUNC %a; %f:_(T) = {to_float} %x", vectors.of(16));
            [16, bits]
                .into_iter()
                .for_each(|to| vectors.suite.add(&vectors.of(to), &format!("{floats}; %r = {back} %f")));
        }
        vectors.suite.check(|machine| !machine.is_mips() || lanes == 2);
    }
}

#[test]
fn common_operations_select_vector_instructions() {
    let rows = [
        ("add <16 x i8>", "paddb", "add v"),
        ("sub <2 x i64>", "psubq", "sub v"),
        ("mul <8 x i16>", "pmullw", "mul v"),
        ("mul <4 x i32>", "pmuludq", "mul v"),
        ("xor <4 x i32>", "xorps", "eor v"),
        ("fadd <4 x float>", "addps", "fadd v"),
        ("fdiv <2 x double>", "divpd", "fdiv v"),
        ("fmul <8 x float>", "mulps", "fmul v"),
        ("add <2 x i32>", "paddd", "add v"),
    ];
    for (operation, sse, neon) in rows {
        let ty = operation.split_once(' ').unwrap().1;
        let text = format!(
            "define void @f(ptr %p) {{\n%a = load {ty}, ptr %p\n%r = {operation} %a, %a\nstore {ty} %r, ptr %p\nret void\n}}"
        );
        for (machine, expected, level) in [OptLevel::O0, OptLevel::O2]
            .into_iter()
            .flat_map(|level| [(&X86_64, sse, level), (&AARCH64, neon, level)])
        {
            let text = Text::llvm_ir("f.ll", &text).for_target(machine.target());
            let assembly = String::from_utf8(
                Compiler::new(checked(level)).unwrap().compile_text(&text, Format::Assembly).unwrap(),
            )
            .unwrap();
            assert!(assembly.contains(expected) && assembly.lines().count() < 30, "{operation}:\n{assembly}");
        }
    }
}
