//! Random claims: whole functions with branches, memory and more live values than some targets have registers.

use crate::claim::constants::draw;
use crate::term::signed;
use fastrand::Rng;

const WIDTHS: [u32; 8] = [8, 16, 32, 32, 32, 64, 64, 24];
const OF_ONE: [&str; 5] = ["abs", "ctlz", "cttz", "bswap", "sext_inreg.8"];
const OF_TWO: [&str; 14] = [
    "add", "add", "sub", "sub", "and", "or", "xor", "xor", "smin", "umax", "rotl", "uaddsat", "ssubsat",
    "add.nsw",
];
const CHECKED: [&str; 4] = ["uaddo", "saddo", "usubo", "ssubo"];
const SHIFTS: [&str; 3] = ["shl", "lshr", "ashr"];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

struct Generator {
    rng: Rng,
    /// The width of each value that has a name.
    values: Vec<u32>,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn named(&mut self, bits: u32) -> String {
        let number = self.rng.usize(..self.values.len());
        match self.values[number].cmp(&bits) {
            std::cmp::Ordering::Less => format!("{}:{bits}(t{number})", self.pick(&["zext", "sext"])),
            std::cmp::Ordering::Equal => format!("t{number}"),
            std::cmp::Ordering::Greater => format!("trunc:{bits}(t{number})"),
        }
    }

    fn operand(&mut self, bits: u32, depth: u32) -> String {
        if self.rng.u8(..3) > 0 {
            return self.value(bits, depth);
        }
        format!("{}:{bits}", signed(draw(&mut self.rng, bits), bits))
    }

    fn truth(&mut self, depth: u32) -> String {
        let bits = self.pick(&WIDTHS);
        match self.rng.u8(..6) {
            0 => format!("second({}({}, {}))", self.pick(&CHECKED), self.named(bits), self.operand(bits, 0)),
            1 if depth > 0 => {
                format!("{}({}, {})", self.pick(&["and", "or", "xor"]), self.truth(0), self.truth(0))
            }
            _ => format!(
                "icmp.{}({}, {})",
                self.pick(&PREDICATES),
                self.value(bits, depth),
                self.operand(bits, 0)
            ),
        }
    }

    fn address(&mut self) -> String {
        format!("ptr_add(p, {})", 8 * self.rng.i32(-2..3))
    }

    fn value(&mut self, bits: u32, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.named(bits) };
        let first = self.value(bits, depth);
        match self.rng.u8(..12) {
            0 if bits.is_multiple_of(16) => format!("{}:{bits}({first})", self.pick(&OF_ONE)),
            1 => format!("{}({first}, {}:{bits})", self.pick(&SHIFTS), self.rng.u32(..bits)),
            2 => format!(
                "{}({first}, and({}, {}))",
                self.pick(&SHIFTS),
                self.named(bits),
                (1 << bits.ilog2()) - 1
            ),
            3 => format!("select({}, {first}, {})", self.truth(depth), self.operand(bits, depth)),
            4 | 5 => format!("if({}, {first}, {})", self.truth(depth), self.operand(bits, depth)),
            6 => format!("add({first}, {}:{bits}({}))", self.pick(&["zext", "sext"]), self.truth(depth)),
            // The suffix keeps it apart from an earlier load of the same place.
            7 => format!("xor({first}, load.n{}:{bits}({}))", self.values.len(), self.address()),
            8 => format!("mul({first}, {})", self.pick(&[2, 3, 5, 8, 9, -1])),
            _ => format!("{}({first}, {})", self.pick(&OF_TWO), self.operand(bits, depth)),
        }
    }
}

pub fn claim(seed: u64) -> String {
    let mut g = Generator { rng: Rng::with_seed(seed), values: Vec::new() };
    let mut parts = Vec::new();
    // One function in four only mixes its many parameters, and so spills.
    let is_crowded = seed.is_multiple_of(4);
    let variables = if is_crowded { g.rng.usize(12..36) } else { g.rng.usize(2..5) };
    for number in 0..variables + g.rng.usize(2..5) {
        let bits = g.pick(&WIDTHS);
        let value = if number < variables {
            format!("x{number}:{bits}")
        } else {
            g.value(bits, 1 + u32::from(!is_crowded))
        };
        parts.push(format!("t{number} = {value}"));
        g.values.push(bits);
        if number >= variables && g.rng.bool() {
            parts.push(format!("store(t{number}, {})", g.address()));
        }
    }
    let low = |(number, &bits): (usize, &u32)| match bits {
        32 => format!("t{number}"),
        _ => format!("{}:32(t{number})", if bits < 32 { "zext" } else { "trunc" }),
    };
    let all = g.values.iter().enumerate().map(low);
    parts.extend(
        all.rev()
            .take(if is_crowded { usize::MAX } else { 2 })
            .reduce(|sum, next| format!("xor({next}, {sum})")),
    );
    parts.join(", ")
}
