//! Seeded signatures with structs, unions, floats and extra arguments, against each system's C compiler.
//!
//! For each, one side passes arguments from `sent` to the other, which stores them in `got` and returns the result
//! from `sent` too. Then every scalar in the two must be equal.

mod llc;

use mirlin::*;
use std::fmt::Write;
use support::*;

const SIGNATURES: usize = 150;
/// The room for each value in the two buffers. The result is in the first place.
const STRIDE: u64 = 512;

const PACKED: &str = "struct __attribute__((packed))";

/// A C type.
#[derive(Clone)]
struct CType {
    name: String,
    shape: Shape,
    param: Param,
    is_aggregate: bool,
    /// The offset and size of each scalar.
    scalars: Vec<(u64, u64)>,
}

struct Generator {
    target: Target,
    /// The types that the C compiler lacks, or that it passes otherwise than the system's other one does.
    excluded: &'static [&'static str],
    random: fastrand::Rng,
    source: String,
    types: usize,
    /// The count of `_Alignas` so far.
    aligned: usize,
}

impl Generator {
    /// With `promoted`, only what may follow `...`. The floats and vectors come first.
    fn scalars(&self, promoted: bool) -> Vec<CType> {
        let pointer = Param::int(self.target.pointer());
        let mut all =
            vec![("double", Param::F64), ("int", Param::I32), ("long long", Param::I64), ("void *", pointer)];
        if !promoted {
            all.insert(0, ("float", Param::F32));
            all.extend([("signed char", Param::I8), ("unsigned short", Param::U16)]);
        }
        all.extend((self.target.word() == Type::S64).then_some(("__int128", Param::int(Type::S128))));
        all.into_iter().map(|(name, param)| scalar(name, param)).collect()
    }

    /// The floats other than `float` and `double` that gcc has here.
    fn rare_floats(&self) -> Vec<CType> {
        let mut all = vec![("long double", self.target.long_double())];
        if self.target.word() == Type::S64 {
            all.extend([("_Float16", Param::F16), ("_Float128", Param::float(Type::S128))]);
        }
        all.retain(|(name, _)| !self.excluded.contains(name));
        all.into_iter().map(|(name, param)| scalar(name, param)).collect()
    }

    fn rare_float(&mut self) -> CType {
        let all = self.rare_floats();
        all[self.random.usize(..all.len())].clone()
    }

    fn complex(&mut self) -> CType {
        let part = if self.random.bool() {
            self.rare_float()
        } else {
            self.scalars(false)[self.random.usize(..2)].clone()
        };
        let shape = Shape::complex(part.param.value_type());
        let scalars = shape.offsets().iter().map(|&offset| (offset, part.scalars[0].1)).collect();
        CType {
            name: format!("_Complex {}", part.name),
            param: self.target.aggregate(&shape),
            shape,
            is_aggregate: true,
            scalars,
        }
    }

    fn scalar(&mut self, promoted: bool) -> CType {
        let all = self.scalars(promoted);
        all[self.random.usize(..all.len())].clone()
    }

    /// With `only`, every scalar in it is of that type.
    fn member(&mut self, depth: u32, only: Option<&CType>) -> CType {
        match self.random.u8(..8) {
            0 | 1 if depth < 2 => self.aggregate(depth + 1, only),
            _ if let Some(only) = only => only.clone(),
            2 => self.scalars(false)[0].clone(),
            3 if self.random.u8(..6) == 0 => self.vector(),
            4 if self.random.u8(..2) == 0 => self.rare_float(),
            5 if self.random.u8(..4) == 0 => self.complex(),
            _ => self.scalar(false),
        }
    }

    fn vector(&mut self) -> CType {
        // On MIPS, gcc aligns a wider vector to less than clang does.
        let lanes = if self.target.word() == Type::S32 { 2 } else { 2 << self.random.u8(..3) };
        self.floats(lanes)
    }

    fn floats(&self, lanes: u32) -> CType {
        let vector = scalar(&format!("floats{lanes}"), Param::float(Type::vector(lanes, Type::S32)));
        CType { shape: self.target.shape(vector.param), ..vector }
    }

