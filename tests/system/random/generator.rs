//! Well-defined random functions as MIR text, and making one smaller.

use super::control::JUMP_BUFFER;
use support::Machine;

/// What a function may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    All,
    /// No value has more than 64 bits, so the quick tier takes it after the legalizer.
    Narrow,
    /// Also, the quick tier has every operation.
    Plain,
}

const OPERATIONS: &str =
    "G_ADD G_SUB G_MUL G_AND G_OR G_XOR G_ADD G_XOR G_SMIN G_UMAX G_UMULH G_ROTL G_SADDSAT";
const PLAIN_OPERATIONS: usize = 10;
const PREDICATES: [&str; 6] = ["eq", "ne", "ult", "uge", "slt", "sgt"];
/// The widths of the parameters of `mix`, which are more than any target has registers for. True marks a float.
const MIXED: [(u32, bool); 4] = [(8, false), (64, true), (64, false), (32, true)];
const MIXED_PARAMS: usize = 20;
/// Its last parameter says whether to throw.
pub const HELPER: &str = "(ptr noalias, iWIDE, iWIDE, iWIDE, i32) -> (iWIDE)";
const SQUARE: &str = "%a:_(sWIDE) = G_PARAMS\n%square:_(sWIDE) = G_MUL %a, %a\nG_RETURN %square";
const ROOT: &str = "%a:_(s32) = G_PARAMS\n%root:_(s32) = G_FSQRT %a\nG_RETURN %root";
const SIGNATURE: &str = "(iWIDE, iWIDE, iWIDE) -> (iWIDE)";
/// What the driver calls in place of a narrow function.
const WRAPPER: &str = "%a:_(s128), %b:_(s128), %c:_(s128) = G_PARAMS
%x:_(s64) = G_TRUNC %a\n%y:_(s64) = G_TRUNC %b\n%z:_(s64) = G_TRUNC %c
%low:_(s64) = G_CALL @OWN, (i64, i64, i64) -> (i64), %x, %y, %z
%whole:_(s128) = G_ZEXT %low\nG_RETURN %whole";

/// Any of these can be left out, and the function is still well defined.
#[derive(Clone)]
pub enum Statement {
    Plain(String),
    /// A branch that sets a flag, and one that tests it.
    Both(Vec<Statement>),
    /// Lines that make a condition, its name, and the two arms.
    If(String, String, [Vec<Statement>; 2]),
    /// The number of rounds, whether the test is at the top, and a variable that takes the counter.
    Loop(u32, bool, Option<(usize, u32)>, Vec<Statement>),
    /// Lines that make a number of four bits, its name, and an arm for each of the first values.
    Switch(String, String, Vec<Vec<Statement>>),
    /// Lines that have blocks and branches of their own, with statements among them.
    Blocks(Vec<(String, Vec<Statement>)>),
}

#[derive(Clone)]
pub struct Function {
    wide: u32,
    start: String,
    body: Vec<Statement>,
    end: String,
    /// A function that only this one calls, and that the optimiser inlines.
    helper: Option<Box<Function>>,
    pub inputs: [[u128; 3]; 2],
}

impl Function {
    pub fn statements(&self) -> usize {
        self.body.len() + self.helper.as_ref().map_or(0, |helper| helper.statements())
    }
}

pub struct Generator {
    pub random: fastrand::Rng,
    /// The width of each variable. Those of 32 and 64 bits serve as floats too.
    pub widths: Vec<u32>,
    pub lines: String,
    pub temporaries: u32,
    pub is_helper: bool,
    pub word: u32,
    range: Range,
    /// The width of the parameters, which no value passes.
    pub wide: u32,
    /// Few functions do, since it turns several passes off.
    may_call_setjmp: bool,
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
    let object = |(id, size)| format!("{{ id: {id}, size: {size}, alignment: 16 }}");
    let sizes = [48, 48, 48, 2 * JUMP_BUFFER].into_iter().chain([16; 4]);
    let objects = sizes.enumerate().map(object).collect::<Vec<_>>().join(", ");
    format!(
        "---\nname: {name}\nsignature: '{signature}'\nisSSA: false\nstack: [{objects}]\nbody: |\n  bb.0:\n{body}...\n"
    )
}

