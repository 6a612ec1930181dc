//! Asking the solvers. Bitwuzla works on bits, and takes most questions. cvc5 can work on integers, which suits division by a number.

use crate::claim::constants::draw;
use crate::term::{Name, Node, Number, Op, Term, Valuation, smt};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

/// The time that a solver has for a question.
const MILLISECONDS: u32 = 20_000;
/// The same, once one has been left open.
const LATER_MILLISECONDS: u32 = 200;
/// On integers, an answer comes soon or never.
const INTEGER_MILLISECONDS: u32 = 3_000;
const GUESSES: usize = 32;
const END: &str = "end";
/// Its makers ship it as a Python module.
const BITWUZLA: [&str; 3] =
    ["python3", "-c", "import bitwuzla as b; b.Parser(b.TermManager(), b.Options()).parse('<stdin>')"];

/// Values for the variables that matter.
#[derive(Clone, Default)]
pub struct Example(FxHashMap<Name, Number>);

impl Example {
    pub fn valuation(&self) -> Valuation<'_> {
        Valuation::new(|name| self.0.get(&name).copied().unwrap_or_default())
    }
}

pub enum Answer {
    Never,
    When(Example),
    Unknown,
}

/// A solver that is running.
struct Program {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Program {
    fn start(command: &[&str]) -> Program {
        let mut capped = Command::new("prlimit");
        capped.args(["--data=6000000000", "--core=0"]).args(command);
        let mut child = capped.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("prlimit starts");
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        Program { child, output }
    }

    /// What it prints for some commands.
    fn ask(&mut self, commands: &str) -> String {
        let input = self.child.stdin.as_mut().expect("it is piped");
        writeln!(input, "{commands}\n(echo \"{END}\")")
            .expect("the solver is installed, and reads its input");
        let mut answer = String::new();
        for line in (&mut self.output).lines().map_while(Result::ok) {
            if line.trim_matches('"') == END {
                return answer;
            }
            answer += &line;
        }
        panic!("the solver is missing, or has stopped: {answer}");
    }

    fn answer(&mut self, options: &str, smt::Question { text, variables }: &smt::Question) -> Answer {
        match &*self
            .ask(&format!("{options}(set-option :produce-models true)(set-logic QF_BV)\n{text}(check-sat)"))
        {
            "unsat" => return Answer::Never,
            "unknown" => return Answer::Unknown,
            other => assert_eq!(other, "sat", "the solver does not understand the question"),
        }
        let names: String = (0..variables.len()).map(|number| format!(" v{number}")).collect();
        let pairs = self.ask(&format!("(get-value ({names}))"));
        let value = |text: &str| {
            let digits = &text[1..text.find(')').expect("each value ends a pair")];
            Number::from_str_radix(digits, if text.starts_with('x') { 16 } else { 2 })
                .expect("it is a number")
        };
        Answer::When(Example(variables.iter().copied().zip(pairs.split('#').skip(1).map(value)).collect()))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Default)]
pub struct Solver {
    bitwuzla: Option<Program>,
    /// Targets often ask the same.
    refuted: FxHashSet<String>,
    open: FxHashSet<String>,
}

impl Solver {
    /// Whether some values of its variables make `truth` hold.
    pub fn find(&mut self, truth: Term) -> Answer {
        if let Some(value) = truth.value() {
            return if value == 0 { Answer::Never } else { Answer::When(Example::default()) };
        }
        let question = smt::question(truth);
        if self.refuted.contains(&question.text) {
            return Answer::Never;
        }
        if self.open.contains(&question.text) {
            return Answer::Unknown;
        }
        if let Some(example) = guess(truth, &question.variables) {
            return Answer::When(example);
        }
        let divides = |term: Term| match term.node() {
            Node::Binary(Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem, _, divisor) => {
                divisor.bits() > 8 && divisor.value().is_some_and(|number| !number.is_power_of_two())
            }
            _ => false,
        };
        let patience = if self.open.is_empty() { MILLISECONDS } else { LATER_MILLISECONDS };
        let mut answer = Answer::Unknown;
        if truth.all().into_iter().any(divides) {
            answer = by_integers(&question, patience.min(INTEGER_MILLISECONDS));
        }
        if matches!(answer, Answer::Unknown) {
            answer = self.by_bits(&question, patience);
        }
        match &answer {
            Answer::Never => _ = self.refuted.insert(question.text),
            Answer::Unknown => _ = self.open.insert(question.text),
            Answer::When(example) => {
                assert!(example.valuation().holds(truth), "the solver means something else")
            }
        }
        answer
    }

    fn by_bits(&mut self, question: &smt::Question, milliseconds: u32) -> Answer {
        let bitwuzla = self.bitwuzla.get_or_insert_with(|| Program::start(&BITWUZLA));
        bitwuzla.answer(&format!("(reset)(set-option :time-limit-per {milliseconds})"), question)
    }
}

fn by_integers(question: &smt::Question, milliseconds: u32) -> Answer {
    Program::start(&["cvc5", "--lang=smt2", "--solve-bv-as-int=sum", &format!("--tlimit-per={milliseconds}")])
        .answer("", question)
}

/// A few values find most faults, even where the solvers would run out of time.
fn guess(truth: Term, variables: &[Name]) -> Option<Example> {
    let rng = &mut fastrand::Rng::with_seed(0);
    let mut value = |name: &Name| (*name, draw(rng, 64) ^ draw(rng, 64) << 64u32);
    (0..GUESSES)
        .map(|_| Example(variables.iter().map(&mut value).collect()))
        .find(|guess| guess.valuation().holds(truth))
}