    fn aggregate(&mut self, depth: u32, only: Option<&CType>) -> CType {
        let (kind, mut fields, mut shapes, mut members) =
            (self.random.u8(..10), String::new(), Vec::new(), Vec::new());
        let (is_union, is_packed, aligned) = (kind < 2, kind == 2, self.aligned);
        for index in 0..if self.random.u8(..40) == 0 && !self.excluded.contains(&"empty") {
            0
        } else {
            self.random.usize(1..4)
        } {
            let member = self.member(depth, only);
            let count = (self.random.u8(..5) == 0).then(|| self.random.u64(1..5));
            let mut shape =
                count.map_or(member.shape.clone(), |count| Shape::array(member.shape.clone(), count));
            if !is_packed && self.random.u8(..25) == 0 {
                self.aligned += 1;
                shape = shape.aligned(8 << self.random.u8(..3));
                write!(fields, "_Alignas({}) ", shape.align()).unwrap();
            }
            write!(fields, "{} m{index}{}; ", member.name, count.map_or(String::new(), |n| format!("[{n}]")))
                .unwrap();
            shapes.push(shape);
            members.push((member, count.unwrap_or(1)));
        }
        let (keyword, shape) = match (is_union, is_packed) {
            (true, _) => ("union", Shape::union(shapes)),
            (_, true) => (PACKED, Shape::packed(shapes)),
            _ => ("struct", Shape::structure(shapes)),
        };
        if shape.size() > STRIDE
            || is_union
                && members.iter().any(|member| member.0.is_aggregate)
                && self.excluded.contains(&"structs in unions")
            || is_packed && self.aligned > aligned && self.excluded.contains(&"packed _Alignas")
        {
            return self.aggregate(depth, only);
        }
        self.define(keyword, &fields, shape, &members)
    }

    /// Names an aggregate. Each member comes with the length of its array, or 1.
    fn define(&mut self, keyword: &str, fields: &str, shape: Shape, members: &[(CType, u64)]) -> CType {
        let mut scalars = Vec::new();
        for ((member, count), start) in members.iter().zip(shape.offsets()) {
            let starts = (0..*count).map(|index| start + index * member.shape.size());
            scalars.extend(
                starts.flat_map(|start| member.scalars.iter().map(move |&(at, size)| (start + at, size))),
            );
        }
        self.types += 1;
        let (name, size, align) = (format!("T{}", self.types), shape.size(), shape.align());
        writeln!(self.source, "typedef {keyword} {{ {fields}}} {name};").unwrap();
        writeln!(self.source, "_Static_assert(sizeof({name}) == {size} && __alignof__({name}) == {align});")
            .unwrap();
        CType { name, param: self.target.aggregate(&shape), shape, is_aggregate: true, scalars }
    }

    fn value(&mut self, promoted: bool) -> CType {
        let only = match self.random.u8(..14) {
            10 => return self.complex(),
            11 if !promoted => return self.rare_float(),
            11 | 12 => Some(self.rare_float()),
            0..4 => return self.scalar(promoted),
            4 | 5 => Some(self.scalars(false)[self.random.usize(..2)].clone()),
            6 if self.random.bool() => Some(self.vector()),
            _ => None,
        };
        self.aggregate(0, only.as_ref())
    }

    /// The values of calls that show how the stack aligns a struct of one or two alike members, packed or not. Nine
    /// arguments take the registers and an odd number of slots before it, which chance seldom arranges.
    fn on_odd_slots(&mut self) -> Vec<Vec<CType>> {
        let [double, long] = [scalar("double", Param::F64), scalar("long long", Param::I64)];
        let mut members = self.rare_floats();
        members.extend([double.clone(), long.clone(), self.floats(2)]);
        if self.target.word() == Type::S64 {
            members.extend([self.floats(4), scalar("__int128", Param::int(Type::S128))]);
        }
        let mut calls = Vec::new();
        for member in members {
            let filler = if member.param == Param::int(member.param.value_type()) { &long } else { &double };
            for count in [1, 2] {
                let fields = format!("{} m[{count}]; ", member.name);
                let array = || [Shape::array(member.shape.clone(), count)];
                for (keyword, shape) in
                    [("struct", Shape::structure(array())), (PACKED, Shape::packed(array()))]
                {
                    let whole = self.define(keyword, &fields, shape, &[(member.clone(), count)]);
                    calls.push(
                        [vec![whole.clone()], vec![filler.clone(); 9], vec![whole, filler.clone()]].concat(),
                    );
                }
            }
        }
        calls
    }

