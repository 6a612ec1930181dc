//! The mnemonics that stand for others, and the names that stand for numbers.

use super::statement::condition;
use crate::asm::CONDITIONS;
use crate::immediates;
use mirlin_mir::zero_extend;
use mirlin_target::rows::fill_template;
use mirlin_target::syntax::Line;

/// Mnemonics, how many operands they have at least, and what they stand for. `{0}` is an operand, and `{1*}` all from that one on.
/// `{0z}` is the zero register as wide as one, `{0n}` its number of bits, `{1w}` its low half, `{1x}` it as wide as the first, `{2#}` a number, and `{1!}` the opposite
/// of a condition. A `?` is the mnemonic's own last letters, after the first `n` of them, as in `?3`.
#[rustfmt::skip]
const ALIASES: &[(&str, usize, &str)] = &[
    ("mov", 2, "orr {0}, {0z}, {1*}"), ("mov", 2, "add {0}, {1*}, 0"), ("mov", 2, "orr {0}, {1}, {1*}"), ("mov", 2, "ins {0*}"),
    ("mov", 2, "umov {0*}"), ("mov", 2, "dup {0*}"), ("mvn", 2, "orn {0}, {0z}, {1*}"), ("not", 2, "mvn {0*}"),
    ("cmp", 2, "subs {0z}, {0*}"), ("cmn", 2, "adds {0z}, {0*}"), ("tst", 2, "ands {0z}, {0*}"),
    ("cmp", 2, "adds {0z}, {0}, -{1#}"), ("cmn", 2, "subs {0z}, {0}, -{1#}"), ("cmp", 2, "subs {0z}, {0}, {1}, uxtx"),
    ("add adds", 3, "sub?3 {0}, {1}, -{2#}"), ("sub subs", 3, "add?3 {0}, {1}, -{2#}"), ("add adds sub subs", 3, "?0 {0*}, uxtx"),
    ("neg negs", 2, "sub?3 {0}, {0z}, {1*}"), ("ngc ngcs", 2, "sbc?3 {0}, {0z}, {1*}"), ("bic bics", 3, "and?3 {0}, {1}, ~{2#}"),
    ("mul", 3, "madd {0*}, {0z}"), ("mneg", 3, "msub {0*}, {0z}"), ("smull", 3, "smaddl {0*}, xzr"), ("umull", 3, "umaddl {0*}, xzr"),
    ("lsl", 3, "ubfm {0}, {1}, (-{2#}) & ({0n} - 1), {0n} - 1 - {2#}"), ("lsr", 3, "ubfm {0*}, {0n} - 1"), ("asr", 3, "sbfm {0*}, {0n} - 1"),
    ("ror", 3, "extr {0}, {1}, {1*}"), ("lslv", 3, "lsl {0*}"), ("lsrv", 3, "lsr {0*}"), ("asrv", 3, "asr {0*}"), ("rorv", 3, "ror {0*}"),
    ("ubfx", 4, "ubfm {0}, {1}, {2}, {2#} + {3#} - 1"), ("ubfiz", 4, "ubfm {0}, {1}, (-{2#}) & ({0n} - 1), {3#} - 1"),
    ("sbfx", 4, "sbfm {0}, {1}, {2}, {2#} + {3#} - 1"), ("sbfiz", 4, "sbfm {0}, {1}, (-{2#}) & ({0n} - 1), {3#} - 1"),
    ("bfxil", 4, "bfm {0}, {1}, {2}, {2#} + {3#} - 1"), ("bfi", 4, "bfm {0}, {1}, (-{2#}) & ({0n} - 1), {3#} - 1"),
    ("uxtb", 2, "ubfm {0w}, {1*}, 0, 7"), ("uxth", 2, "ubfm {0w}, {1*}, 0, 15"), ("uxtw", 2, "ubfm {0}, {1x}, 0, 31"),
    ("sxtb", 2, "sbfm {0}, {1x}, 0, 7"), ("sxth", 2, "sbfm {0}, {1x}, 0, 15"), ("sxtw", 2, "sbfm {0}, {1x}, 0, 31"),
    ("cset", 2, "csinc {0}, {0z}, {0z}, {1!}"), ("csetm", 2, "csinv {0}, {0z}, {0z}, {1!}"),
    ("cinc cinv cneg", 3, "cs?1 {0}, {1}, {1}, {2!}"),
    ("ldr ldrb ldrh ldrsb ldrsh ldrsw", 2, "ldur?3 {0*}"), ("str strb strh", 2, "stur?3 {0*}"),
    ("uxtl uxtl2", 2, "ushll?4 {0*}, 0"), ("sxtl sxtl2", 2, "sshll?4 {0*}, 0"),
    ("cmle", 3, "cmge {0}, {2}, {1}"), ("cmlt", 3, "cmgt {0}, {2}, {1}"), ("cmls", 3, "cmhs {0}, {2}, {1}"), ("cmlo", 3, "cmhi {0}, {2}, {1}"),
    ("tbz tbnz", 3, "?0 {0w}, {1*}"), ("isb clrex", 0, "?0 15"),
];

