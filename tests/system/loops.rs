//! Seeded loops over arrays that may overlap, with short and zero counts, early exits and failed checks. At `-O3` they must leave
//! the memory and give the results that `llc`'s unoptimised code does. `LOOP_SEEDS` is the number of programs for each target.

use fastrand::Rng;
use std::fmt::Write;
use support::*;

const LOOPS: usize = 100;
const INTEGERS: [&str; 8] =
    ["uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t", "int64_t"];

/// Each array is a little way into one of three pools. No index is below -4, or reaches 600.
const DRIVER: &str = r#"
static jmp_buf failure;
void fail(void) { longjmp(failure, 1); }
static union { uint64_t words[700]; float floats[700]; double doubles[700]; } pools[3];
static uint64_t state, digest;
static uint64_t next(void) { return (state = state * 6364136223846793005u + 1442695040888963407u) >> 20; }

static void run(int number, uint64_t (*loop)(void *, void *, void *, int, size_t, uint32_t), const int sizes[3], int floats) {
  static const int counts[] = {0, 1, 2, 3, 5, 8, 9, 16, 17, 18, 31, 32, 33, 34, 64, 65, 66, 67, 100, 129, 130, 131};
  digest = 0;
  for (int round = 0; round < sizeof counts / sizeof *counts; round++) {
    for (int pool = 0; pool < 3; pool++) {
      for (int i = 0; i < 700; i++) {
        if (floats == 4) pools[pool].floats[i] = next() % 64;
        else if (floats == 8) pools[pool].doubles[i] = next() % 64;
        else pools[pool].words[i] = next() << 24 ^ next();
      }
    }
    void *arrays[3];
    int is_apart = next() % 2, count = counts[round];
    for (int i = 0; i < 3; i++) arrays[i] = (char *)&pools[is_apart ? i : next() % 2] + (8 + next() % (next() % 2 ? 3 : 70)) * sizes[i];
    size_t length = next() % 3 ? 1000 : next() % 140;
    uint32_t key = next() % 2 ? next() : (next() % 2 ? 0 : 1u << 31) - next() % 100;
    if (setjmp(failure) == 0) {
      uint64_t result = loop(arrays[0], arrays[1], arrays[2], count, length, key);
      digest = digest * 31 + result;
    }
    for (int pool = 0; pool < 3; pool++)
      for (int i = 0; i < 700; i++) digest = (digest ^ digest >> 31) * 31 + pools[pool].words[i];
  }
  printf("%d %llx\n", number, (unsigned long long)digest);
}
"#;

struct Generator {
    rng: Rng,
    /// What expressions are computed in.
    word: &'static str,
    has_floats: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn element(&mut self) -> String {
        let index = match self.rng.u32(..24) {
            0..=2 => format!("i + {}", self.rng.u32(1..20)),
            3 => format!("(long)i - {}", self.rng.u32(1..4)),
            4 | 5 => "n - (long)i".to_owned(),
            6 => format!("{} * i + {}", self.rng.u32(2..5), self.rng.u32(..2)),
            7 => self.rng.u32(..40).to_string(),
            8 if !self.has_floats => "b[i] & 63".to_owned(),
            _ => "i".to_owned(),
        };
        format!("{}[{index}]", self.pick(&["a", "b", "c"]))
    }

    fn leaf(&mut self) -> String {
        let leaf = match self.rng.u32(..12) {
            0 => self.rng.u32(..300).to_string(),
            1 => "i".to_owned(),
            2 if !self.has_floats => self
                .pick(&["key", "(uint32_t)(key + i)", "(int32_t)(key + i)", "(int32_t)(key - i)"])
                .to_owned(),
            _ => self.element(),
        };
        format!("({}){leaf}", self.word)
    }

