//! Everyday Rust, to be built with overflow checks: slices, iterators, parsing and a small hash table. The argument is
//! how many rounds.

#![no_std]
#![no_main]

use core::ffi::{CStr, c_char, c_int};

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    safe fn abort() -> !;
}

#[panic_handler]
fn stop(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// `core` names it, though nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

const COUNT: usize = 4096;
const SIDE: usize = 48;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as u32 % bound
    }
}

/// Writes numbers with commas between them. Returns the length.
fn format(numbers: &[u32], text: &mut [u8]) -> usize {
    let mut length = 0;
    for &number in numbers {
        let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
        let mut rest = number;
        for byte in text[length..length + digits].iter_mut().rev() {
            *byte = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        text[length + digits] = b',';
        length += digits + 1;
    }
    length
}

fn parse(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |number, &digit| number * 10 + u64::from(digit - b'0'))
}

fn count_distinct(numbers: &[u32]) -> u64 {
    let mut table = [None; 2 * COUNT];
    let mut count = 0;
    for &number in numbers {
        let mut place = number.wrapping_mul(0x9e37_79b9) as usize % table.len();
        while table[place].is_some_and(|other| other != number) {
            place = (place + 1) % table.len();
        }
        count += u64::from(table[place].replace(number).is_none());
    }
    count
}

fn trace_of_square(matrix: &[u32]) -> u64 {
    let mut square = [0; SIDE * SIDE];
    for row in 0..SIDE {
        for column in 0..SIDE {
            for inner in 0..SIDE {
                let factors = [matrix[row * SIDE + inner], matrix[inner * SIDE + column]];
                square[row * SIDE + column] += u64::from(factors[0]) * u64::from(factors[1]);
            }
        }
    }
    square.iter().step_by(SIDE + 1).sum()
}

fn edit_distance(first: &[u8], second: &[u8; 256]) -> u64 {
    let mut row: [u32; 257] = core::array::from_fn(|index| index as u32);
    for &own in first {
        let mut diagonal = row[0];
        row[0] += 1;
        for (index, &other) in second.iter().enumerate() {
            let best = (diagonal + u32::from(own != other)).min(row[index] + 1).min(row[index + 1] + 1);
            diagonal = core::mem::replace(&mut row[index + 1], best);
        }
    }
    row[256].into()
}

fn round(random: &mut Random) -> u64 {
    let mut numbers = [0; COUNT];
    numbers.fill_with(|| random.below(100_000));
    let mut text = [0; 8 * COUNT];
    let length = format(&numbers, &mut text);
    let total: u64 = text[..length].split(|&byte| byte == b',').map(parse).sum();
    let distance = text[1024..].first_chunk().map_or(0, |other| edit_distance(&text[..1024], other));
    let results = total + distance + count_distinct(&numbers) + trace_of_square(&numbers);
    numbers.sort_unstable();
    results + numbers.windows(2).map(|pair| u64::from(pair[1] - pair[0]).pow(2)).sum::<u64>()
}

/// # Safety
/// The C runtime calls it, with one argument.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(_: c_int, arguments: *const *const c_char) -> c_int {
    let rounds = parse(unsafe { CStr::from_ptr(*arguments.add(1)) }.to_bytes());
    let mut random = Random(1);
    let total: u64 = (0..4 * rounds).map(|_| round(&mut random)).sum();
    unsafe { printf(c"%llu\n".as_ptr(), total) };
    0
}
