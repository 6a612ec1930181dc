//! Seeded signatures of every type of LLVM's IR, against `llc-22`.
//!
//! A caller passes constants, and its callee compares each scalar with what was meant, as the caller does the result.
//! A relay hands on what it receives, so that values also travel in the forms that computed ones have.

use std::fmt::Write;
use support::*;

const SIGNATURES: usize = 60;

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Int(u32),
    Float(&'static str, u32),
    Pointer,
}

const HALF: Scalar = Scalar::Float("half", 16);
const FLOAT: Scalar = Scalar::Float("float", 32);
const DOUBLE: Scalar = Scalar::Float("double", 64);
const X87: Scalar = Scalar::Float("x86_fp80", 80);
const QUAD: Scalar = Scalar::Float("fp128", 128);

#[derive(Clone, PartialEq)]
enum Ty {
    Scalar(Scalar),
    Vector(usize, Scalar),
    Array(usize, Box<Ty>),
    Struct { fields: Vec<Ty>, packed: bool },
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl Ty {
    fn members(&self) -> Vec<Ty> {
        match self {
            Ty::Scalar(_) => Vec::new(),
            Ty::Vector(lanes, lane) => vec![Ty::Scalar(*lane); *lanes],
            Ty::Array(count, element) => vec![(**element).clone(); *count],
            Ty::Struct { fields, .. } => fields.clone(),
        }
    }

    fn enclose(&self, inner: String) -> String {
        match self {
            Ty::Scalar(_) => inner,
            Ty::Vector(..) => format!("<{inner}>"),
            Ty::Array(..) => format!("[{inner}]"),
            Ty::Struct { packed: true, .. } => format!("<{{{inner}}}>"),
            Ty::Struct { .. } => format!("{{{inner}}}"),
        }
    }

    fn name(&self) -> String {
        self.enclose(match self {
            Ty::Scalar(Scalar::Int(bits)) => format!("i{bits}"),
            Ty::Scalar(Scalar::Float(name, _)) => name.to_string(),
            Ty::Scalar(Scalar::Pointer) => "ptr".to_owned(),
            Ty::Vector(count, _) | Ty::Array(count, _) => format!("{count} x {}", self.members()[0].name()),
            Ty::Struct { fields, .. } => list(fields.iter().map(Ty::name)),
        })
    }
}

/// A constant, and for a scalar its bits as an integer.
struct Constant {
    ty: Ty,
    text: String,
    bits: String,
    members: Vec<Constant>,
}

impl Constant {
    fn new(ty: &Ty, random: &mut fastrand::Rng) -> Constant {
        let Ty::Scalar(scalar) = *ty else {
            let members: Vec<_> = ty.members().iter().map(|member| Constant::new(member, random)).collect();
            let text = ty.enclose(list(members.iter().map(Constant::typed)));
            return Constant { ty: ty.clone(), text, bits: String::new(), members };
        };
        let width = match scalar {
            Scalar::Int(bits) | Scalar::Float(_, bits) => bits,
            Scalar::Pointer => 31,
        };
        let mut bits = random.u128(..) >> 128u32.saturating_sub(width);
        // llc makes a NaN quiet when it returns one on x87's stack, so no exponent is all ones.
        if let Scalar::Float(..) = scalar {
            bits = bits & !(1 << (width - 2)) | 1 << (width - 3) | u128::from(scalar == X87) << 63;
        }
        let text = match scalar {
            Scalar::Int(129..) if random.bool() => format!("-{bits}"),
            Scalar::Int(_) => bits.to_string(),
            Scalar::Pointer => format!("inttoptr (i32 {bits} to ptr)"),
            HALF => format!("0xH{bits:04X}"),
            FLOAT => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            DOUBLE => format!("0x{bits:016X}"),
            X87 => format!("0xK{bits:020X}"),
            Scalar::Float(..) => format!("0xL{:032X}", bits.rotate_left(64)),
        };
        let bits = if let Scalar::Float(..) = scalar { bits.to_string() } else { text.clone() };
        Constant { ty: ty.clone(), text, bits, members: Vec::new() }
    }

    fn typed(&self) -> String {
        format!("{} {}", self.ty.name(), self.text)
    }

