//! Seeded random functions with control flow, calls, memory and more variables than registers give what the
//! interpreter gives. One that does not is shrunk, and printed. `RANDOM_FUNCTIONS` is how many to try on each target.

mod support;

use mirlin::*;
use support::*;

const BATCH: u64 = 100;
const INTEGERS: [u32; 8] = [1, 8, 16, 24, 32, 32, 64, 128];
const OPERATIONS: &str =
    "G_ADD G_SUB G_MUL G_AND G_OR G_XOR G_ADD G_XOR G_SMIN G_UMAX G_UMULH G_ROTL G_SADDSAT";
const PREDICATES: [&str; 6] = ["eq", "ne", "ult", "uge", "slt", "sgt"];
/// The widths of the parameters of `mix`, which are more than any target has registers for. True marks a float.
const MIXED: [(u32, bool); 4] = [(8, false), (64, true), (64, false), (32, true)];
const MIXED_PARAMS: usize = 20;

/// Any of these can be left out, and the function is still well defined.
#[derive(Clone)]
enum Statement {
    Plain(String),
    /// Lines that make a condition, its name, and the two arms.
    If(String, String, [Vec<Statement>; 2]),
    Loop(u32, Vec<Statement>),
    /// Lines that make a number of four bits, its name, and an arm for each of the first values.
    Switch(String, String, Vec<Vec<Statement>>),
}

#[derive(Clone)]
struct Function {
    start: String,
    body: Vec<Statement>,
    end: String,
    inputs: [[u128; 3]; 2],
}

struct Generator {
    random: fastrand::Rng,
    /// The width of each variable. Those of 32 and 64 bits serve as floats too.
    widths: Vec<u32>,
    lines: String,
    temporaries: u32,
}

fn mix_signature() -> String {
    let name = |&(bits, float): &(u32, bool)| {
        if float { ["float", "double"][bits as usize / 64].to_owned() } else { format!("i{bits}") }
    };
    format!(
        "({}) -> (i64, double)",
        MIXED.iter().cycle().take(MIXED_PARAMS).map(name).collect::<Vec<_>>().join(", ")
    )
}

fn document(name: &str, signature: &str, lines: &str) -> String {
    let body: String = lines.lines().map(|line| format!("  {line}\n")).collect();
    format!(
        "---\nname: {name}\nsignature: '{signature}'\nisSSA: false\nstack: [{{ id: 0, size: 48, alignment: 16 }}]\nbody: |\n  bb.0:\n{body}...\n"
    )
}

impl Generator {
    fn new(seed: u64) -> Generator {
        Generator {
            random: fastrand::Rng::with_seed(seed),
            widths: Vec::new(),
            lines: String::new(),
            temporaries: 0,
        }
    }

    fn emit(&mut self, ty: &str, instruction: String) -> String {
        self.temporaries += 1;
        self.lines += &format!("%t{}:_({ty}) = {instruction}\n", self.temporaries);
        format!("%t{}", self.temporaries)
    }

    fn scalar(&mut self, bits: u32, instruction: String) -> String {
        self.emit(&format!("s{bits}"), instruction)
    }

    fn constant(&mut self, bits: u32, value: u128) -> String {
        self.scalar(bits, format!("G_CONSTANT i{bits} {}", value & u128::MAX >> (128 - bits)))
    }

    fn with_constant(&mut self, bits: u32, opcode: &str, a: &str, value: u128) -> String {
        let b = self.constant(bits, value);
        self.scalar(bits, format!("{opcode} {a}, {b}"))
    }

    fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
        let extend = if self.random.bool() { "G_SEXT" } else { "G_ZEXT" };
        self.scalar(
            to,
            format!(
                "{} {value}",
                if to < from {
                    "G_TRUNC"
                } else if to > from {
                    extend
                } else {
                    "COPY"
                }
            ),
        )
    }

    fn operand(&mut self, bits: u32) -> String {
        if self.random.u8(..6) == 0 {
            let value = self.random.i128(..) >> self.random.u32(..128);
            return self.constant(bits, value as u128);
        }
        let index = self.random.usize(..self.widths.len());
        self.resize(&format!("%v{index}"), self.widths[index], bits)
    }

    fn condition(&mut self) -> String {
        let (bits, predicate) =
            (self.random.choice(INTEGERS).unwrap(), self.random.choice(PREDICATES).unwrap());
        let [a, b] = [(); 2].map(|()| self.operand(bits));
        self.scalar(1, format!("G_ICMP intpred({predicate}), {a}, {b}"))
    }

    /// Somewhere in the stack object, with room for 16 bytes.
    fn address(&mut self) -> String {
        let (base, offset) = (self.emit("p0", "G_FRAME_INDEX %stack.0".into()), self.operand(5));
        let offset = self.emit("sWORD", format!("G_ZEXT {offset}"));
        self.emit("p0", format!("G_PTR_ADD {base}, {offset}"))
    }

    fn expression(&mut self, bits: u32) -> String {
        let [a, b] = [(); 2].map(|()| self.operand(bits));
        let instruction = match self.random.u8(..16) {
            0 => format!("G_SELECT {}, {a}, {b}", self.condition()),
            1 => {
                let amount = self.with_constant(bits, "G_AND", &b, (1 << bits.ilog2()) - 1);
                format!("{} {a}, {amount}", self.random.choice(["G_SHL", "G_LSHR", "G_ASHR"]).unwrap())
            }
            2 if bits > 1 => {
                let positive = self.with_constant(bits, "G_LSHR", &b, 1);
                let divisor = self.with_constant(bits, "G_OR", &positive, 1);
                format!(
                    "{} {a}, {divisor}",
                    self.random.choice(["G_UDIV", "G_SDIV", "G_UREM", "G_SREM"]).unwrap()
                )
            }
            3 | 4 if bits > 1 => format!("G_LOAD {} :: (load (s{bits}), align 1)", self.address()),
            5..=8 if matches!(bits, 32 | 64) => {
                let opcode = self.random.choice(["G_FADD", "G_FSUB", "G_FMUL", "G_FDIV"]).unwrap();
                let result = self.scalar(bits, format!("{opcode} {a}, {b}"));
                format!(
                    "G_SELECT {}, {a}, {result}",
                    self.scalar(1, format!("G_FCMP floatpred(uno), {result}, {result}"))
                )
            }
            9 => {
                let args: Vec<_> =
                    MIXED.iter().cycle().take(MIXED_PARAMS).map(|param| self.operand(param.0)).collect();
                self.lines += &format!("%other{}:_(s64), ", self.temporaries);
                let results = [
                    format!("%other{}", self.temporaries),
                    self.scalar(64, format!("G_CALL @mix, {}, {}", mix_signature(), args.join(", "))),
                ];
                let sum = self.scalar(64, format!("G_SUB {}", results.join(", ")));
                return self.resize(&sum, 64, bits);
            }
            10 if bits == 128 => {
                let [a, b] = [a, b].map(|value| self.emit("<4 x s32>", format!("G_BITCAST {value}")));
                format!("G_BITCAST {}", self.emit("<4 x s32>", format!("G_MUL {a}, {b}")))
            }
            _ => {
                format!("{} {a}, {b}", self.random.choice(OPERATIONS.split(' ').collect::<Vec<_>>()).unwrap())
            }
        };
        self.scalar(bits, instruction)
    }

    fn statements(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.random.u32(depth..3 * depth + 3)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        match self.random.u8(if depth == 0 { 4 } else { 0 }..16) {
            0 | 1 => {
                let condition = self.condition();
                Statement::If(
                    std::mem::take(&mut self.lines),
                    condition,
                    [(); 2].map(|()| self.statements(depth - 1)),
                )
            }
            2 => Statement::Loop(self.random.u32(1..4), self.statements(depth - 1)),
            3 => {
                let number = self.operand(4);
                Statement::Switch(
                    std::mem::take(&mut self.lines),
                    number,
                    (0..self.random.u8(1..9)).map(|_| self.statements(0)).collect(),
                )
            }
            4 | 5 => {
                let bits = self.random.choice(&INTEGERS[1..]).unwrap();
                let (value, address) = (self.operand(*bits), self.address());
                Statement::Plain(
                    std::mem::take(&mut self.lines)
                        + &format!("G_STORE {value}, {address} :: (store (s{bits}), align 1)\n"),
                )
            }
            _ => {
                let index = self.random.usize(..self.widths.len());
                let value = self.expression(self.widths[index]);
                Statement::Plain(std::mem::take(&mut self.lines) + &format!("%v{index} = COPY {value}\n"))
            }
        }
    }

    /// Lines that make one number of all `values`.
    fn digest(&mut self, values: impl Iterator<Item = (String, u32)>) -> String {
        let zero = self.constant(64, 0);
        values.fold(zero, |sum, (mut value, bits)| {
            if bits > 64 {
                let high = self.with_constant(bits, "G_LSHR", &value, 61);
                value = self.scalar(bits, format!("G_ADD {value}, {high}"));
            }
            let (value, scaled) = (self.resize(&value, bits, 64), self.with_constant(64, "G_ROTL", &sum, 7));
            self.scalar(64, format!("G_ADD {scaled}, {value}"))
        })
    }

    fn function(mut self) -> Function {
        self.lines +=
            "%p0:_(s128), %p1:_(s128), %p2:_(s128) = G_PARAMS\n%object:_(p0) = G_FRAME_INDEX %stack.0\n";
        self.lines += "%all:_(s384) = G_MERGE_VALUES %p0, %p1, %p2\nG_STORE %all, %object :: (store (s384), align 16)\n";
        for index in 0..self.random.usize(2..36) {
            let bits = self.random.choice(INTEGERS).unwrap();
            let value = self.resize(&format!("%p{}", index % 3), 128, bits);
            let value = self.with_constant(bits, "G_XOR", &value, 0x9e37_79b9_7f4a_7c15 * index as u128);
            self.lines += &format!("%v{index}:_(s{bits}) = COPY {value}\n");
            self.widths.push(bits);
        }
        let (start, body) = (std::mem::take(&mut self.lines), self.statements(2));
        let values =
            self.widths.clone().into_iter().enumerate().map(|(index, bits)| (format!("%v{index}"), bits));
        let sum = self.digest(values);
        let result = self.resize(&sum, 64, 128);
        Function {
            start,
            body,
            end: self.lines + &format!("G_RETURN {result}\n"),
            inputs: [(); 2].map(|()| [(); 3].map(|()| self.random.u128(..))),
        }
    }

    /// The function that the others call.
    fn mix(mut self) -> String {
        let params: Vec<_> = MIXED
            .iter()
            .cycle()
            .take(MIXED_PARAMS)
            .enumerate()
            .map(|(index, param)| (format!("%p{index}"), param.0))
            .collect();
        self.lines +=
            &params.iter().map(|(name, bits)| format!("{name}:_(s{bits})")).collect::<Vec<_>>().join(", ");
        self.lines += " = G_PARAMS\n";
        let sum = self.digest(params.into_iter());
        document("mix", &mix_signature(), &format!("{}G_RETURN {sum}, %p1", self.lines))
    }
}