    /// Whether `value` may follow `...`.
    fn admits_extra(&self, value: &CType) -> bool {
        let is_aligned = value.shape.align() >= 16 || value.scalars.iter().any(|scalar| scalar.1 == 16);
        !(self.excluded.contains(&"aligned extras")
            && value.is_aggregate
            && is_aligned
            && value.shape.size() <= 64)
    }
}

fn scalar(name: &str, param: Param) -> CType {
    let ty = param.value_type();
    let shape = if param == Param::float(ty) { Shape::float(ty) } else { Shape::int(ty) };
    CType { name: name.to_owned(), scalars: vec![(0, ty.bytes().into())], shape, param, is_aggregate: false }
}

/// A function's types: the result, then the arguments, of which `fixed` are named.
struct Case {
    number: usize,
    values: Vec<CType>,
    fixed: usize,
}

impl Case {
    fn is_variadic(&self) -> bool {
        self.fixed + 1 < self.values.len()
    }

    fn write_c(&self, out: &mut String) {
        let (n, result, args) =
            (self.number, &self.values[0].name, || self.values.iter().enumerate().skip(1));
        let place = |buffer: &str, index: usize| format!("*({} *){buffer}[{index}]", self.values[index].name);
        let mut params: Vec<_> =
            args().take(self.fixed).map(|(index, ty)| format!("{} a{index}", ty.name)).collect();
        params.extend(self.is_variadic().then(|| "...".to_owned()));
        let params = params.join(", ");
        writeln!(out, "{result} our_callee{n}({params}); void our_caller{n}(void);").unwrap();
        writeln!(out, "{result} their_callee{n}({params}) {{").unwrap();
        if self.is_variadic() {
            writeln!(out, "  va_list list; va_start(list, a{});", self.fixed).unwrap();
        }
        for (index, ty) in args() {
            let value =
                if index <= self.fixed { format!("a{index}") } else { format!("va_arg(list, {})", ty.name) };
            writeln!(out, "  {} = {value};", place("got", index)).unwrap();
        }
        writeln!(out, "  return {};\n}}\nstatic void test{n}(void) {{", place("sent", 0)).unwrap();
        let scalars = self.values.iter().enumerate().flat_map(|(index, ty)| {
            ty.scalars.iter().map(move |(offset, size)| format!("{{{index}, {offset}, {size}}}, "))
        });
        writeln!(out, "  static const Scalar scalars[] = {{ {}{{0}} }};", scalars.collect::<String>())
            .unwrap();
        let sent: Vec<_> = args().map(|(index, _)| place("sent", index)).collect();
        writeln!(out, "  {} = our_callee{n}({});", place("got", 0), sent.join(", ")).unwrap();
        writeln!(
            out,
            "  check(\"our_callee{n}\", scalars); our_caller{n}(); check(\"our_caller{n}\", scalars);\n}}"
        )
        .unwrap();
    }