    /// Writes code that reports `number` unless the register `value` holds this constant.
    fn write_check(&self, out: &mut String, value: &str, number: usize) {
        let ty = self.ty.name();
        for (index, member) in self.members.iter().enumerate() {
            match self.ty {
                Ty::Vector(..) => writeln!(out, "{value}.{index} = extractelement {ty} {value}, i32 {index}"),
                _ => writeln!(out, "{value}.{index} = extractvalue {ty} {value}, {index}"),
            }
            .unwrap();
            member.write_check(out, &format!("{value}.{index}"), number);
        }
        let compared = match self.ty {
            Ty::Scalar(Scalar::Float(_, bits)) => {
                writeln!(out, "{value}.bits = bitcast {ty} {value} to i{bits}").unwrap();
                format!("i{bits} {value}.bits")
            }
            Ty::Scalar(_) => format!("{ty} {value}"),
            _ => return,
        };
        writeln!(out, "{value}.same = icmp eq {compared}, {}", self.bits).unwrap();
        writeln!(out, "{value}.old = load volatile i32, ptr @wrong").unwrap();
        writeln!(out, "{value}.new = select i1 {value}.same, i32 {value}.old, i32 {number}").unwrap();
        writeln!(out, "store volatile i32 {value}.new, ptr @wrong").unwrap();
    }
}

struct Value {
    constant: Constant,
    attributes: String,
    /// The constant is in memory, and passed `byval`.
    is_copied: bool,
}

impl Value {
    fn declared(&self) -> String {
        let ty = if self.is_copied { "ptr".to_owned() } else { self.constant.ty.name() };
        format!("{ty} {}", self.attributes)
    }
}

struct Generator<'a> {
    machine: &'a Machine,
    /// On AArch64, llc crashes where a `<3 x float>` is on the stack. The first seed has them only in registers.
    avoids_triples: bool,
    random: fastrand::Rng,
}

fn is_from_c(ty: &Ty) -> bool {
    matches!(
        *ty,
        Ty::Scalar(Scalar::Int(32 | 64) | Scalar::Pointer | DOUBLE)
            | Ty::Vector(2 | 4, FLOAT | Scalar::Int(32))
    )
}

impl Generator<'_> {
    fn scalar(&mut self) -> Scalar {
        let odd = [1, 1, 1, 2, 7, 12, 24, 33, 48, 65, 96, 128, 128, 129, 192, 256, 300];
        match self.random.u8(..16) {
            0..6 => Scalar::Int(8 << self.random.u8(..4)),
            6..9 => Scalar::Int(self.random.choice(odd).unwrap()),
            9 => Scalar::Pointer,
            10 if self.machine.triple.starts_with("x86_64") && self.random.bool() => X87,
            // llc returns it in a register, and MinGW's gcc and runtime in memory.
            10 if self.machine.triple == WINDOWS_GNU.triple => DOUBLE,
            10 => QUAD,
            11 => HALF,
            12 | 13 => FLOAT,
            _ => DOUBLE,
        }
    }

    fn leaf(&mut self) -> Ty {
        let scalar = self.scalar();
        if self.random.bool() {
            return Ty::Scalar(scalar);
        }
        let lanes =
            self.random.choice([1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8, 8, 12, 16, 17, 32]).unwrap();
        let is_wide = matches!(scalar, Scalar::Int(65..) | X87 | QUAD);
        match Ty::Vector(if is_wide { lanes.min(4) } else { lanes }, scalar) {
            Ty::Vector(3, FLOAT) if self.avoids_triples => Ty::Vector(4, FLOAT),
            vector => vector,
        }
    }

    fn ty(&mut self, depth: u32) -> Ty {
        match self.random.u8(..8) {
            0 if depth < 2 => Ty::Array(self.random.usize(1..5), Box::new(self.ty(depth + 1))),
            1 if depth < 2 => self.structure(depth),
            _ if depth > 0 && self.random.bool() => Ty::Scalar(self.scalar()),
            _ => self.leaf(),
        }
    }

    fn structure(&mut self, depth: u32) -> Ty {
        let fields = (0..self.random.usize(..6)).map(|_| self.ty(depth + 1)).collect();
        Ty::Struct { fields, packed: self.random.u8(..5) == 0 }
    }

    fn value(&mut self, ty: Ty) -> Value {
        let attributes = match ty {
            Ty::Scalar(Scalar::Int(_)) => self.random.choice(["", "signext", "zeroext"]).unwrap(),
            _ => "",
        };
        Value {
            constant: Constant::new(&ty, &mut self.random),
            attributes: attributes.into(),
            is_copied: false,
        }
    }

    fn argument(&mut self) -> Value {
        if self.random.u8(..12) > 0 {
            let ty = self.ty(0);
            return self.value(ty);
        }
        let bytes = Ty::Array(self.random.usize(1..24), Box::new(Ty::Scalar(Scalar::Int(8))));
        let attributes = format!("byval({}) align {}", bytes.name(), 1 << self.random.u8(..5));
        Value { attributes, is_copied: true, ..self.value(bytes) }
    }

    fn extra_argument(&mut self) -> Value {
        match self.leaf() {
            // llc aligns these on the stack but not in registers, so its own `va_arg` cannot find them.
            Ty::Scalar(QUAD) | Ty::Vector(3 | 5..=7 | 12 | 17, FLOAT) if self.machine.is_mips() => {
                self.extra_argument()
            }
            // llc's `va_arg` there takes only what C can pass.
            ty if self.machine.triple == MACOS_ARM64.triple && !is_from_c(&ty) => self.extra_argument(),
            ty => self.value(ty),
        }
    }

    fn case(&mut self, number: usize) -> Case {
        let result = if self.random.u8(..3) == 0 { self.structure(0) } else { self.ty(0) };
        let mut args: Vec<_> = (0..self.random.usize(1..9)).map(|_| self.argument()).collect();
        let mut fixed = args.len();
        if self.random.u8(..4) == 0 {
            args.truncate(2);
            fixed = args.len();
            args.extend((0..self.random.usize(1..9)).map(|_| self.extra_argument()));
        }
        Case { number, result: self.value(result), args, fixed }
    }
}

