//! The normal form, the text for the solvers and the text for C all mean what plain arithmetic does.

use fastrand::Rng;
use mirlin_prove::claim::constants::draw;
use mirlin_prove::solver::{Answer, Solver};
use mirlin_prove::term::{self, Name, Number, Op, Term, Valuation, c};
use support::{run, scratch, tool};

const OPS: [Op; 12] = [
    Op::And,
    Op::Or,
    Op::Xor,
    Op::Add,
    Op::Mul,
    Op::Udiv,
    Op::Sdiv,
    Op::Urem,
    Op::Srem,
    Op::Shl,
    Op::Lshr,
    Op::Ashr,
];
const VARIABLES: usize = 3;
const BITS: u32 = 16;

/// A seed gives the same expression whatever its leaves are. Of numbers, it is computed with no identity's help.
fn expression(rng: &mut Rng, leaves: &[Term], bits: u32, depth: u32) -> Term {
    let Some(depth) = depth.checked_sub(1) else {
        return match rng.usize(..=VARIABLES) {
            VARIABLES => Term::number(bits, draw(rng, bits)),
            index => leaves[index].low(bits),
        };
    };
    let any = |rng: &mut Rng, bits: u32| {
        let depth = rng.u32(..=depth);
        expression(rng, leaves, bits, depth)
    };
    let a = expression(rng, leaves, bits, depth);
    let cut = rng.u32(1..=bits);
    match rng.u8(..14) {
        0 => !a,
        1 => -a,
        2 => a.low(cut).resize(bits, rng.bool()),
        3 if cut < bits => {
            a.part(cut, bits - cut).concat(if rng.bool() { a.low(cut) } else { any(rng, cut) })
        }
        4 => any(rng, BITS).part(rng.u32(..=BITS - bits), bits),
        5 => any(rng, 1).choose(a, any(rng, bits)),
        6 => a
            .binary([Op::Equal, Op::Below, Op::Less][rng.usize(..3)], any(rng, bits))
            .resize(bits, rng.bool()),
        7 => a.shift_by([Op::Shl, Op::Lshr, Op::Ashr][rng.usize(..3)], cut),
        8 => {
            let divisor = any(rng, bits);
            a.binary([Op::Udiv, Op::Sdiv][rng.usize(..2)], divisor) * divisor
        }
        9 => {
            let [a, b] = [a.low(cut), any(rng, cut)].map(|input| input.resize(bits, rng.bool()));
            a.binary(OPS[rng.usize(..OPS.len())], b)
        }
        _ => a.binary(OPS[rng.usize(..OPS.len())], any(rng, bits)),
    }
}

fn variables() -> Vec<Term> {
    (0..VARIABLES).map(|index| Term::variable(Name("x", index), BITS)).collect()
}

fn seeded(seed: u64, leaves: &[Term]) -> Term {
    expression(&mut Rng::with_seed(seed), leaves, [1, 2, 3, 8, BITS][seed as usize % 5], 4)
}

/// Some values for the variables, and what the expression of a seed is worth for those.
fn point(seed: u64, rng: &mut Rng) -> (Vec<Number>, Number) {
    let values: Vec<_> = (0..VARIABLES).map(|_| draw(rng, BITS)).collect();
    let numbers: Vec<_> = values.iter().map(|&value| Term::number(BITS, value)).collect();
    (values, seeded(seed, &numbers).value().unwrap())
}

#[test]
fn the_normal_form_keeps_the_value() {
    let rng = &mut Rng::with_seed(0);
    for seed in 0..20_000 {
        term::forget();
        let normal = seeded(seed, &variables());
        for _ in 0..8 {
            let (values, wanted) = point(seed, rng);
            assert_eq!(
                Valuation::new(|name| values[name.1]).of(normal),
                wanted,
                "seed {seed} with {values:x?}"
            );
        }
    }
}

#[test]
fn the_solvers_and_c_compute_the_same() {
    let rng = &mut Rng::with_seed(1);
    let mut solver = Solver::default();
    let mut program = String::from("#include <assert.h>\n");
    let mut calls = String::new();
    for seed in 0..300 {
        term::forget();
        let normal = seeded(seed, &variables());
        let (values, wanted) = point(seed, rng);
        let pairs = variables().into_iter().zip(&values);
        let is_there =
            Term::every(pairs.map(|(variable, &value)| variable.equals(Term::number(BITS, value))));
        let agrees = normal.equals(Term::number(normal.bits(), wanted));
        assert!(matches!(solver.find(is_there & !agrees), Answer::Never), "seed {seed}");
        assert!(matches!(solver.find(is_there & agrees), Answer::When(_)), "seed {seed}");
        program +=
            &format!("int f{seed}(void) {{\n{}}}\n", c::body(normal, |name| values[name.1].to_string()));
        calls += &format!("assert(f{seed}() == {wanted});\n");
    }
    let folder = scratch();
    let [source, binary] = ["terms.c", "terms"].map(|name| folder.path().join(name));
    std::fs::write(&source, format!("{program}int main(void) {{\n{calls}}}\n")).unwrap();
    run(tool("gcc").arg("-o").args([&binary, &source]));
    run(&mut tool(&binary));
}