    fn build(&self, module: &mut Module, [sent, got]: [SymbolId; 2]) {
        let params: Vec<_> = self.values.iter().map(|ty| ty.param).collect();
        let signature = Signature::new(params[1..=self.fixed].to_vec(), [params[0]]);
        let signature = if self.is_variadic() { signature.variadic([]) } else { signature };
        let mut declare = |name: &str, signature: &Signature| {
            module
                .declare_function(&format!("{name}{}", self.number), signature.clone(), Linkage::External)
                .unwrap()
        };
        let (theirs, callee) = (declare("their_callee", &signature), declare("our_callee", &signature));
        let caller = declare("our_caller", &Signature::default());
        let place = |b: &mut FunctionBuilder, buffer: SymbolId, index: usize| {
            let start = b.address_of(buffer);
            (b.offset(start, index as i64 * STRIDE as i64), Access::aligned(self.values[index].shape.align()))
        };
        let read = |b: &mut FunctionBuilder, index: usize| match (place(b, sent, index), &self.values[index])
        {
            ((address, _), ty) if ty.is_aggregate => address,
            ((address, access), ty) => b.load(ty.param.value_type(), address, access),
        };
        let write = |b: &mut FunctionBuilder, index: usize, value: Value| {
            let ((address, access), ty) = (place(b, got, index), &self.values[index]);
            if !ty.is_aggregate {
                return b.store(value, address, access);
            }
            let (size, byte) = (b.int(Type::S32, ty.shape.size().into()), b.int(Type::S8, 0x55));
            b.copy_bytes(address, value, size, access);
            // The bytes are this function's own, so the other side must not see them change.
            b.fill_bytes(value, byte, size, access);
        };

        let mut b = FunctionBuilder::new(&callee);
        let list = self.is_variadic().then(|| b.va_start());
        for (index, &param) in params.iter().enumerate().skip(1) {
            let value = if index <= self.fixed { b.param(index - 1) } else { b.va_arg(list.unwrap(), param) };
            write(&mut b, index, value);
        }
        let result = read(&mut b, 0);
        b.ret(&[result]);
        module.define_function(b).unwrap();

        let mut b = FunctionBuilder::new(&caller);
        let args: Vec<_> = (1..params.len()).map(|index| read(&mut b, index)).collect();
        let results = match self.is_variadic() {
            true => b.call_variadic(&theirs, &params[self.fixed + 1..], &args),
            false => b.call(&theirs, &args),
        };
        write(&mut b, 0, results[0]);
        b.ret(&[]);
        module.define_function(b).unwrap();
    }
}

fn agrees_with_c(machine: &Machine, by_clang: bool, seed: u64) {
    let excluded: &[_] = match (machine.is_linux(), by_clang) {
        (true, _) => &[],
        // MinGW's gcc passes the first as an integer, and no address for the second.
        (_, false) => &["_Float16", "empty result"],
        // Microsoft's C has no struct of no bytes. The last is refused.
        _ if machine.is_msvc() => &["_Float128", "empty", "packed _Alignas"],
        // clang's caller does not align the second as its own `va_arg` does.
        _ if machine.triple == MACOS_ARM64.triple => &["_Float128", "aligned extras"],
        // clang drops some bytes of an aggregate that has the second or the third, and may crash on the last.
        _ if !machine.is_windows() => &["_Float128", "_Float16", "structs in unions", "empty"],
        _ => &["_Float128"],
    };
    let (target, source) = (machine.target(), include_str!("../../programs/interop.c").to_owned());
    let mut generator =
        Generator { target, excluded, random: fastrand::Rng::with_seed(seed), source, types: 0, aligned: 0 };
    let mut module = Module::new(target);
    let buffers = ["sent", "got"].map(|name| module.declare_data(name, Linkage::External).unwrap());
    let mut cases = Vec::new();
    for number in 0..SIGNATURES {
        let count = generator.random.usize(1..14);
        let fixed = if generator.random.u8(..3) == 0 { generator.random.usize(1..=count) } else { count };
        // C wants the last named parameter to be of a promoted type too.
        let mut values: Vec<_> =
            (0..=count).map(|index| generator.value(fixed < count && index >= fixed)).collect();
        if values[0].shape.size() == 0 && excluded.contains(&"empty result") {
            values[0] = generator.scalar(false);
        }
        for extra in &mut values[fixed + 1..] {
            if !generator.admits_extra(extra) {
                *extra = generator.scalar(true);
            }
        }
        cases.push(Case { number, values, fixed });
    }
    for values in if seed == 0 { generator.on_odd_slots() } else { Vec::new() } {
        if values.iter().all(|value| generator.admits_extra(value)) {
            cases.push(Case { number: cases.len(), values: values.clone(), fixed: 1 });
        }
        cases.push(Case { number: cases.len(), fixed: values.len() - 1, values });
    }
    for case in &cases {
        case.write_c(&mut generator.source);
        case.build(&mut module, buffers);
    }
    let tests: String = (0..cases.len()).map(|number| format!("test{number}(); ")).collect();
    writeln!(generator.source, "int main(void) {{ refill(); {tests}puts(\"finished\"); }}").unwrap();

    let folder = scratch();
    let [c, theirs, ours] = ["theirs.c", "theirs.o", "ours.o"].map(|name| folder.path().join(name));
    std::fs::write(&c, &generator.source).unwrap();
    run(if by_clang { machine.clang_to_object() } else { machine.cc() }.arg(&c).arg("-o").arg(&theirs));
    let reread = Module::parse(&Text::mir("printed", &module.to_string())).unwrap();
    for (module, level) in [(&module, OptLevel::O0), (&reread, OptLevel::O2)] {
        std::fs::write(
            &ours,
            Compiler::new(checked(level)).unwrap().compile(module, Format::Object).unwrap(),
        )
        .unwrap();
        let output = attempt(&mut machine.link(&[&ours, &theirs], &[]));
        if output.stdout != b"finished\n" {
            let printed = String::from_utf8_lossy(&output.stdout);
            panic!("{level:?}, in {}: {}\n{printed}", folder.keep().display(), output.status);
        }
    }
}

