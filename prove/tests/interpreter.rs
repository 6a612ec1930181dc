//! Generic MIR has one meaning: the prover's gives the interpreter's results, its poison and its undefined behaviour.

use fastrand::Rng;
use mirlin_mir::interp::{Interpreter, Sandbox, Value};
use mirlin_prove::claim::constants::draw;
use mirlin_prove::claim::template::{Boundary, Template};
use mirlin_prove::refinement::{ARGUMENT, POISON, Translation};
use mirlin_prove::term::{self, Name, Number, Valuation};
use mirlin_prove::{catalogue, random, route};
use mirlin_target::Target;

/// How many calls were undefined, and how many results were poison, or numbers.
#[derive(Default, Debug)]
struct Counts {
    undefined: usize,
    poison: usize,
    numbers: usize,
}

/// The interpreter has no memory but the program's own. So `p` points into a stack object, which is filled first and read last.
fn with_memory(claim: &str) -> String {
    let places = [-16, -8, 0, 8, 16].map(|offset| format!("ptr_add(p, {offset})"));
    let stores = places.iter().enumerate().map(|(index, at)| format!("store(freeze(m{index}:64), {at}), "));
    let loads = places.iter().map(|at| format!(", load.last:64({at})"));
    format!("p = ptr_add(slot(), 16), {}{claim}{}", stores.collect::<String>(), loads.collect::<String>())
}

fn check(claim: &str, target: Target, width: u32, rng: &mut Rng, counts: &mut Counts) {
    let touches_memory = claim.contains("load") || claim.contains("store");
    let claim = if touches_memory { with_memory(claim) } else { claim.into() };
    let template = Template::new(&claim, target.isa, width, Boundary::Exact);
    let constants: Vec<_> = template.constants.iter().map(|constant| draw(rng, constant.bits)).collect();
    let text = template.text(&constants).replace("alignment: 8", "alignment: 16");
    let Ok(source) = route::parse(target, &text) else { return };
    let translation = Translation { target, compiled: source.functions[0].clone(), source };
    term::forget();
    let meaning = translation.compare(Default::default()).unwrap().source;
    for _ in 0..24 {
        let numbers: Vec<_> = template.params.iter().map(|ty| draw(rng, ty.bits())).collect();
        // What fills memory is never poison: the interpreter freezes that to one value, and the prover to any.
        let first_own = if touches_memory { 5 } else { 0 };
        let poisoned = rng.usize(..6 * numbers.len().max(1)) + first_own;
        let argument = |(index, number): (usize, &Number)| {
            if index == poisoned { Value::from(None) } else { number.as_u128().into() }
        };
        let mut interpreter = Interpreter::new(&translation.source, Box::new(Sandbox::default())).unwrap();
        let results =
            interpreter.call(translation.compiled.symbol, numbers.iter().enumerate().map(argument).collect());

        let [mut low, mut high] = [Number::ZERO, Number::MAX].map(|arbitrary| {
            let numbers = &numbers;
            Valuation::new(move |name| match name {
                Name(ARGUMENT, index) => numbers[index],
                Name(POISON, index) => (index == poisoned).into(),
                Name(term::ARBITRARY, _) => arbitrary,
                _ => Number::ZERO,
            })
        });
        let case = || {
            format!("{claim} with {numbers:x?}, of which number {poisoned} is poison: {results:?}\n{text}")
        };
        assert_eq!(low.holds(meaning.undefined), results.is_err(), "{}", case());
        counts.undefined += usize::from(results.is_err());
        for ((result, &ty), lane) in results.iter().flatten().zip(&template.results).zip(&meaning.results) {
            let fixed = !(low.of(lane.bits) ^ high.of(lane.bits)).as_u128();
            let wanted = (!low.holds(lane.poison)).then(|| low.of(lane.bits).as_u128() & fixed);
            assert_eq!(result.to_bits(ty, target.isa).map(|bits| bits & fixed), wanted, "{}", case());
            *if wanted.is_some() { &mut counts.numbers } else { &mut counts.poison } += 1;
        }
    }
}

#[test]
fn every_opcode_agrees() {
    let rng = &mut Rng::with_seed(0);
    let mut counts = Counts::default();
    for rule in catalogue::rules()
        .iter()
        .filter(|rule| rule.name.starts_with("legalizer") || rule.name.starts_with("rewrite"))
    {
        // An address that is anywhere is beyond the interpreter's object.
        let is_anywhere = |claim: &&String| {
            (claim.contains("load") || claim.contains("store")) && claim.contains("ptr_add")
        };
        for claim in rule.entry.claims.iter().filter(|claim| !is_anywhere(claim)) {
            for (&width, target) in rule.widths.iter().zip(route::targets().cycle().skip(rng.usize(..4))) {
                check(claim, target, width, rng, &mut counts);
            }
        }
    }
    assert!(counts.undefined > 100 && counts.poison > 1000 && counts.numbers > 50_000, "{counts:?}");
}

#[test]
fn random_functions_agree() {
    let rng = &mut Rng::with_seed(0);
    let mut counts = Counts::default();
    for (seed, target) in (0..400).zip(route::targets().cycle()) {
        check(&random::claim(seed), target, 32, rng, &mut counts);
    }
    assert!(counts.undefined > 10 && counts.poison > 100 && counts.numbers > 5000, "{counts:?}");
}