    fn condition(&mut self) -> String {
        let kind = if self.has_floats { self.word } else { self.pick(&INTEGERS) };
        let test = format!(
            "({kind}){} {} ({kind}){}",
            self.leaf(),
            self.pick(&["<", "<=", ">", ">=", "!="]),
            self.leaf()
        );
        match self.rng.u32(..9) {
            8 => {
                let (value, low) = (format!("({kind}){}", self.element()), self.rng.i32(-150..150));
                let high = low + self.rng.i32(-5..150);
                match self.rng.bool() {
                    true => format!("({value} >= {low} && {value} < {high})"),
                    false => format!("({value} < {low} || {value} > {high})"),
                }
            }
            0 => format!("({test} && {})", self.condition()),
            1 => format!("({test} || {})", self.condition()),
            _ => test,
        }
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.leaf();
        }
        let word = self.word;
        let a = self.value(depth - 1);
        match self.rng.u32(..10) {
            0 => format!("({} ? {a} : {})", self.condition(), self.rng.u32(..200)),
            // A product could grow to an infinity, whose difference has no one bit pattern.
            _ if self.has_floats => format!("({a} * 0.25f {} {} / 2)", self.pick(&["+", "-"]), self.leaf()),
            1 | 2 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.rng.u32(1..20)),
            3 => format!("({word})(({}){a} >> {})", self.pick(&INTEGERS), self.rng.u32(..8)),
            4 if self.rng.bool() => format!("({a} / {})", self.rng.u32(2..9)),
            _ => format!("({a} {} {})", self.pick(&["+", "-", "*", "&", "|", "^"]), self.value(depth - 1)),
        }
    }

    fn statement(&mut self) -> String {
        let depth = self.rng.u32(..3);
        let value = self.value(depth);
        match self.rng.u32(..16) {
            0 => {
                let place = self.element();
                format!("if ({}) {place} = {value}; else {place} = {};", self.condition(), self.rng.u32(..99))
            }
            1 if self.rng.bool() => format!("if ({}) {} = {value};", self.condition(), self.element()),
            2 => format!("if ((size_t){} >= length) fail();", self.pick(&["i", "(i + 2)", "(n - i)"])),
            3 => match self.rng.u32(..6) {
                0 => "if (i == length) break;".to_owned(),
                1 => "if (key & 1) return 5;".to_owned(),
                2 => {
                    "{ uint32_t sum; if (__builtin_add_overflow((uint32_t)i, key, &sum)) fail(); }".to_owned()
                }
                3 => "{ int32_t sum; if (__builtin_add_overflow((int32_t)(key + i), 9, &sum)) fail(); }"
                    .to_owned(),
                4 => "if (key + (uint32_t)i < 50 || i > length) return total;".to_owned(),
                _ => format!("if ({}) break;", self.condition()),
            },
            4..=6 if self.has_floats => "total += a[i] > b[i];".to_owned(),
            4 | 5 => format!(
                "total = (uint64_t)total {} {value};",
                self.pick(&["+", "+", "-", "^", "|", "&", "*"])
            ),
            6 => format!(
                "{{ __typeof__(total) x = {value}; if (x {} total) total = x; }}",
                self.pick(&["<", ">"])
            ),
            7 if !self.has_floats => {
                format!("{{ uint64_t x = {value}; if ({}) total += x; }}", self.condition())
            }
            8 if !self.has_floats && self.rng.bool() => format!("{} = total;", self.element()),
            _ => format!("{} = {value};", self.element()),
        }
    }

    /// A function, and the call that runs it.
    fn function(&mut self, number: usize) -> (String, String) {
        self.has_floats = self.rng.u32(..5) == 0;
        self.word = if self.has_floats {
            self.pick(&["float", "double"])
        } else {
            self.pick(&["uint32_t", "uint32_t", "uint64_t"])
        };
        let usual = if self.has_floats { self.word } else { self.pick(&INTEGERS) };
        let [a, b, c] = [(); 3]
            .map(|()| if self.has_floats || self.rng.u32(..4) > 0 { usual } else { self.pick(&INTEGERS) });
        let counter = self.pick(&["int", "int", "long", "unsigned", "size_t"]);
        let head = match self.rng.u32(..10) {
            0 => format!("{counter} i = 0; i != n; i++"),
            1 => format!("{counter} i = 1; i <= n; i++"),
            2 => format!("{counter} i = n; i > 0; i--"),
            3 => format!("{counter} i = 0; i < n; i += 2"),
            4 => format!("{counter} i = (n = 131, 0); i < {}; i++", self.pick(&[40, 64, 97])),
            _ => format!("{counter} i = 0; i < n; i++"),
        };
        let body: Vec<_> = (0..self.pick(&[1, 1, 1, 2, 2, 3])).map(|_| self.statement()).collect();
        let total = self.pick(&INTEGERS);
        let function = format!(
            "__attribute__((noinline)) uint64_t loop{number}(void *first, void *second, void *third, int n, size_t length, uint32_t key) {{
  {a} *a = first; {b} *b = second; {c} *c = third;
  {total} total = key;
  for ({head}) {{
    {}
  }}
  return total;
}}\n",
            body.join("\n    ")
        );
        let floats = if self.has_floats { format!("sizeof({a})") } else { "0".to_owned() };
        (
            function,
            format!(
                "  run({number}, loop{number}, (int[]){{sizeof({a}), sizeof({b}), sizeof({c})}}, {floats});\n"
            ),
        )
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), word: "", has_floats: false };
    let mut text =
        "#include <setjmp.h>\n#include <stdint.h>\n#include <stdio.h>\n_Noreturn void fail(void);\n"
            .to_owned();
    let (functions, calls): (String, String) = (0..LOOPS).map(|number| generator.function(number)).unzip();
    write!(text, "{functions}{DRIVER}\nint main(void) {{\n{calls}}}\n").unwrap();
    text
}

