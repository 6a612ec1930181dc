//! Seeded C programs. A line makes at most one assignment, and a value is unlikely to come up twice.

use fastrand::Rng;
use std::fmt::Write;

const INTEGERS: [&str; 10] = [
    "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "int32_t", "uint32_t", "int64_t", "uint64_t",
    "_Bool",
];
const FUNCTIONS: usize = 3;

#[derive(Clone, Default)]
struct Scope {
    integers: Vec<String>,
    reals: Vec<String>,
    /// Those of the integers that `bump` takes.
    words: Vec<String>,
    structs: Vec<String>,
    arrays: Vec<String>,
    /// These are only read.
    counters: Vec<String>,
}

struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    /// The functions that may still be called. Each has one caller, which bounds the length of a run.
    callees: Vec<String>,
}

pub fn program(seed: u64) -> String {
    let text =
        "#include \"stop.h\"\nstruct s { int32_t a; int16_t b; uint8_t c; int64_t d; double e; };\n".into();
    let mut generator = Generator { rng: Rng::with_seed(seed), text, names: 0, callees: Vec::new() };
    (0..FUNCTIONS).for_each(|number| generator.function(number));
    generator.line("int main(void) {\nint32_t kept = seed * 3;\nstop();".into());
    for callee in generator.callees.clone() {
        generator.line(format!("out = {callee}(seed, seed * 7654321LL, seed / 8.0); // merged"));
    }
    generator.text + "out = kept;\nthe_end();\nreturn 0;\n}\n"
}

impl Generator {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn pick(&mut self, names: &[String]) -> String {
        self.rng.choice(names).unwrap().clone()
    }

    fn integer(&mut self, scope: &Scope) -> String {
        let readable = [&scope.integers[..], &scope.counters].concat();
        let (a, b, n) = (self.pick(&readable), self.pick(&readable), self.rng.i32(1000..1_000_000));
        match self.rng.u32(..14) {
            0 => format!("{n}"),
            1 => a,
            2 => format!("{a} + {n}"),
            3 => format!("{a} - {b}"),
            4 => format!("{a} * {n}"),
            5 => format!("({a} ^ {n}) + {b}"),
            6 => format!("{a} >> {}", n % 7 + 1),
            7 => format!("{a} < {b} ? {n} : {a}"),
            8 => format!("(int32_t){a} {} {}", ["/", "%"][n as usize % 2], n % 100 + 2),
            9 => format!("hide({a} + {n})"),
            10 => format!("{a} {} {b}", ["==", "<", "&", "|"][n as usize % 4]),
            11 => format!("-{n}LL * {n} + {a}"),
            _ => format!("seed * {n} + {a}"),
        }
    }

    fn real(&mut self, scope: &Scope) -> String {
        let (x, n) = (self.pick(&scope.reals), self.rng.i32(1..10_000));
        match self.rng.u32(..4) {
            0 => format!("{n}.25"),
            1 => x,
            2 => format!("{x} * 0.75 + {n}"),
            _ => format!("{x} - (int32_t)({})", self.integer(scope)),
        }
    }

    fn declare(&mut self, scope: &mut Scope) {
        let (name, [a, b, c], x) = (self.name("v"), [(); 3].map(|()| self.integer(scope)), self.real(scope));
        match self.rng.u32(..10) {
            0 => {
                self.line(format!("struct s {name} = {{{a}, {b}, 7, {c}, {x}}};"));
                scope.integers.extend(["a", "b", "c", "d"].map(|field| format!("{name}.{field}")));
                scope.words.push(format!("{name}.a"));
                scope.reals.push(format!("{name}.e"));
                scope.structs.push(name);
            }
            1 => {
                self.line(format!("int32_t {name}[2] = {{{a}, {b}}};"));
                scope.integers.extend([0, 1].map(|index| format!("{name}[{index}]")));
                scope.words.push(format!("{name}[1]"));
                scope.arrays.push(name);
            }
            kind @ (2 | 3) => {
                self.line(format!("{} {name} = {x};", if kind == 2 { "float" } else { "double" }));
                scope.reals.push(name);
            }
            _ => {
                let ty = self.rng.choice(INTEGERS).unwrap();
                self.line(format!("{ty} {name} = {a};"));
                scope.words.extend((ty == "int32_t").then(|| name.clone()));
                scope.integers.push(name);
            }
        }
    }