struct Case {
    number: usize,
    result: Value,
    args: Vec<Value>,
    /// The number of arguments before the `...`.
    fixed: usize,
}

impl Case {
    fn dots(&self) -> &'static str {
        if self.fixed < self.args.len() { ", ..." } else { "" }
    }

    fn returned(&self) -> String {
        format!("{} {}", self.result.attributes, self.result.constant.ty.name())
    }

    /// A function's name and types, if it names the first `named` arguments.
    fn header(&self, name: &str, named: usize) -> String {
        let params =
            self.args[..named].iter().enumerate().map(|(at, arg)| format!("{} %a{at}", arg.declared()));
        format!("{} @{name}{}({}{})", self.returned(), self.number, list(params), self.dots())
    }

    fn call(&self, callee: &str, operand: impl Fn(usize) -> String) -> String {
        let fixed = self.args[..self.fixed].iter().map(|arg| match arg.is_copied {
            true => "ptr".to_owned(),
            false => arg.constant.ty.name(),
        });
        let args =
            self.args.iter().enumerate().map(|(at, arg)| format!("{} {}", arg.declared(), operand(at)));
        format!("%r = call {} ({}{}) {callee}({})", self.returned(), list(fixed), self.dots(), list(args))
    }

    fn write_caller(&self, out: &mut String, side: &str) {
        let number = self.number;
        for (at, arg) in self.args.iter().enumerate().filter(|(_, arg)| arg.is_copied) {
            writeln!(out, "@bytes{number}.{at} = internal constant {}, align 16", arg.constant.typed())
                .unwrap();
        }
        let operand = |at: usize| match self.args[at].is_copied {
            true => format!("@bytes{number}.{at}"),
            false => self.args[at].constant.text.clone(),
        };
        writeln!(out, "define void @{side}_caller{number}(ptr %f) {{\n{}", self.call("%f", operand)).unwrap();
        self.result.constant.write_check(out, "%r", 1);
        writeln!(out, "ret void\n}}").unwrap();
    }

    /// The arguments after the first `named` are read with `va_arg`.
    fn write_callee(&self, out: &mut String, side: &str, named: usize) {
        writeln!(out, "define {} {{", self.header(&format!("{side}_callee"), named)).unwrap();
        if named < self.args.len() {
            writeln!(out, "%list = alloca [4 x i64]\ncall void @llvm.va_start.p0(ptr %list)").unwrap();
        }
        for (at, arg) in self.args.iter().enumerate() {
            let ty = arg.constant.ty.name();
            let mut value = format!("%a{at}");
            if at >= named {
                writeln!(out, "{value} = va_arg ptr %list, {ty}").unwrap();
            } else if arg.is_copied {
                writeln!(out, "%bytes{at} = load {ty}, ptr {value}").unwrap();
                value = format!("%bytes{at}");
            }
            arg.constant.write_check(out, &value, at + 2);
        }
        writeln!(out, "ret {}\n}}", self.result.constant.typed()).unwrap();
    }

    fn write_relay(&self, out: &mut String, named: usize) {
        let call = self.call(&format!("@their_callee{}", self.number), |at| format!("%a{at}"));
        writeln!(out, "declare {}", self.header("their_callee", self.fixed)).unwrap();
        writeln!(out, "define {} {{", self.header("our_relay", named)).unwrap();
        if named < self.args.len() {
            writeln!(out, "%list = alloca ptr\ncall void @llvm.va_start.p0(ptr %list)").unwrap();
        }
        for (at, arg) in self.args.iter().enumerate().skip(named) {
            writeln!(out, "%a{at} = va_arg ptr %list, {}", arg.constant.ty.name()).unwrap();
        }
        writeln!(out, "{call}").unwrap();
        writeln!(out, "ret {} %r\n}}", self.result.constant.ty.name()).unwrap();
    }
}

