//! Small functions as MIR text, and comparing what they compute with the interpreter.
//!
//! Each reads its inputs from, and writes its result to, 128-bit integers. So the bits above an input's width are
//! garbage, as they may be in a register.

use mirlin::*;
use support::*;

const SEED: u64 = 0x6d69_726c;

/// Functions of three inputs of one type, as MIR text, with the inputs to try on each.
pub struct Suite {
    pub ty: String,
    pub bits: u32,
    text: String,
    /// The same functions, but that those whose values fit 64 bits take and give each integer as two halves. To a 64-bit
    /// target's convention that is no change, and the quick tier can compile them.
    in_halves: String,
    functions: Vec<(String, Vec<[u128; 3]>)>,
    pub random: fastrand::Rng,
    values: Vec<u128>,
    /// The number of inputs that each function is tried on.
    pub inputs: usize,
}

/// The number of bits in a type such as `s7` or `<4 x s16>`.
pub fn bits_of(ty: &str) -> u32 {
    ty.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse::<u32>().ok()).product()
}

impl Suite {
    pub fn new(ty: &str, values: Vec<u128>) -> Suite {
        let (bits, random) = (bits_of(ty), fastrand::Rng::with_seed(SEED + u64::from(bits_of(ty))));
        Suite {
            ty: ty.to_owned(),
            bits,
            text: String::new(),
            in_halves: String::new(),
            functions: Vec::new(),
            random,
            values,
            inputs: 60,
        }
    }

    /// A boundary value, or sometimes any, with garbage above the width.
    pub fn pick(&mut self) -> u128 {
        let value = match self.random.u8(..5) {
            // Not every pattern of 80 bits is a float.
            0 if self.bits != 80 => self.random.u128(..) >> self.random.u32(..128),
            _ => self.values[self.random.usize(..self.values.len())],
        };
        let above = u128::MAX.checked_shl(self.bits).unwrap_or(0);
        value & !above | self.random.u128(..) & above
    }

    /// Adds a function. `body` computes `%r`, of type `result`, from `%a`, `%b` and `%c`; `T` is their type.
    pub fn add(&mut self, result: &str, body: &str) {
        let fits = self.bits.max(bits_of(&result.replace('T', &self.ty))) <= 64
            && !["%pa", "%pb", "%pc"].iter().any(|whole| body.contains(whole));
        self.text += &self.document(result, body, 128);
        self.in_halves += &self.document(result, body, if fits { 64 } else { 128 });
        let inputs = (0..self.inputs).map(|_| [self.pick(), self.pick(), self.pick()]).collect();
        self.functions.push((body.to_owned(), inputs));
    }

    /// The parameters have `outer` bits.
    fn document(&self, result: &str, body: &str, outer: u32) -> String {
        let (signature, params, end) = match outer {
            128 => ("(i128, i128, i128) -> (i128)", "%pa:_(s128), %pb:_(s128), %pc:_(s128)", "G_RETURN %out"),
            _ => (
                "(i64, i64, i64, i64, i64, i64) -> (i64, i64)",
                "%pa:_(s64), %ha:_(s64), %pb:_(s64), %hb:_(s64), %pc:_(s64), %hc:_(s64)",
                "%upper:_(s64) = G_CONSTANT i64 0\nG_RETURN %out, %upper",
            ),
        };
        let resize = |to: &str, from: &str, extend: &str, [narrow, wide]: [u32; 2]| match narrow.cmp(&wide) {
            std::cmp::Ordering::Less => format!("{to}:_(s{wide}) = {extend} {from}\n"),
            std::cmp::Ordering::Equal => format!("{to}:_(s{wide}) = COPY {from}\n"),
            std::cmp::Ordering::Greater => format!("{to}:_(s{wide}) = G_TRUNC {from}\n"),
        };
        let (name, result) = (format!("f{}", self.functions.len()), result.replace('T', &self.ty));
        let mut lines = format!("{params} = G_PARAMS\n");
        for (input, other) in [("a", "b"), ("b", "c"), ("c", "a")] {
            let (to, from) = (format!("%i{input}"), format!("%p{input}"));
            lines += &match self.bits {
                256 if self.ty.starts_with('<') => {
                    format!("{to}:_(s256) = G_MERGE_VALUES {from}, %p{other}\n")
                }
                bits => resize(&to, &from, "G_SEXT", [outer, bits]),
            };
            lines += &format!("%{input}:_({}) = G_BITCAST %i{input}\n", self.ty);
        }
        lines += &body
            .replace("(T)", &format!("({})", self.ty))
            .replace("%r =", &format!("%r:_({result}) ="))
            .replace("; ", "\n");
        lines += &format!("\n%bits:_(s{}) = G_BITCAST %r\n", bits_of(&result));
        // A result wider than 128 bits is folded, so that its top matters too.
        let (width, mut sum) = (bits_of(&result), "%bits".to_owned());
        for low in (127..width).step_by(127).filter(|_| width > 128) {
            lines += &format!(
                "%by{low}:_(s32) = G_CONSTANT i32 {low}\n%top{low}:_(s{width}) = G_LSHR %bits, %by{low}\n%sum{low}:_(s{width}) = G_ADD {sum}, %top{low}\n"
            );
            sum = format!("%sum{low}");
        }
        lines += &resize("%out", &sum, "G_ZEXT", [width, outer]);
        let lines: String = lines.lines().chain(end.lines()).map(|line| format!("    {line}\n")).collect();
        format!(
            "---\nname: {name}\nsignature: '{signature}'\nstack: [{{ id: 0, size: 256, alignment: 16 }}]\nbody: |\n  bb.0:\n{lines}...\n"
        )
    }

