//! Calls of functions on integers, whose results no pass may change.

use libtest_mimic::Failed;
use mirlin::*;

const MAX_ARGUMENTS: usize = 4;
const SAMPLES: usize = 24;
const AWKWARD: [i64; 14] =
    [0, 1, 2, 5, 7, 31, 100, 255, 0x1234_5678, i32::MIN as i64, i64::MIN, -1, -7, -1000];

pub struct Call {
    function: String,
    args: Vec<u64>,
    /// The width of the result, and its bits.
    bits: u32,
    result: u64,
}

fn low_bits(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

/// The widths in a list such as `i32, i8`, if all are integers that fit a register.
fn widths(list: &str) -> Option<Vec<u32>> {
    list.split_terminator(", ")
        .map(|ty| ty.strip_prefix('i')?.parse().ok().filter(|&bits| bits <= 64))
        .collect()
}

impl Call {
    /// Reads `f(1, 2) = 3`, which is on 32-bit integers.
    pub fn parse(line: &str) -> Option<Call> {
        let number = |text: &str| text.trim().parse::<i32>().ok().map(|number| u64::from(number as u32));
        let (function, rest) = line.split_once('(')?;
        let (args, result) = rest.split_once(") = ")?;
        let args = args.split_terminator(',').map(number).collect::<Option<_>>()?;
        Some(Call { function: function.to_owned(), args, bits: 32, result: number(result)? })
    }

    /// For each function on integers alone, the calls on some awkward values that the interpreter has an answer to.
    pub fn sample(module: &Module) -> Result<Vec<Call>> {
        let text = module.to_string();
        let names = text.lines().filter_map(|line| line.strip_prefix("name: "));
        let signatures = text
            .lines()
            .filter_map(|line| line.strip_prefix("signature: '(")?.strip_suffix(")'")?.split_once(") -> ("));
        let mut random = fastrand::Rng::with_seed(1);
        let mut calls = Vec::new();
        for (function, (params, results)) in names.zip(signatures) {
            let (Some(params), Some(results)) = (widths(params), widths(results)) else { continue };
            let (&[bits], ..=MAX_ARGUMENTS) = (&results[..], params.len()) else { continue };
            for _ in 0..SAMPLES {
                let args = params
                    .iter()
                    .map(|&bits| low_bits(random.choice(AWKWARD).unwrap() as u64, bits))
                    .collect();
                let call = Call { function: function.to_owned(), args, bits, result: 0 };
                if let Ok(result) = call.interpret(module) {
                    calls.push(Call { result, ..call });
                }
            }
        }
        Ok(calls)
    }

    pub fn interpret(&self, module: &Module) -> Result<u64> {
        let args: Vec<_> = self.args.iter().map(|&arg| arg.into()).collect();
        let results = Interpreter::new(module)?.call(&self.function, &args)?;
        results[0].map(|bits| bits as u64).ok_or_else(|| Error::new("the result is poison"))
    }

    #[cfg(feature = "jit")]
    #[allow(unsafe_code)]
    pub fn run(&self, jit: &Jit) -> Result<u64> {
        // SAFETY: on every host, the function takes its arguments from the first integer registers.
        let function: extern "C" fn(u64, u64, u64, u64) -> u64 =
            unsafe { std::mem::transmute(jit.address(&self.function)?) };
        let arg = |index: usize| self.args.get(index).copied().unwrap_or(0);
        Ok(low_bits(function(arg(0), arg(1), arg(2), arg(3)), self.bits))
    }
}

/// Checks that each call gives its result when it is made in this way.
pub fn check(calls: &[Call], way: &str, make: impl Fn(&Call) -> Result<u64>) -> Result<(), Failed> {
    for call in calls {
        let Call { function, args, bits, result } = call;
        let found = make(call).map_err(|error| format!("{way}, {function}{args:x?} fails: {error}"))?;
        if low_bits(found, *bits) != *result {
            return Err(format!("{way}, {function}{args:x?} gives {found:#x}, not {result:#x}").into());
        }
    }
    Ok(())
}