fn rounds(machine: &Machine) {
    (0..if is_full() { 20 } else { 1 }).for_each(|seed| agrees_with_c(machine, !machine.is_linux(), seed));
}

crate::for_each_system!(clang, rounds);
crate::for_each_system!(llc_elsewhere, rounds_with_llc);

#[test]
fn mingw_gcc() {
    (0..if is_full() { 20 } else { 1 }).for_each(|seed| agrees_with_c(&WINDOWS_GNU, false, seed));
}

fn rounds_with_llc(machine: &Machine) {
    (0..if is_full() { 20 } else { 1 }).for_each(|seed| llc::agrees_with_llc(machine, seed));
}

#[test]
fn llc_x86_64() {
    rounds_with_llc(&X86_64);
}

#[test]
fn llc_aarch64() {
    rounds_with_llc(&AARCH64);
}

#[test]
fn llc_mipsel() {
    rounds_with_llc(&MIPSEL);
}

#[test]
fn llc_mips() {
    rounds_with_llc(&MIPS);
}

#[test]
fn x86_64() {
    rounds(&X86_64);
}

#[test]
fn aarch64() {
    rounds(&AARCH64);
}

#[test]
fn mipsel() {
    rounds(&MIPSEL);
}

#[test]
fn mips() {
    rounds(&MIPS);
}

#[test]
fn a_list_of_extra_arguments_can_be_copied_and_handed_to_c() {
    for machine in MACHINES.iter().chain(OTHER_SYSTEMS) {
        let (mut module, pointer) = (Module::new(machine.target()), Param::int(machine.target().pointer()));
        let mut declare =
            |name, signature| module.declare_function(name, signature, Linkage::External).unwrap();
        let vprintf = declare("vprintf", Signature::new([pointer; 2], [Param::I32]));
        let mut b = FunctionBuilder::new(&declare("twice", Signature::new([pointer], []).variadic([])));
        let (format, list) = (b.param(0), b.va_start());
        b.va_arg(list, Param::I32);
        for list in [b.va_copy(list), list] {
            let argument = b.va_list_argument(list);
            b.call(&vprintf, &[format, argument]);
        }
        b.ret(&[]);
        module.define_function(b).unwrap();

        let folder = scratch();
        let [main, object] = ["main.c", "twice.o"].map(|name| folder.path().join(name));
        std::fs::write(&main, r#"void twice(char *, ...); int main(void) { twice("%g %d,", 9, 1.5, 2); }"#)
            .unwrap();
        std::fs::write(
            &object,
            Compiler::new(checked(OptLevel::O2)).unwrap().compile(&module, Format::Object).unwrap(),
        )
        .unwrap();
        assert_eq!(run(&mut machine.link(&[&object, &main], &[])), "1.5 2,1.5 2,");
    }
}
