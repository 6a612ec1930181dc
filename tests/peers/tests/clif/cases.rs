//! Calling the functions of a `.clif` text, whatever their signatures. Each call goes through a trampoline, which is
//! added to the text, and finds its arguments and leaves its results in a buffer of little-endian slots.

use mirlin::cranelift_codegen::data_value::DataValue;
use mirlin::cranelift_codegen::ir::{Function, Type, types};
use mirlin::{Compiler, Format, OptLevel, Text};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use support::{Machine, checked, in_repository, output_of, remembered, run, scratch, tool};

const SLOT: usize = 16;

/// A call of one of the text's functions.
pub struct Case {
    pub function: usize,
    pub args: Vec<DataValue>,
}

/// The results of a call, or `None` for a trap.
pub type Results = Option<Vec<DataValue>>;

pub struct Cases {
    pub text: String,
    pub functions: Vec<Function>,
    pub cases: Vec<Case>,
    /// Whether each case has its own trampoline, with its arguments as constants for `-O3` to fold.
    pub has_constants: bool,
}

/// The lines that define `v{number}` as a constant.
fn constant(number: usize, ty: Type, value: &DataValue) -> String {
    match *value {
        DataValue::I128(wide) => {
            let [low, high] = [2000 + number, 3000 + number];
            let halves =
                format!("v{low} = iconst.i64 {}\nv{high} = iconst.i64 {}", wide as i64, (wide >> 64) as i64);
            format!("{halves}\nv{number} = iconcat v{low}, v{high}")
        }
        _ if ty.is_vector() => format!("v{number} = vconst.{ty} {value}"),
        _ if ty.is_float() => format!("v{number} = {ty}const {value}"),
        _ => format!("v{number} = iconst.{ty} {value}"),
    }
}

impl Cases {
    fn trampoline_number(&self, case: usize) -> usize {
        if self.has_constants { case } else { self.cases[case].function }
    }

    fn trampoline(&self, case: usize, pointer: Type) -> String {
        let Case { function, args } = &self.cases[case];
        let Function { name, stencil, .. } = &self.functions[*function];
        let signature = &stencil.signature;
        let mut lines = vec![
            format!("function %case_{}({pointer}) system_v {{", self.trampoline_number(case)),
            format!("fn0 = {name}{signature}\nblock0(v0: {pointer}):"),
        ];
        let numbers = 2..2 + args.len();
        for (number, (param, arg)) in numbers.clone().zip(signature.params.iter().zip(args)) {
            lines.push(match self.has_constants {
                true => constant(number, param.value_type, arg),
                false => format!("v{number} = load.{} little v0+{}", param.value_type, SLOT * (number - 2)),
            });
        }
        // C expects the pinned register to be preserved.
        let is_pinned = self.text.contains("set_pinned_reg");
        if is_pinned {
            lines.push(format!("v1 = get_pinned_reg.{pointer}"));
        }
        let results = numbers.end..numbers.end + signature.returns.len();
        let list =
            |numbers: std::ops::Range<usize>| numbers.map(|n| format!("v{n}")).collect::<Vec<_>>().join(", ");
        let equals = if results.is_empty() { "" } else { "=" };
        lines.push(format!("{} {equals} call fn0({})", list(results.clone()), list(numbers)));
        if is_pinned {
            lines.push("set_pinned_reg v1".to_owned());
        }
        lines.extend(
            results.enumerate().map(|(slot, number)| format!("store little v{number}, v0+{}", SLOT * slot)),
        );
        lines.join("\n") + "\nreturn\n}\n"
    }

    /// The text and its trampolines.
    pub fn whole_text(&self, machine: &Machine) -> String {
        let pointer = if machine.is_mips() { types::I32 } else { types::I64 };
        let mut seen = BTreeSet::new();
        let needed = (0..self.cases.len()).filter(|&case| seen.insert(self.trampoline_number(case)));
        let trampolines: String = needed.map(|case| self.trampoline(case, pointer)).collect();
        format!("{}\n{trampolines}", self.text.replace("iptr", &pointer.to_string()))
    }

    pub fn in_mirlin(&self, machine: &Machine, level: OptLevel) -> Result<Vec<Results>, String> {
        let text = self.whole_text(machine);
        let processor =
            if machine.is_host() { std::env::var("CLIF_CPU").unwrap_or_default() } else { String::new() };
        let input = Text::clif("in.clif", &text).for_target(machine.target()).for_processor(&processor, "");
        let object = Compiler::new(checked(level)).unwrap().compile_text(&input, Format::Object);
        self.in_object(machine, &object.map_err(|error| error.to_string())?)
    }

    pub fn in_object(&self, machine: &Machine, object: &[u8]) -> Result<Vec<Results>, String> {
        let folder = scratch();
        let [code, program, input] = ["code.o", "program", "input"].map(|name| folder.path().join(name));
        std::fs::write(&code, object).unwrap();
        std::fs::write(&input, self.input()).unwrap();
        let flags = ["-rdynamic", "-Wl,--wrap=main,-z,noexecstack", "-lm", "-latomic", "-o"];
        output_of(tool(machine.gcc).arg(&code).arg(driver(machine)).args(flags).arg(&program))?;
        let input = std::fs::File::open(input).unwrap();
        let printed = output_of(tool("timeout").arg("60").args(machine.runner).arg(&program).stdin(input))?;
        assert_eq!(printed.lines().count(), self.cases.len());
        Ok(printed.lines().zip(&self.cases).map(|(line, case)| self.results(case, line)).collect())
    }

    fn input(&self) -> String {
        let mut input = String::new();
        for (index, case) in self.cases.iter().enumerate() {
            let slots = case.args.len().max(self.functions[case.function].signature.returns.len());
            let mut buffer = vec![0; SLOT * slots.max(1)];
            for (arg, slot) in case.args.iter().zip(buffer.chunks_mut(SLOT)) {
                arg.write_to_slice_le(slot);
            }
            let digits: String = buffer.iter().map(|byte| format!("{byte:02x}")).collect();
            writeln!(input, "case_{} {digits}", self.trampoline_number(index)).unwrap();
        }
        input
    }

    fn results(&self, case: &Case, line: &str) -> Results {
        if line == "trap" {
            return None;
        }
        let byte = |at: usize| u8::from_str_radix(&line[at..at + 2], 16).unwrap();
        let buffer: Vec<u8> = (0..line.len()).step_by(2).map(byte).collect();
        let slots = self.functions[case.function].signature.returns.iter().zip(buffer.chunks(SLOT));
        Some(slots.map(|(result, slot)| DataValue::read_from_slice_le(slot, result.value_type)).collect())
    }
}

fn driver(machine: &Machine) -> std::path::PathBuf {
    let source = in_repository("tests/peers/tests/clif/cases.c");
    remembered(&(std::fs::read(&source).unwrap(), machine.triple), "o", |object: &Path| {
        run(tool(machine.gcc).args(["-O1", "-fPIC", "-c"]).arg(&source).arg("-o").arg(object));
    })
}