/// Appends `statements`. `blocks` is the highest number that a block has.
fn write(statements: &[Statement], blocks: &mut usize, out: &mut String) {
    for statement in statements {
        let first = *blocks + 1;
        let arms = match statement {
            Statement::Plain(lines) => {
                *out += lines;
                continue;
            }
            Statement::Loop(count, body) => {
                *blocks += 2;
                *out += &format!(
                    "%count{first}:_(s8) = G_CONSTANT i8 {count}\n%left{first}:_(s8) = COPY %count{first}\nbb.{first}:\n"
                );
                write(body, blocks, out);
                *out += &format!(
                    "%one{first}:_(s8) = G_CONSTANT i8 1\n%more{first}:_(s1) = G_ICMP intpred(ne), %left{first}, %one{first}\n\
                     %less{first}:_(s8) = G_SUB %left{first}, %one{first}\n%left{first} = COPY %less{first}\n\
                     G_BRCOND %more{first}, %bb.{first}\nbb.{}:\n",
                    first + 1
                );
                continue;
            }
            Statement::If(lines, condition, arms) => {
                *out += &format!("{lines}G_BRCOND {condition}, %bb.{}\n", first + 1);
                &arms[..]
            }
            Statement::Switch(lines, number, arms) => {
                let cases: String =
                    (0..arms.len()).map(|arm| format!(", i4 {arm}, %bb.{}", first + arm)).collect();
                *out += &format!("{lines}G_SWITCH {number}, %bb.{}{cases}\n", first + arms.len());
                arms
            }
        };
        *blocks += arms.len() + 1;
        for (block, arm) in (first..).zip(arms) {
            *out += &format!("bb.{block}:\n");
            write(arm, blocks, out);
            *out += &format!("G_BR %bb.{}\n", first + arms.len());
        }
        *out += &format!("bb.{}:\n", first + arms.len());
    }
}