/// The hints, in the order of their numbers. A `-` has no name.
const HINTS: &str = "nop yield wfe wfi sev sevl dgh xpaclri pacia1716 - pacib1716 - autia1716 - autib1716 - esb - - - csdb - - - \
    paciaz paciasp pacibz pacibsp autiaz autiasp autibz autibsp";

const UPDATES: [&str; 8] = ["add", "clr", "eor", "set", "smax", "smin", "umax", "umin"];

const BARRIERS: &str = "- oshld oshst osh - nshld nshst nsh - ishld ishst ish - ld st sy";

/// Each with `op0`, `op1`, `CRn`, `CRm` and `op2`, as a name such as `s3_3_c4_c2_0` has them.
#[rustfmt::skip]
const SYSTEM_REGISTERS: [(&str, [i64; 5]); 38] = [
    ("nzcv", [3, 3, 4, 2, 0]), ("daif", [3, 3, 4, 2, 1]), ("dit", [3, 3, 4, 2, 5]), ("fpcr", [3, 3, 4, 4, 0]), ("fpsr", [3, 3, 4, 4, 1]),
    ("currentel", [3, 0, 4, 2, 2]), ("sp_el0", [3, 0, 4, 1, 0]), ("spsr_el1", [3, 0, 4, 0, 0]), ("elr_el1", [3, 0, 4, 0, 1]),
    ("tpidr_el0", [3, 3, 13, 0, 2]), ("tpidrro_el0", [3, 3, 13, 0, 3]), ("tpidr_el1", [3, 0, 13, 0, 4]),
    ("cntfrq_el0", [3, 3, 14, 0, 0]), ("cntpct_el0", [3, 3, 14, 0, 1]), ("cntvct_el0", [3, 3, 14, 0, 2]), ("pmccntr_el0", [3, 3, 9, 13, 0]),
    ("ctr_el0", [3, 3, 0, 0, 1]), ("dczid_el0", [3, 3, 0, 0, 7]), ("rndr", [3, 3, 2, 4, 0]), ("rndrrs", [3, 3, 2, 4, 1]),
    ("midr_el1", [3, 0, 0, 0, 0]), ("mpidr_el1", [3, 0, 0, 0, 5]), ("revidr_el1", [3, 0, 0, 0, 6]),
    ("id_aa64pfr0_el1", [3, 0, 0, 4, 0]), ("id_aa64pfr1_el1", [3, 0, 0, 4, 1]), ("id_aa64isar0_el1", [3, 0, 0, 6, 0]),
    ("id_aa64isar1_el1", [3, 0, 0, 6, 1]), ("id_aa64mmfr0_el1", [3, 0, 0, 7, 0]), ("id_aa64mmfr2_el1", [3, 0, 0, 7, 2]),
    ("sctlr_el1", [3, 0, 1, 0, 0]), ("cpacr_el1", [3, 0, 1, 0, 2]), ("ttbr0_el1", [3, 0, 2, 0, 0]), ("ttbr1_el1", [3, 0, 2, 0, 1]),
    ("tcr_el1", [3, 0, 2, 0, 2]), ("esr_el1", [3, 0, 5, 2, 0]), ("far_el1", [3, 0, 6, 0, 0]), ("mair_el1", [3, 0, 10, 2, 0]),
    ("vbar_el1", [3, 0, 12, 0, 0]),
];

