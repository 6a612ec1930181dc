//! A fault as a test: the function, and a `main` that calls it and returns 0 if it does what the source says.

use crate::claim::template::Template;
use crate::meaning::Lane;
use crate::refinement::{Comparison, Translation};
use crate::solver::{Answer, Example, Solver};
use crate::term::{Number, Term, Valuation, signed};
use mirlin_mir::{Type, text};
use std::collections::BTreeMap;

/// An example is moved into this many bytes from this address on, which stand for an object of `main`.
const SIZE: i64 = 4096;
const ORIGIN: i64 = 0x10000;

struct Main<'a> {
    text: String,
    count: usize,
    pointer: Type,
    given: Valuation<'a>,
}

impl Main<'_> {
    fn value(&mut self, ty: Type, operation: &str) -> String {
        self.count += 1;
        self.text += &format!("    %{}:_({ty}) = {operation}\n", self.count);
        format!("%{}", self.count)
    }

    fn number(&mut self, ty: Type, number: Number) -> String {
        if ty.is_pointer() {
            let offset =
                self.number(Type::scalar(ty.bits()), number.wrapping_sub(Number::new(ORIGIN as u128)));
            return self.value(ty, &format!("G_PTR_ADD %memory, {offset}"));
        }
        self.value(ty, &format!("G_CONSTANT i{} {}", ty.bits(), signed(number, ty.bits())))
    }

    fn lane(&mut self, ty: Type, lane: Lane) -> String {
        let number = self.given.of(lane.bits);
        if !self.given.holds(lane.poison) || ty.is_pointer() {
            return self.number(ty, number);
        }
        let [value, too_far] =
            [(ty, number), (Type::S32, ty.bits().into())].map(|(ty, number)| self.number(ty, number));
        self.value(ty, &format!("G_SHL {value}, {too_far}"))
    }

    /// `status`, with a bit set if `got` is not what is wanted.
    fn expect(&mut self, status: String, ty: Type, got: &str, wanted: Lane) -> String {
        if self.given.holds(wanted.poison) {
            return status;
        }
        let wanted = self.lane(ty, wanted);
        let differs = self.value(Type::S1, &format!("G_ICMP intpred(ne), {got}, {wanted}"));
        let bit = self.value(Type::S32, &format!("G_ZEXT {differs}"));
        self.value(Type::S32, &format!("G_OR {status}, {bit}"))
    }
}

pub(crate) fn write(
    template: &Template,
    constants: &[Number],
    translation: &Translation,
    comparison: &mut Comparison,
    example: Example,
) -> String {
    let is_inside = |address: Term| (address - address.like(ORIGIN)).below(address.like(SIZE));
    let are_inside =
        Term::every(comparison.source.heap.accesses.iter().map(|access| is_inside(access.address)));
    let moved = Solver::default().find(are_inside & comparison.is_wrong());
    let example = if let Answer::When(moved) = moved { moved } else { example };
    let Comparison { arguments, initial, source, .. } = comparison;
    let pointer = translation.target.isa.pointer();
    let mut main = Main { text: String::new(), count: 0, pointer, given: example.valuation() };

    let bytes: BTreeMap<_, _> =
        initial.bytes.iter().map(|&(at, byte)| (main.given.of(at), (at, byte))).collect();
    let bytes: Vec<_> = bytes.into_values().filter(|&(at, _)| main.given.holds(is_inside(at))).collect();
    let mut places = Vec::new();
    for (at, byte) in bytes {
        let [address, byte] =
            [(main.pointer, at), (Type::S8, byte)].map(|(ty, term)| main.lane(ty, term.into()));
        main.text += &format!("    G_STORE {byte}, {address} :: (store (s8))\n");
        places.push((at, address));
    }
    let inputs: String = template
        .params
        .iter()
        .zip(arguments)
        .map(|(&ty, lane)| format!(", {}", main.lane(ty, *lane)))
        .collect();
    let defs: Vec<_> =
        template.results.iter().enumerate().map(|(index, ty)| format!("%result{index}:_({ty})")).collect();
    let equals = if defs.is_empty() { "" } else { " = " };
    main.text += &format!("    {}{equals}G_CALL @f, {}{inputs}\n", defs.join(", "), template.signature());
    let mut status = main.number(Type::S32, Number::ZERO);
    for (index, (&ty, &wanted)) in template.results.iter().zip(&source.results).enumerate() {
        status = main.expect(status, ty, &format!("%result{index}"), wanted);
    }
    for (at, address) in places {
        let got = main.value(Type::S8, &format!("G_LOAD {address} :: (load (s8))"));
        status = main.expect(status, Type::S8, &got, source.heap.peek(initial, at));
    }

    let mut compiled = String::new();
    text::print_function(&translation.compiled, &translation.source.symbols, &mut compiled);
    let compiled: String = compiled
        .lines()
        .skip_while(|line| !line.contains("bb.0"))
        .map(|line| format!("# {line}\n"))
        .collect();
    format!(
        "# It becomes this, which is wrong for the call in main:\n{compiled}{}---\nname: main\nsignature: '() -> (i32)'\n\
         stack: [{{ id: 0, size: {SIZE}, alignment: 16 }}]\nbody: |\n  bb.0:\n    %memory:_(p0) = G_FRAME_INDEX %stack.0\n\
         {}    G_RETURN {status}\n...\n",
        template.text(constants),
        main.text
    )
}