    fn simple_statement(&mut self, scope: &Scope) -> String {
        let (to, value) = (self.pick(&scope.integers), self.integer(scope));
        match self.rng.u32(..20) {
            0..4 => "stop(); // merged".into(),
            4..6 => format!("out = {value};"),
            6 => format!("real_out = {};", self.real(scope)),
            7..9 => format!("{} = {};", self.pick(&scope.reals), self.real(scope)),
            9..11 => format!("bump(&{});", self.pick(&scope.words)),
            11 if scope.structs.len() > 1 => {
                format!("{} = {};", self.pick(&scope.structs), self.pick(&scope.structs))
            }
            12 if !scope.structs.is_empty() => {
                format!("__builtin_memset(&{}, 0, 8);", self.pick(&scope.structs))
            }
            13 if !scope.arrays.is_empty() => format!("{}[{to} & 1] = {value};", self.pick(&scope.arrays)),
            14 => format!(
                "*({to} & 4 ? &{} : &{}) = {value};",
                self.pick(&scope.words),
                self.pick(&scope.words)
            ),
            _ => format!("{to} = {value};"),
        }
    }

    fn block(&mut self, scope: &mut Scope, length: usize, depth: usize) {
        for _ in 0..length {
            match self.rng.u32(..20) {
                0 | 1 => self.declare(scope),
                2 | 3 if depth < 2 => {
                    // The arms may begin or end alike.
                    let [head, tail] = [(); 2].map(|()| self.simple_statement(scope));
                    let [head, tail] =
                        [head, tail].map(|line| if self.rng.bool() { line } else { String::new() });
                    let condition = self.integer(scope);
                    for opening in [format!("if (({condition}) & 2) {{"), "} else {".into()] {
                        self.line(format!("{opening}\n{head}"));
                        self.block(&mut scope.clone(), 2, depth + 1);
                        self.line(tail.clone());
                    }
                    self.line("}".into());
                }
                4 if depth < 2 => {
                    let (i, mut inner) = (self.name("i"), scope.clone());
                    let turns = self.rng.choice(["2", "(seed & 3)"]).unwrap();
                    self.line(format!("int32_t {i} = 0;\nwhile ({i} < {turns}) {{"));
                    inner.counters.push(i.clone());
                    self.block(&mut inner, 4, depth + 1);
                    self.line(format!("{i}++;\n}}"));
                }
                5 | 6 if let Some(callee) = self.callees.pop() => {
                    let (to, [a, b]) = (self.pick(&scope.integers), [(); 2].map(|()| self.integer(scope)));
                    let x = self.real(scope);
                    self.line(format!("{to} = {callee}({a}, {b}, {x}); // merged"));
                }
                _ => {
                    let line = self.simple_statement(scope);
                    self.line(line);
                }
            }
        }
    }

    fn function(&mut self, number: usize) {
        let kind =
            self.rng.choice(["OPAQUE", "OPAQUE", "INLINE", "static __attribute__((noinline))"]).unwrap();
        self.line(format!("{kind} int32_t f{number}(int32_t p, int64_t q, double r) {{"));
        let (integers, reals, words) = (vec!["p".into(), "q".into()], vec!["r".into()], vec!["p".into()]);
        let mut scope = Scope { integers, reals, words, ..Scope::default() };
        (0..self.rng.usize(2..8)).for_each(|_| self.declare(&mut scope));
        self.line("stop(); // merged".into());
        self.block(&mut scope, 12, 0);
        self.line("stop(); // merged".into());
        for integer in &scope.integers {
            if self.rng.bool() {
                self.line(format!("out = {integer};"));
            }
        }
        let (x, result) = (self.pick(&scope.reals), self.integer(&scope));
        self.line(format!("real_out = {x};\nreturn {result};\n}}"));
        self.callees.push(format!("f{number}"));
    }
}
