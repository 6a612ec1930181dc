//! The proof of one rule: each of its claims, at each width, on each target.

use crate::catalogue::Rule;
use crate::claim::constants::{self, Kind, edges};
use crate::claim::template::Template;
use crate::forms::{Form, Reach, Sample};
use crate::refinement::Translation;
use crate::solver::{Answer, Solver};
use crate::term::{self, Number, smt};
use crate::{counterexample, exhaustion, route};
use mirlin::Compiler;
use mirlin_target::Target;
use rustc_hash::{FxHashSet, FxHasher};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

/// How many times a form is put to the solver for all constants.
const ATTEMPTS: usize = 8;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Verdict {
    Proved,
    /// It is proved for the constants that were tried, but not for all.
    Sampled,
    /// It has no claim, or its code has something with no meaning here.
    Unproved,
    TimedOut,
    Wrong,
}

/// A verdict, and the first instance that has it. For a wrong rule, that is a test in MIR.
#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    pub detail: String,
}

/// For the prover's own tests: makes a wrong variant of a rule from what the right one has done.
pub type Tamper<'a> = &'a dyn Fn(&mut Translation);

/// A claim at one width on one target.
pub(crate) struct Instance {
    pub template: Template,
    pub target: Target,
    pub width: u32,
    label: String,
}

pub struct Prover<'a> {
    rule: &'a Rule,
    tamper: Tamper<'a>,
    compiler: Compiler,
    solver: Solver,
    outcome: Outcome,
}

/// Those that the verifier accepts, from the narrowest.
fn instances(rule: &Rule) -> Vec<Instance> {
    let mut instances = Vec::new();
    let mut seen = FxHashSet::default();
    for &width in &rule.widths {
        for ((number, &target), claim) in rule
            .targets
            .iter()
            .enumerate()
            .flat_map(|target| rule.entry.claims.iter().map(move |claim| (target, claim)))
        {
            let template = Template::new(claim, target.isa, width, rule.route.boundary());
            let text = template.text(&vec![Number::ONE; template.constants.len()]);
            if route::parse(target, &text).is_ok() && seen.insert((number, text, claim)) {
                let label = format!("{claim} at {width} bits on {}", target.isa.triple);
                instances.push(Instance { template, target, width, label });
            }
        }
    }
    instances
}