impl Generator {
    pub fn new(seed: u64, machine: &Machine) -> Generator {
        Generator {
            random: fastrand::Rng::with_seed(seed),
            widths: Vec::new(),
            lines: String::new(),
            temporaries: 0,
            is_helper: false,
            may_call_setjmp: seed % 7 == 3,
            word: machine.target().word().bits(),
            range: Range::All,
            wide: 128,
        }
    }

    pub fn within(self, range: Range) -> Generator {
        Generator { range, wide: if range == Range::All { 128 } else { 64 }, ..self }
    }

    fn integers(&self) -> [u32; 8] {
        [1, 8, 16, 24, 32, 32, 64, self.wide]
    }

    /// Whether memory may be accessed with this width.
    fn has_access(&self, bits: u32) -> bool {
        bits > 1 && (self.range != Range::Plain || bits.is_power_of_two())
    }

    pub fn emit(&mut self, ty: &str, instruction: String) -> String {
        self.temporaries += 1;
        self.lines += &format!("%t{}:_({ty}) = {instruction}\n", self.temporaries);
        format!("%t{}", self.temporaries)
    }

    pub fn scalar(&mut self, bits: u32, instruction: String) -> String {
        self.emit(&format!("s{bits}"), instruction)
    }

    pub fn constant(&mut self, bits: u32, value: u128) -> String {
        self.scalar(bits, format!("G_CONSTANT i{bits} {}", value & u128::MAX >> (128 - bits)))
    }

    pub fn with_constant(&mut self, bits: u32, opcode: &str, a: &str, value: u128) -> String {
        let b = self.constant(bits, value);
        self.scalar(bits, format!("{opcode} {a}, {b}"))
    }

    pub fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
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

    /// Half the time one of the first few, so that what one statement sets another soon reads.
    pub fn variable(&mut self) -> usize {
        let count = if self.random.bool() { self.widths.len().min(3) } else { self.widths.len() };
        self.random.usize(..count)
    }

    pub fn operand(&mut self, bits: u32) -> String {
        if self.random.u8(..5) == 0 {
            let (any, power) = (self.random.i128(..) >> self.random.u32(..128), 1 << self.random.u32(..bits));
            let value =
                [any, power, i128::wrapping_sub(power, 1), self.random.i128(-2..4)][self.random.usize(..4)];
            return self.constant(bits, value as u128);
        }
        let index = self.variable();
        self.resize(&format!("%v{index}"), self.widths[index], bits)
    }

    /// A comparison of a variable with a small number.
    fn test_of(&mut self, index: usize) -> String {
        let (predicate, bound) = (self.random.choice(PREDICATES).unwrap(), self.random.u128(..3));
        let bound = self.constant(self.widths[index], bound);
        self.scalar(1, format!("G_ICMP intpred({predicate}), %v{index}, {bound}"))
    }

    pub fn condition(&mut self) -> String {
        let (bits, predicate) =
            (self.random.choice(self.integers()).unwrap(), self.random.choice(PREDICATES).unwrap());
        if self.random.u8(..3) == 0 {
            let index = self.variable();
            return self.test_of(index);
        }
        let [a, b] = [(); 2].map(|()| self.operand(bits));
        self.scalar(1, format!("G_ICMP intpred({predicate}), {a}, {b}"))
    }

    /// Somewhere in a stack object, with room for 16 bytes. Only the first is indexed, so the others can be promoted. A
    /// helper has the object that it was handed in place of the last.
    fn address(&mut self) -> String {
        let object = self.random.usize(..3);
        let offset = if object == 0 && self.random.bool() {
            let index = self.operand(4);
            let index = self.scalar(32, format!("G_ZEXT {index}"));
            let more = self.random.u128(..16);
            let index = self.with_constant(32, "nsw G_ADD", &index, more);
            let wide = self.scalar(64, format!("G_SEXT {index}"));
            self.resize(&wide, 64, self.word)
        } else {
            let offset = self.random.choice([0, 0, 1, 4, 8, 8, 12, 16, 19, 32]).unwrap();
            self.constant(self.word, offset)
        };
        self.emit("p0", format!("G_PTR_ADD %object{object}, {offset}"))
    }

