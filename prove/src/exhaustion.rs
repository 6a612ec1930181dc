//! Trying a narrow instance on every value of its variables and its constant, as a program in C.

use crate::claim::constants;
use crate::proof::{Instance, Prover};
use crate::refinement::ARGUMENT;
use crate::term::{self, Name, Number, Term, c};
use rustc_hash::FxHashSet;
use support::{run, scratch, tool};

/// No more than this many bits are counted through.
const BITS: u32 = 32;

/// The constants of a sample that is wrong, if there is one. `tried` has the programs that have been run.
pub(crate) fn find_fault(
    prover: &mut Prover<'_>,
    instance: &Instance,
    tried: &mut FxHashSet<String>,
) -> Option<Vec<Number>> {
    let Instance { template, width, .. } = instance;
    let samples = match template.constants[..] {
        [only] if only.kind.is_sampled() => {
            (0..1u32 << only.bits.min(16)).map(|value| vec![value.into()]).collect()
        }
        _ => constants::samples(&template.constants),
    };
    let counted = width * template.params.iter().filter(|param| !param.is_pointer()).count() as u32;
    assert!(counted + samples.len().ilog2() <= BITS, "an instance has too many inputs to try");
    for form in prover.forms(instance, samples, |_| true) {
        term::forget();
        let first = &form.samples[0];
        let column = |index: usize, bits: u32| Some(Term::variable(Name("column", index), bits));
        let in_source =
            template.constants.iter().enumerate().map(|(index, constant)| column(index, constant.bits));
        let in_code = first.holes.iter().enumerate().map(|(index, hole)| {
            let varies = form.samples.iter().any(|sample| sample.holes[index] != *hole);
            column(first.constants.len() + index, hole.0).filter(|_| varies)
        });
        let mut comparison =
            form.translation.compare([in_source.collect(), in_code.collect()]).expect("it has a meaning");
        // Whatever is no input, such as the upper bits of a register, is noise.
        let noise =
            |Name(kind, index): Name| format!("(n + {}ul) * 0x9e3779b97f4a7c15ul", kind.len() + 16 * index);
        let body = c::body(comparison.is_wrong(), |name| match name {
            Name("column", index) => format!("row[{index}]"),
            Name(ARGUMENT, index) => {
                format!("{} << {width} | (n >> {} & {})", noise(name), index as u32 * width, (1 << width) - 1)
            }
            _ => noise(name),
        });
        let row = |sample: &crate::forms::Sample| {
            let numbers = sample.constants.iter().chain(sample.holes.iter().map(|hole| &hole.1));
            format!(
                "{{{}0}},\n",
                numbers.map(|number| format!("{}ul, ", number.as_u64())).collect::<String>()
            )
        };
        let program = format!(
            "#include <stdio.h>\n\
             static const unsigned long rows[][{columns}] = {{\n{rows}}};\n\
             static inline int is_wrong(const unsigned long *row, unsigned long n) {{\n{body}}}\n\
             int main(void) {{\n\
               for (unsigned long r = 0; r < sizeof rows / sizeof *rows; r++) {{\n\
                 int found = 0;\n\
                 for (unsigned long n = 0; n < 1ul << {counted}; n++) found |= is_wrong(rows[r], n);\n\
                 if (found) return printf(\"%lu\", r) < 0;\n\
             }} }}\n",
            columns = first.constants.len() + first.holes.len() + 1,
            rows = form.samples.iter().map(row).collect::<String>(),
        );
        if !tried.insert(program.clone()) {
            continue;
        }
        let folder = scratch();
        let [source, binary] = ["try.c", "try"].map(|name| folder.path().join(name));
        std::fs::write(&source, program).expect("the folder is new");
        run(tool("gcc").args(["-O3", "-march=native", "-o"]).args([&binary, &source]));
        if let Ok(row) = run(&mut tool(&binary)).parse::<usize>() {
            return Some(form.samples[row].constants.clone());
        }
    }
    None
}