fn position(list: &str, word: &str) -> Option<i64> {
    list.split_whitespace().position(|known| known == word).map(|index| index as i64)
}

/// The number that a word stands for as an operand of this mnemonic.
pub(super) fn named_number(mnemonic: &str, word: &str) -> Option<i64> {
    match mnemonic {
        "dmb" | "dsb" | "isb" => position(BARRIERS, word),
        "prfm" | "prfum" => {
            let middle = word.len().saturating_sub(4);
            let [kind, level, policy] =
                [("pld pli pst", 0..3), ("l1 l2 l3 slc", 3..middle), ("keep strm", middle..word.len())]
                    .map(|(list, range)| position(list, word.get(range)?));
            Some(kind? << 3 | level? << 1 | policy?)
        }
        "mrs" | "msr" => {
            let spelled = || {
                word.strip_prefix('s')?
                    .split('_')
                    .map(|part| part.trim_start_matches('c').parse().ok())
                    .collect::<Option<Vec<_>>>()?
                    .try_into()
                    .ok()
            };
            let parts: [i64; 5] =
                SYSTEM_REGISTERS.iter().find(|row| row.0 == word).map(|row| row.1).or_else(spelled)?;
            parts
                .into_iter()
                .zip([2, 3, 4, 4, 3])
                .try_fold(0, |number, (part, bits)| (part >> bits == 0).then_some(number << bits | part))
        }
        _ => None,
    }
}

/// The mnemonic, and what follows the register, of the one instruction that gives a register of `bits` bits this value.
pub(super) fn move_of(value: i64, bits: u32) -> Option<(&'static str, String)> {
    let halfword = |mnemonic: &'static str, value: u64| {
        (0..bits)
            .step_by(16)
            .find(|shift| value & !(0xffff << shift) == 0)
            .map(|shift| (mnemonic, format!("{}, lsl {shift}", value >> shift)))
    };
    if bits == 32 && !matches!(value >> 32, 0 | -1) {
        return None;
    }
    let logical = || {
        immediates::logical(value, bits)
            .map(|_| ("orr", format!("{}zr, {value}", if bits == 32 { 'w' } else { 'x' })))
    };
    halfword("movz", zero_extend(value, bits))
        .or(halfword("movn", zero_extend(!value, bits)))
        .or_else(logical)
}

/// The operands of a statement. Commas within brackets part nothing.
fn split(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_parting = |c: char| {
        depth += i32::from("[{(".contains(c)) - i32::from("]})".contains(c));
        c == ',' && depth == 0
    };
    text.split(is_parting).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}

/// `{v0.4s-v2.4s}` as the list of its three registers.
fn with_ranges_listed(operand: &str) -> String {
    let listed = || {
        let (inside, rest) = operand.strip_prefix('{')?.split_once('}')?;
        let (first, last) = inside.split_once('-')?;
        let [first, last] = [first, last].map(|register| register.trim().get(1..)?.split_once('.'));
        let (start, arrangement) = (first?.0.parse::<u8>().ok()?, first?.1);
        let count = last?.0.parse::<u8>().ok()?.wrapping_sub(start) % 32;
        let registers: Vec<_> =
            (0..=count).map(|index| format!("v{}.{arrangement}", start.wrapping_add(index) % 32)).collect();
        Some(format!("{{{}}}{rest}", registers.join(", ")))
    };
    listed().unwrap_or_else(|| operand.to_owned())
}