    /// A copy or a fill.
    fn block_move(&mut self) {
        let size = self.random.choice([1, 3, 4, 8, 12, 16]).unwrap();
        let (to, size) = (self.address(), self.constant(self.word, size));
        let line = match self.random.u8(..3) {
            0 => format!("G_MEMSET {to}, {}, {size}, 0 :: (store (s8))\n", self.operand(8)),
            _ => format!("G_MEMMOVE {to}, {}, {size}, 0 :: (store (s8)), (load (s8))\n", self.address()),
        };
        self.lines += &line;
    }

    fn expression(&mut self, bits: u32) -> String {
        let [a, b] = [(); 2].map(|()| self.operand(bits));
        let instruction = match self.random.u8(..20) {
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
            3 | 4 if self.has_access(bits) => {
                format!("G_LOAD {} :: (load (s{bits}), align 1)", self.address())
            }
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
            17 if bits == 32 => {
                let root = self.scalar(bits, format!("G_CALL @sqrtf, (float) -> (float), {a}"));
                format!(
                    "G_SELECT {}, {a}, {root}",
                    self.scalar(1, format!("G_FCMP floatpred(uno), {root}, {root}"))
                )
            }
            18 if bits == self.wide => {
                let call = format!("G_CALL @square{bits}, (i{bits}) -> (i{bits}), {a}");
                let [first, second] = [(); 2].map(|()| self.scalar(bits, call.clone()));
                format!("G_ADD {first}, {}", if self.random.bool() { second } else { b })
            }
            11 | 12 => {
                let value = self.random.u128(..3);
                return self.constant(bits, value);
            }
            13 if !self.is_helper => {
                let (object, args) = (2 * self.random.u8(..2), [(); 3].map(|()| self.operand(self.wide)));
                let args = format!("%object{object}, {}, {}", args.join(", "), self.constant(32, 0));
                let result = self.scalar(self.wide, format!("G_CALL @HELPER, {HELPER}, {args}"));
                return self.resize(&result, self.wide, bits);
            }
            14 | 15 => {
                let (inner, amount) = (self.expression(bits), self.random.u128(..u128::from(bits)));
                let opcode = self
                    .random
                    .choice(["G_SHL", "G_LSHR", "G_ASHR", "G_AND", "G_ADD", "G_MUL", "G_OR"])
                    .unwrap();
                return self.with_constant(bits, opcode, &inner, amount);
            }
            16 => {
                let from = self.random.choice(self.integers()).unwrap();
                let value = if from == 1 { self.condition() } else { self.expression(from) };
                return self.resize(&value, from, bits);
            }
            10 if bits == 128 => {
                let [a, b] = [a, b].map(|value| self.emit("<4 x s32>", format!("G_BITCAST {value}")));
                format!("G_BITCAST {}", self.emit("<4 x s32>", format!("G_MUL {a}, {b}")))
            }
            _ => {
                let operations = OPERATIONS.split(' ').take(if self.range == Range::Plain {
                    PLAIN_OPERATIONS
                } else {
                    usize::MAX
                });
                format!("{} {a}, {b}", self.random.choice(operations.collect::<Vec<_>>()).unwrap())
            }
        };
        self.scalar(bits, instruction)
    }