fn agree(machine: &'static Machine, flags: &[&str], first_seed: u64) {
    let count = std::env::var("LOOP_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in first_seed..first_seed + count {
        let folder = scratch();
        let [source, ir, ours, theirs] =
            ["p.c", "p.ll", "ours.o", "theirs.o"].map(|name| folder.path().join(name));
        let text = program(seed);
        std::fs::write(&source, &text).unwrap();
        let language = ["-w", "-fno-strict-aliasing", "-ffp-contract=off"];
        run(machine.clang("-O3").args(language).args(flags).arg(&source).arg("-o").arg(&ir));
        run(&mut machine.llc("-O0", &ir, &theirs));
        let compiled = attempt(machine.mirlin("-O3", &ir, &ours).arg("-explain-missed"));
        let report = String::from_utf8_lossy(&compiled.stderr);
        assert!(compiled.status.success(), "seed {seed}: {report}");
        let missed =
            report.lines().filter(|line| line.starts_with("loop") && line.contains("not vectorised")).count();
        assert!(
            machine.is_mips() || missed < LOOPS * 3 / 4,
            "seed {seed}: too few loops get vectors\n{report}"
        );

        let [ours, theirs] = [ours, theirs].map(|object| run(&mut machine.link(&[&object], &[])));
        assert_eq!(theirs.lines().count(), LOOPS);
        let mut functions = text.split("__attribute__((noinline))").skip(1);
        for (found, expected) in ours.lines().chain(std::iter::repeat("")).zip(theirs.lines()) {
            let function = functions.next().unwrap();
            assert_eq!(found, expected, "seed {seed}: {function}");
        }
    }
}

#[test]
fn x86_64() {
    agree(&X86_64, &[], 0);
}

#[test]
fn x86_64_v3() {
    agree(&X86_64, &["-march=x86-64-v3"], 10_000);
}

#[test]
fn with_debug_information() {
    agree(&X86_64, &["-march=x86-64-v2", "-g"], 20_000);
}

#[test]
fn aarch64() {
    agree(&AARCH64, &[], 30_000);
}

#[test]
fn mips() {
    agree(&MIPS, &[], 40_000);
}

#[test]
fn each_thing_missed_gets_a_line() {
    let folder = scratch();
    let [source, ir, object] = ["p.c", "p.ll", "p.o"].map(|name| folder.path().join(name));
    let text = "__attribute__((noinline)) int apart(int x) { return x + 1; }
int caller(int x) { return apart(x); }
float in_order(float *x, int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }
float regrouped(float *x, int n) {
#pragma clang fp reassociate(on)
  float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s;
}";
    std::fs::write(&source, text).unwrap();
    run(X86_64.clang("-O3").arg("-g").arg(&source).arg("-o").arg(&ir));
    let report = attempt(X86_64.mirlin("-O3", &ir, &object).arg("-explain-missed")).stderr;
    assert_eq!(
        String::from_utf8(report).unwrap(),
        "caller: 'apart' in line 2 is not inlined: it is marked never to be\n\
         in_order: the loop in line 3 is not vectorised: \
         floats would be gathered in another order, which needs the flag 'reassoc'\n"
    );
}