fn text(functions: &[Function], machine: &Machine) -> String {
    let documents = functions.iter().enumerate().map(|(index, function)| {
        let mut lines = function.start.clone();
        write(&function.body, &mut 0, &mut lines);
        document(&format!("f{index}"), "(i128, i128, i128) -> (i128)", &(lines + &function.end))
    });
    documents
        .chain([Generator::new(0).mix()])
        .collect::<String>()
        .replace("WORD", &machine.target().word().bits().to_string())
}

/// The first of `functions` that gives another result than the interpreter, or crashes.
fn first_wrong(functions: &[Function], machine: &Machine, level: OptLevel) -> Option<usize> {
    let module = suite::module(machine, &text(functions, machine), functions.len());
    let (mut interpreter, mut cases) = (Interpreter::new(&module).unwrap(), Vec::new());
    for (index, function) in functions.iter().enumerate() {
        for [a, b, c] in function.inputs {
            let result = interpreter.call(&format!("f{index}"), &[a, b, c]).unwrap()[0];
            cases.push([index as u128, a, b, c, result.expect("no result is poison")]);
        }
    }
    let results = suite::in_object(machine, &module, level, &cases);
    cases
        .iter()
        .enumerate()
        .find(|&(at, case)| results.get(at) != Some(&case[4]))
        .map(|(_, case)| case[0] as usize)
}

/// Removes statement number `index`, counting those within others too. Returns false if there are fewer.
fn remove(statements: &mut Vec<Statement>, index: &mut usize) -> bool {
    (0..statements.len()).any(|at| {
        let Some(rest) = index.checked_sub(1) else {
            statements.remove(at);
            return true;
        };
        *index = rest;
        match &mut statements[at] {
            Statement::Plain(_) => false,
            Statement::Loop(_, body) => remove(body, index),
            Statement::If(_, _, arms) => arms.iter_mut().any(|arm| remove(arm, index)),
            Statement::Switch(_, _, arms) => arms.iter_mut().any(|arm| remove(arm, index)),
        }
    })
}

fn shrink(mut function: Function, fails: impl Fn(&Function) -> bool) -> Function {
    let mut index = 0;
    loop {
        let mut smaller = function.clone();
        match remove(&mut smaller.body, &mut { index }) {
            false => return function,
            true if fails(&smaller) => function = smaller,
            true => index += 1,
        }
    }
}

/// Batches take the two tiers in turn. Each target has functions of its own.
fn check(machines: &[Machine], first_seed: u64) {
    let count = std::env::var("RANDOM_FUNCTIONS").map_or(2 * BATCH, |count| count.parse().unwrap());
    for (number, machine) in (first_seed..).zip(machines) {
        for (start, level) in
            (0..count).step_by(BATCH as usize).zip([OptLevel::O2, OptLevel::O0].into_iter().cycle())
        {
            let functions: Vec<_> =
                (start..start + BATCH).map(|seed| Generator::new(number << 32 | seed).function()).collect();
            if let Some(index) = first_wrong(&functions, machine, level) {
                let fails = |function: &Function| {
                    first_wrong(std::slice::from_ref(function), machine, level).is_some()
                };
                let small = shrink(functions[index].clone(), fails);
                panic!(
                    "{} {level:?}, inputs {:#x?}:\n{}",
                    machine.triple,
                    small.inputs,
                    text(std::slice::from_ref(&small), machine)
                );
            }
        }
    }
}

#[test]
fn on_the_64_bit_targets() {
    check(&MACHINES[..2], 0);
}

#[test]
fn on_mips() {
    check(&MACHINES[2..], 2);
}

#[test]
fn shrinking_keeps_only_what_fails() {
    let calls = |function: &Function| text(std::slice::from_ref(function), &X86_64).matches("G_CALL").count();
    let function =
        (0..).map(|seed| Generator::new(seed).function()).find(|function| calls(function) > 2).unwrap();
    let small = shrink(function, |function| calls(function) > 0);
    assert_eq!((calls(&small), small.body.len()), (1, 1));
}