impl<'a> Prover<'a> {
    pub fn new(rule: &'a Rule, tamper: Tamper<'a>) -> Prover<'a> {
        let outcome = Outcome { verdict: Verdict::Proved, detail: String::new() };
        Prover { rule, tamper, compiler: rule.route.compiler(), solver: Solver::default(), outcome }
    }

    fn note(&mut self, verdict: Verdict, detail: impl FnOnce() -> String) {
        if verdict > self.outcome.verdict {
            self.outcome = Outcome { verdict, detail: detail() };
        }
    }

    /// There is none if the rule does not fire.
    fn translate(&mut self, instance: &Instance, constants: &[Number]) -> Option<Translation> {
        let text = instance.template.text(constants);
        let target = instance.target;
        let source = route::parse(target, &text).expect("the verifier looks at no constant");
        let compiled = route::compile(&mut self.compiler, target, &source);
        let (compiled, counts) =
            compiled.inspect_err(|error| self.note(Verdict::Wrong, || format!("# {error}\n{text}"))).ok()?;
        let mut translation = Translation { target, source, compiled };
        (self.tamper)(&mut translation);
        self.rule.path.is_none_or(|path| counts.contains_key(path)).then_some(translation)
    }

    /// Samples are of one form only if they agree in the constants that `is_open` leaves out.
    pub(crate) fn forms(
        &mut self,
        instance: &Instance,
        samples: impl IntoIterator<Item = Vec<Number>>,
        is_open: impl Fn(Kind) -> bool,
    ) -> Vec<Form> {
        let mut forms = Vec::new();
        let mut places = BTreeMap::new();
        for constants in samples {
            let Some(translation) = self.translate(instance, &constants) else { continue };
            term::forget();
            let mut holes = match translation.compare(Default::default()) {
                Ok(comparison) => comparison.compiled.holes,
                Err(why) => {
                    self.note(Verdict::Unproved, || format!("{}: {why}", instance.label));
                    continue;
                }
            };
            let kinds = instance.template.constants.iter().map(|constant| constant.kind);
            let fixed: Vec<_> =
                kinds.zip(&constants).filter(|pair| !is_open(pair.0)).map(|pair| *pair.1).collect();
            // A truth value is the compiler's decision, and follows no formula.
            let truths: Vec<_> = holes.found.iter().filter(|hole| hole.0 == 1).map(|hole| hole.1).collect();
            (fixed, truths).hash(&mut holes.shape);
            let key = holes.shape.finish();
            let place = *places.entry(key).or_insert_with(|| {
                forms.push(Form { key, translation, samples: Vec::new() });
                forms.len() - 1
            });
            forms[place].samples.push(Sample { constants, holes: holes.found });
        }
        forms
    }

    fn sampled_forms(&mut self, instance: &Instance) -> Vec<Form> {
        self.forms(instance, constants::samples(&instance.template.constants), |kind| kind == Kind::General)
    }

    /// Proves the code that some constants give.
    pub(crate) fn prove_sample(&mut self, instance: &Instance, constants: &[Number]) -> Verdict {
        let Some(translation) = self.translate(instance, constants) else { return Verdict::Proved };
        term::forget();
        let Ok(mut comparison) = translation.compare(Default::default()) else { return Verdict::Unproved };
        match self.solver.find(comparison.is_wrong()) {
            Answer::Never => Verdict::Proved,
            Answer::Unknown => Verdict::TimedOut,
            Answer::When(example) => {
                let test = counterexample::write(
                    &instance.template,
                    constants,
                    &translation,
                    &mut comparison,
                    example,
                );
                self.note(Verdict::Wrong, || format!("# {}\n{test}", instance.label));
                Verdict::Wrong
            }
        }
    }

    /// Whether a form is right for all constants, or for all that are like its samples. Constants that it would be
    /// wrong for go to the compiler, which must not give it for those.
    fn holds_in_general(&mut self, instance: &Instance, form: &mut Form) -> bool {
        let constants = &instance.template.constants;
        let mut reaches = vec![Reach::Within, Reach::Related, Reach::All];
        for _ in 0..ATTEMPTS {
            let Some(&reach) = reaches.last() else { break };
            term::forget();
            let Some(general) = form.generalise(constants, reach) else { return false };
            let open = general.fillings[0].clone();
            let mut comparison =
                form.translation.compare(general.fillings).expect("its sample has a meaning");
            let example = match self.solver.find(general.is_in_reach & comparison.is_wrong()) {
                Answer::Never => return true,
                Answer::Unknown => return false,
                Answer::When(example) => example,
            };
            let value =
                |(open, &fixed): (Option<_>, _)| open.map_or(fixed, |open| example.valuation().of(open));
            let values: Vec<_> = open.into_iter().zip(&form.samples[0].constants).map(value).collect();
            if self.prove_sample(instance, &values) == Verdict::Wrong {
                break;
            }
            // If the compiler gives this form for them, and rightly, then a formula was guessed wrong.
            match self.forms(instance, [values], |kind| kind == Kind::General).pop() {
                Some(other) if other.key == form.key => form.samples.extend(other.samples),
                _ => _ = reaches.pop(),
            }
        }
        false
    }

    fn prove_form(&mut self, instance: &Instance, form: &mut Form) -> Verdict {
        let constants = &instance.template.constants;
        // A form that only the edges have is taken to be for those alone, and each of them is a sample.
        let are_edges =
            constants.iter().enumerate().filter(|pair| pair.1.kind.is_sampled()).all(|(index, constant)| {
                let edges = edges(constant.bits);
                let is_edge = |sample: &Sample| {
                    constant.kind == Kind::General && edges.contains(&sample.constants[index])
                };
                constant.bits <= 8 && constants.len() == 1 || form.samples.iter().all(is_edge)
            });
        let has_divisor = constants.iter().any(|constant| constant.kind == Kind::Divisor);
        if form.samples.len() > 1 && self.holds_in_general(instance, form) {
            return Verdict::Proved;
        }
        let mut verdict = if are_edges || form.samples.len() == 1 && !has_divisor {
            Verdict::Proved
        } else {
            Verdict::Sampled
        };
        for sample in &form.samples {
            if verdict < Verdict::TimedOut {
                verdict = verdict.max(self.prove_sample(instance, &sample.constants));
            }
        }
        verdict
    }

    fn has_meaning(&mut self, form: &Form) -> bool {
        term::forget();
        let comparison = form.translation.compare(Default::default()).expect("its sample has a meaning");
        matches!(self.solver.find(comparison.has_meaning()), Answer::When(_))
    }

    pub fn prove(mut self) -> Outcome {
        let mut has_fired = false;
        let mut narrow = Vec::new();
        for instance in instances(self.rule) {
            let mut worst = Verdict::Proved;
            for mut form in self.sampled_forms(&instance) {
                has_fired = has_fired || self.has_meaning(&form);
                let verdict = self.prove_form(&instance, &mut form);
                self.note(verdict, || format!("{} with {:x?}", instance.label, form.samples[0].constants));
                worst = worst.max(verdict);
                if self.outcome.verdict == Verdict::Wrong {
                    return self.outcome;
                }
            }
            let has_one_constant = instance.template.constants.len() == 1;
            if instance.width <= 16
                && (worst == Verdict::TimedOut || worst == Verdict::Sampled && has_one_constant)
            {
                narrow.push(instance);
            }
        }
        if !has_fired {
            self.note(Verdict::Unproved, || "no claim makes it fire with a defined result".into());
        }
        // What the solver has proved at 8 and 16 bits needs no trying.
        let mut tried = FxHashSet::default();
        for instance in &narrow {
            if let Some(constants) = exhaustion::find_fault(&mut self, instance, &mut tried) {
                self.prove_sample(instance, &constants);
                self.note(Verdict::Wrong, || format!("# {} with {constants:x?}", instance.label));
            }
        }
        self.outcome
    }

    /// A hash of what the solver would be asked. Most changes to the compiler leave it as it is.
    pub fn fingerprint(mut self) -> u64 {
        let mut hasher = FxHasher::default();
        for instance in instances(self.rule) {
            for form in self.sampled_forms(&instance) {
                term::forget();
                let mut comparison =
                    form.translation.compare(Default::default()).expect("it has had a meaning");
                smt::question(comparison.is_wrong()).text.hash(&mut hasher);
                if form.samples.len() > 1 {
                    form.samples
                        .iter()
                        .for_each(|sample| (&sample.constants, &sample.holes).hash(&mut hasher));
                }
            }
        }
        (self.outcome.verdict as u8).hash(&mut hasher);
        hasher.finish()
    }
}