    /// Adds a function whose float result may be a NaN, with all NaNs made alike.
    pub fn add_float(&mut self, result: &str, body: &str) {
        let body = body.replace("%r =", &format!("%x:_({result}) ="));
        let truth = result.split_once(" x ").map_or("s1".to_owned(), |(lanes, _)| format!("{lanes} x s1>"));
        self.add(result, &format!("{body}; %nan:_({truth}) = G_FCMP floatpred(uno), %x, %x; %one:_({result}) = G_SEXT %nan; %r = G_OR %x, %one"));
    }

    /// The cases that have a defined result: the function's number, the three inputs, and the result.
    pub fn expectations(&self, machine: &Machine) -> Vec<[u128; 5]> {
        let module = self.module(machine);
        let mut interpreter = Interpreter::new(&module).unwrap();
        let mut cases = Vec::new();
        for (index, (_, inputs)) in self.functions.iter().enumerate() {
            for &[a, b, c] in inputs {
                match interpreter.call(&format!("f{index}"), &[a, b, c]) {
                    Ok(results) => cases.extend(results[0].map(|result| [index as u128, a, b, c, result])),
                    Err(error) => assert!(error.message().starts_with("undefined behaviour"), "{error}"),
                }
            }
        }
        let tried: usize = self.functions.iter().map(|function| function.1.len()).sum();
        assert!(2 * cases.len() > tried, "most inputs must have a defined result");
        cases
    }

    pub fn module(&self, machine: &Machine) -> Module {
        self.parse(&self.text, machine)
    }

    fn parse(&self, text: &str, machine: &Machine) -> Module {
        suite::module(
            machine,
            &text.replace("WORD", &machine.target().word().bits().to_string()),
            self.functions.len(),
        )
    }

    /// Runs in the JIT, and as an object on each other machine that `includes` says.
    pub fn check(self, includes: impl Fn(&Machine) -> bool) {
        let mut cases = self.expectations(&X86_64);
        for machine in MACHINES.iter().filter(|machine| includes(machine) || machine.is_host()) {
            // The order of a vector's lanes among its bits follows the byte order, as that of bytes in memory does.
            if machine.is_big_endian() && (self.ty.starts_with('<') || self.text.contains("G_PTR_ADD")) {
                cases = self.expectations(machine);
            }
            OPT_LEVELS.into_iter().for_each(|level| self.compare(machine, level, &cases));
        }
    }

    pub fn compare(&self, machine: &Machine, level: OptLevel, cases: &[[u128; 5]]) {
        self.compare_module(&self.module(machine), machine, level, cases);
        if level == OptLevel::O0 && !machine.is_mips() && self.in_halves != self.text {
            self.compare_module(&self.parse(&self.in_halves, machine), machine, level, cases);
        }
    }

    fn compare_module(&self, module: &Module, machine: &Machine, level: OptLevel, cases: &[[u128; 5]]) {
        if !machine.is_host() {
            return self.judge(
                &suite::in_object(machine, module, &checked(level), cases),
                machine,
                level,
                cases,
            );
        }
        // With this machine's features, and with none.
        self.judge(&in_jit(module, level, cases), machine, level, cases);
        let text = module.to_string();
        let baseline = Module::parse(&Text::mir("baseline", &text).for_processor("generic", "")).unwrap();
        self.judge(&in_jit(&baseline, level, cases), machine, level, cases);
    }

    fn judge(&self, results: &[u128], machine: &Machine, level: OptLevel, cases: &[[u128; 5]]) {
        for (at, &[index, a, b, c, expected]) in cases.iter().enumerate() {
            let (triple, ty, body) = (machine.triple, &self.ty, &self.functions[index as usize].0);
            assert_eq!(
                results.get(at),
                Some(&expected),
                "{triple} {level:?}, T = {ty}: {body}\na = {a:#x}, b = {b:#x}, c = {c:#x}"
            );
        }
    }
}

#[allow(unsafe_code)]
fn in_jit(module: &Module, level: OptLevel, cases: &[[u128; 5]]) -> Vec<u128> {
    let mut jit = Jit::new(checked(level)).unwrap();
    jit.load(module).unwrap();
    let functions: *const extern "C" fn(u128, u128, u128) -> u128 = jit.address("functions").unwrap().cast();
    // SAFETY: the table has an entry for every case, and all its functions have this signature.
    cases.iter().map(|&[index, a, b, c, _]| unsafe { *functions.add(index as usize) }(a, b, c)).collect()
}