pub fn agrees_with_llc(machine: &Machine, seed: u64) {
    let avoids_triples = seed > 0 && [AARCH64.triple, MACOS_ARM64.triple].contains(&machine.triple);
    let mut generator = Generator { machine, avoids_triples, random: fastrand::Rng::with_seed(seed) };
    let mut theirs = "@wrong = external global i32\ndeclare void @llvm.va_start.p0(ptr)\n".to_owned();
    let mut ours = theirs.clone();
    let mut driver = format!("{}int main(void) {{\n", include_str!("llc.c"));
    for number in 0..SIGNATURES {
        let case = generator.case(number);
        case.write_caller(&mut theirs, "their");
        // llc has no `va_arg` on AArch64, and one for few types elsewhere. Extra arguments lie where named ones would.
        // That is not so on Apple's arm64, where llc has one; nor for floats on Windows, which a caller passes in both places.
        let named = if machine.triple == MACOS_ARM64.triple { case.fixed } else { case.args.len() };
        case.write_callee(&mut theirs, "their", named);
        case.write_caller(&mut ours, "our");
        case.write_callee(&mut ours, "our", case.fixed);
        case.write_relay(&mut ours, named);
        writeln!(driver, "CHECK({number}, {:?})", case.header("f", case.args.len())).unwrap();
    }
    driver += "puts(\"finished\");\n}\n";

    let folder = scratch();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    };
    let (theirs, ours, driver) =
        (write("theirs.ll", &theirs), write("ours.ll", &ours), write("main.c", &driver));
    let [their_object, our_object] = [&theirs, &ours].map(|path| path.with_extension("o"));
    // On Linux the generator avoids all that llc gets wrong, but for a later seed's result that holds this vector.
    let may_be_void = |signature: &str| {
        !machine.is_linux() || seed > 0 && signature.split_once('@').unwrap().0.contains("<6 x i12>")
    };
    let cross = || {
        // llc's quick selectors place some of these types otherwise than the one that makes its optimised code.
        let mut llc = machine.llc("-O0", &theirs, &their_object);
        output_of(llc.args(["-fast-isel=false", "-global-isel=false"]))?;
        for level in LEVELS {
            output_of(&mut machine.mirlin(level, &ours, &our_object))?;
            let printed = output_of(&mut machine.link(&[&our_object, &their_object, &driver], &["-w"]))?;
            // Where llc's code disagrees with itself there is nothing to agree with.
            let void: Vec<_> =
                printed.lines().filter_map(|line| line.strip_prefix("llc alone")?.split_once(':')).collect();
            let counted =
                printed.lines().filter(|line| !void.iter().any(|(_, signature)| line.ends_with(signature)));
            if counted.ne(["finished"]) || void.len() > 3 || !void.iter().all(|line| may_be_void(line.1)) {
                return Err(format!("at {level}\n{printed}"));
            }
        }
        Ok(())
    };
    if let Err(failure) = cross() {
        panic!("seed {seed}, in {}: {failure}", folder.keep().display());
    }
}