/// All that a statement may stand for, as a mnemonic and its operands. The first that a template matches counts.
pub(super) fn spellings(mnemonic: &str, text: &str, line: &mut Line<'_>) -> Vec<(String, String)> {
    let operands: Vec<_> = split(text).into_iter().map(with_ranges_listed).collect();
    let is_narrow = |operand: &str| operand.starts_with(['w', 'W']);
    let bits = operands.first().map_or(64, |first| if is_narrow(first) { 32 } else { 64 });
    let last = operands.last().and_then(|last| {
        let mut own = Line::new(last.trim_start_matches('#'), line.dialect, line.scope);
        own.rest
            .starts_with(|c: char| !c.is_ascii_alphabetic() || last.starts_with('#'))
            .then(|| own.number().ok().filter(|_| own.rest.is_empty()))?
    });
    let mut all = vec![format!("{mnemonic} {}", operands.join(", "))];
    match (mnemonic, &operands[..], last) {
        ("mov", [to, _], Some(value)) => {
            all.extend(move_of(value, bits).map(|(own, rest)| format!("{own} {to}, {rest}")))
        }
        ("bti", _, _) => all.extend(
            ["", "c", "j", "jc"]
                .iter()
                .position(|&kind| kind == text)
                .map(|index| format!("hint {}", 32 + 2 * index)),
        ),
        (_, [], _) if let Some(number) = position(HINTS, mnemonic) => all.push(format!("hint {number}")),
        _ if let Some(name) = mnemonic
            .strip_prefix("b.")
            .or(mnemonic.strip_prefix('b'))
            .filter(|name| condition(name).is_some()) =>
        {
            all.push(format!("b. {name} {text}"));
        }
        // An atomic update whose result is not wanted.
        (_, [value, address], _)
            if let Some(rest) = mnemonic
                .strip_prefix("st")
                .filter(|rest| UPDATES.iter().any(|own| rest.starts_with(own))) =>
        {
            all.push(format!("ld{rest} {value}, {}zr, {address}", if bits == 32 { 'w' } else { 'x' }));
        }
        _ => {}
    }
    for &(_, least, template) in
        ALIASES.iter().filter(|row| operands.len() >= row.1 && row.0.split(' ').any(|own| own == mnemonic))
    {
        let slot = |index: usize, mark: &str| {
            let operand = &operands[index];
            match mark {
                "*" => operands[index..].join(", "),
                "z" => if bits == 32 { "wzr" } else { "xzr" }.to_owned(),
                "n" => bits.to_string(),
                "w" => operand.replacen(['x', 'X'], "w", 1),
                "x" if bits == 64 => operand.replacen(['w', 'W'], "x", 1),
                "#" => format!("({})", operand.trim_start_matches('#')),
                "!" => condition(&operand.to_ascii_lowercase())
                    .map_or("", |code| CONDITIONS[code ^ 1])
                    .to_owned(),
                _ => operand.clone(),
            }
        };
        let template = match template.split_once('?') {
            Some((before, after)) => {
                format!("{before}{}{}", &mnemonic[usize::from(after.as_bytes()[0] - b'0')..], &after[1..])
            }
            None => template.to_owned(),
        };
        // Operands that the template does not take would be lost.
        if operands.len() == least || template.contains('*') {
            all.push(String::new());
            fill_template(&template, slot, all.last_mut().expect("one was added"));
        }
    }
    for index in 0..all.len() {
        // An address may leave out an offset of zero, and a large immediate its shift.
        let more = match (all[index].strip_suffix(']'), all[index].rsplit_once(','), last) {
            (Some(open), _, _) => format!("{open}, 0]"),
            (_, Some((rest, _)), Some(value @ 0x1000..))
                if value % 0x1000 == 0 && !all[index].contains('-') =>
            {
                format!("{rest}, {}, lsl 12", value >> 12)
            }
            _ => continue,
        };
        all.push(more);
    }
    all.iter()
        .filter_map(|text| text.split_once(' '))
        .map(|(mnemonic, rest)| (mnemonic.to_owned(), rest.to_owned()))
        .collect()
}