    pub fn statements(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.random.u32(depth..3 * depth + 3)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        match self.random.u8(if depth == 0 { 4..16 } else { 0..27 }) {
            25 | 26 => self.walking_loop(),
            23 | 24 => self.array_loop(),
            16 | 17 => self.graph(depth),
            21 | 22 => self.scope(depth),
            18 => self.try_and_catch(depth),
            19 | 20 if self.may_call_setjmp => self.nonlocal_jump(depth),
            19 if self.random.u8(..3) == 0 => self.tail_call(),
            0 | 1 => {
                let condition = self.condition();
                Statement::If(
                    std::mem::take(&mut self.lines),
                    condition,
                    [(); 2].map(|()| self.statements(depth - 1)),
                )
            }
            2 => {
                let index = self.variable();
                let shown = Some((index, self.widths[index])).filter(|shown| shown.1 > 8);
                Statement::Loop(self.random.u32(1..4), self.random.bool(), shown, self.statements(depth - 1))
            }
            7 if depth > 0 => {
                let (index, condition) = (self.variable(), self.condition());
                let first = std::mem::take(&mut self.lines);
                let arms = [(); 2].map(|()| {
                    let (bits, number) = (self.widths[index], self.random.u128(..3));
                    let value = if self.random.u8(..4) == 0 {
                        self.operand(bits)
                    } else {
                        self.constant(bits, number)
                    };
                    vec![Statement::Plain(
                        std::mem::take(&mut self.lines) + &format!("%v{index} = COPY {value}\n"),
                    )]
                });
                let test = self.test_of(index);
                let second = Statement::If(
                    std::mem::take(&mut self.lines),
                    test,
                    [(); 2].map(|()| self.statements(0)),
                );
                Statement::Both(vec![Statement::If(first, condition, arms), second])
            }
            6 => {
                self.block_move();
                Statement::Plain(std::mem::take(&mut self.lines))
            }
            3 => {
                let number = self.operand(4);
                Statement::Switch(
                    std::mem::take(&mut self.lines),
                    number,
                    (0..self.random.u8(1..9)).map(|_| self.statements(0)).collect(),
                )
            }
            4 | 5 => {
                let widths: Vec<_> =
                    self.integers().into_iter().filter(|&bits| self.has_access(bits)).collect();
                let bits = self.random.choice(&widths).unwrap();
                let (value, address) = (self.operand(*bits), self.address());
                Statement::Plain(
                    std::mem::take(&mut self.lines)
                        + &format!("G_STORE {value}, {address} :: (store (s{bits}), align 1)\n"),
                )
            }
            _ => {
                let index = self.variable();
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

    pub fn function(mut self) -> Function {
        let objects = if self.is_helper { 2 } else { 3 };
        self.lines += if self.is_helper { "%object2:_(p0), " } else { "" };
        self.lines += "%p0:_(sWIDE), %p1:_(sWIDE), %p2:_(sWIDE)";
        self.lines += if self.is_helper { ", %throws:_(s32) = G_PARAMS\n" } else { " = G_PARAMS\n" };
        for object in 0..objects {
            self.lines += &format!("%object{object}:_(p0) = G_FRAME_INDEX %stack.{object}\n");
            for part in 0..384 / u128::from(self.wide) {
                let offset = self.constant(self.word, u128::from(self.wide) / 8 * part);
                let address = self.emit("p0", format!("G_PTR_ADD %object{object}, {offset}"));
                self.lines += &format!("G_STORE %p{}, {address} :: (store (sWIDE))\n", (part + object) % 3);
            }
        }
        for index in 0..self.random.usize(2..if self.is_helper { 5 } else { 36 }) {
            let bits = self.random.choice(self.integers()).unwrap();
            let value = self.resize(&format!("%p{}", index % 3), self.wide, bits);
            let value = self.with_constant(bits, "G_XOR", &value, 0x9e37_79b9_7f4a_7c15 * index as u128);
            self.lines += &format!("%v{index}:_(s{bits}) = COPY {value}\n");
            self.widths.push(bits);
        }
        let (start, body) =
            (std::mem::take(&mut self.lines), self.statements(if self.is_helper { 1 } else { 2 }));
        let loads = [(); 2].map(|()| {
            let address = self.address();
            (self.scalar(self.wide, format!("G_LOAD {address} :: (load (sWIDE), align 1)")), self.wide)
        });
        let helper = || Generator {
            random: self.random.fork(),
            widths: Vec::new(),
            lines: String::new(),
            is_helper: true,
            may_call_setjmp: false,
            ..self
        };
        let helper = (!self.is_helper).then(helper).map(|generator| Box::new(generator.function()));
        let values =
            self.widths.clone().into_iter().enumerate().map(|(index, bits)| (format!("%v{index}"), bits));
        let sum = self.digest(values.chain(loads));
        let result = self.resize(&sum, 64, self.wide);
        if self.is_helper && self.random.bool() {
            self.lines += "G_CALL @raise_if, (i32) -> (), %throws\n";
        }
        Function {
            wide: self.wide,
            start,
            body,
            helper,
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
            Statement::Blocks(pieces) => {
                for (lines, statements) in pieces {
                    *out += lines;
                    write(statements, blocks, out);
                }
                continue;
            }
            Statement::Both(pair) => {
                write(pair, blocks, out);
                continue;
            }
            &Statement::Loop(count, tests_first, shown, ref body) => {
                *blocks += 3;
                let [top, inside, after] = [0, 1, 2].map(|step| format!("bb.{}", first + step));
                let test = format!(
                    "%count{first}:_(s8) = G_CONSTANT i8 {count}\n%done{first}:_(s1) = G_ICMP intpred(eq), %i{first}, %count{first}\n\
                     G_BRCOND %done{first}, %{after}\n"
                );
                let [before, behind] = if tests_first { [&*test, ""] } else { ["", &*test] };
                *out += &format!(
                    "%zero{first}:_(s8) = G_CONSTANT i8 0\n%i{first}:_(s8) = COPY %zero{first}\n{top}:\n{before}{inside}:\n"
                );
                if let Some((index, bits)) = shown {
                    *out += &format!(
                        "%wide{first}:_(s{bits}) = G_SEXT %i{first}\n%v{index} = COPY %wide{first}\n"
                    );
                }
                write(body, blocks, out);
                *out += &format!(
                    "%one{first}:_(s8) = G_CONSTANT i8 1\n%next{first}:_(s8) = nsw G_ADD %i{first}, %one{first}\n\
                     %i{first} = COPY %next{first}\n{behind}G_BR %{top}\n{after}:\n"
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

pub fn text(functions: &[Function], machine: &Machine) -> String {
    let lines = |function: &Function| {
        let mut lines = function.start.clone();
        write(&function.body, &mut 0, &mut lines);
        lines + &function.end
    };
    let documents = functions.iter().enumerate().flat_map(|(index, function)| {
        let is_narrow = function.wide < 128;
        let own = format!("{}{index}", if is_narrow { "narrow" } else { "f" });
        let helper = function.helper.iter().map(|helper| document("HELPER", HELPER, &lines(helper)));
        let wrapper =
            is_narrow.then(|| document(&format!("f{index}"), "(i128, i128, i128) -> (i128)", WRAPPER));
        let all = helper.chain([document("OWN", SIGNATURE, &lines(function))]).chain(wrapper);
        all.map(move |text| {
            text.replace("HELPER", &format!("h{index}"))
                .replace("OWN", &own)
                .replace("WIDE", &function.wide.to_string())
        })
    });
    let square = |wide: &str| document("squareWIDE", "(iWIDE) -> (iWIDE)", SQUARE).replace("WIDE", wide);
    let helpers: Vec<_> = (0..functions.len())
        .map(|index| format!("{{ name: h{index}, kind: function, linkage: internal, inlining: always }}"))
        .chain(
            [("raise_if", "impure"), ("square64", "pure"), ("square128", "pure"), ("sqrtf", "builtin")].map(
                |(name, purity)| {
                    format!("{{ name: {name}, kind: function, inlining: never, purity: {purity} }}")
                },
            ),
        )
        .collect();
    documents
        .chain([
            Generator::new(0, machine).mix(),
            square("64"),
            square("128"),
            document("sqrtf", "(float) -> (float)", ROOT),
        ])
        .fold(format!("symbols: [{}]\n", helpers.join(", ")), |text, document| text + &document)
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
            Statement::Loop(.., body) | Statement::Both(body) => remove(body, index),
            Statement::If(_, _, arms) => arms.iter_mut().any(|arm| remove(arm, index)),
            Statement::Switch(_, _, arms) => arms.iter_mut().any(|arm| remove(arm, index)),
            Statement::Blocks(pieces) => pieces.iter_mut().any(|piece| remove(&mut piece.1, index)),
        }
    })
}

pub fn shrink(mut function: Function, fails: impl Fn(&Function) -> bool) -> Function {
    let mut index = 0;
    loop {
        let mut smaller = function.clone();
        let mut left = index;
        let is_removed = remove(&mut smaller.body, &mut left)
            || smaller.helper.as_mut().is_some_and(|helper| remove(&mut helper.body, &mut left));
        match is_removed {
            false => return function,
            true if fails(&smaller) => function = smaller,
            true => index += 1,
        }
    }
}
