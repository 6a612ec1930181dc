//! The notation in which targets write their register and instruction tables.

use mirlin_mir::{Error, Isa, Opcode, PhysReg, RegDesc, Result, Traits, op};

/// What an instruction does beside reading and writing its operands.
#[derive(Clone, Copy)]
pub struct Effects {
    pub traits: Traits,
    pub uses: &'static [PhysReg],
    pub defs: &'static [PhysReg],
}

impl Effects {
    /// The traits, with [`Traits::FIXED`] if that is true by the table `regs`.
    pub const fn traits_among(self, regs: &[RegDesc]) -> Traits {
        const fn has_class(list: &[PhysReg], regs: &[RegDesc]) -> bool {
            matches!(list, [first, rest @ ..] if regs[first.0 as usize].class.is_some() || has_class(rest, regs))
        }
        if has_class(self.uses, regs) || has_class(self.defs, regs) {
            self.traits.union(Traits::FIXED)
        } else {
            self.traits
        }
    }

    pub const fn of(traits: Traits) -> Effects {
        Effects { traits, uses: &[], defs: &[] }
    }

    pub const fn regs(uses: &'static [PhysReg], defs: &'static [PhysReg]) -> Effects {
        Effects { traits: Traits::empty(), uses, defs }
    }

    pub const fn and(self, other: Effects) -> Effects {
        const fn either(a: &'static [PhysReg], b: &'static [PhysReg]) -> &'static [PhysReg] {
            assert!(a.is_empty() || b.is_empty(), "only one of two effects may list registers");
            if a.is_empty() { b } else { a }
        }
        let traits = self.traits.union(other.traits);
        Effects { traits, uses: either(self.uses, other.uses), defs: either(self.defs, other.defs) }
    }
}

/// Defines a constant for each opcode, and the tables `DESCS`, `ASSEMBLY` and `ENCODINGS`.
/// Encodings are parsed while the crate compiles.
#[macro_export]
macro_rules! instructions {
    ($encoding:ty; $($name:ident $asm:literal ($($def:ident),*) = ($($input:ident),*) $bits:literal $($effect:ident)|*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($name),* }
        $(pub const $name: Opcode = Opcode(op::FIRST_TARGET + Row::$name as u16);)*
        mirlin_mir::named_opcodes!($($name)*);

        pub(super) static DESCS: &[InstDesc] = &[$({
            const EFFECTS: Effects = Effects::of(Traits::empty())$(.and($effect))*;
            InstDesc {
                name: stringify!($name),
                defs: <[Slot]>::len(&[$($def),*]) as u8,
                slots: &[$($def,)* $($input,)*],
                traits: EFFECTS.traits_among(super::regs::REGS),
                implicit_uses: EFFECTS.uses,
                implicit_defs: EFFECTS.defs,
            }
        }),*];
        pub(super) static ASSEMBLY: &[&str] = &[$($asm),*];
        pub(super) static ENCODINGS: &[$encoding] = &[$(<$encoding>::parse($bits, &[$($def,)* $($input,)*])),*];
    };
}
pub use instructions;

/// Defines a constant for each register, and their table `REGS`.
/// Each group gives a class, and the number, units and DWARF number of its nth register.
#[macro_export]
macro_rules! registers {
    ($($list:ident: $class:expr, |$n:ident| ($number:expr, $units:expr, $dwarf:expr), [$($name:ident $text:literal)*];)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum RegIndex { $($($name,)*)* }
        $(
            $(pub const $name: PhysReg = PhysReg(RegIndex::$name as u16);)*
            pub const $list: &[PhysReg] = &[$($name),*];
        )*
        pub(super) static REGS: &[RegDesc] = &[$($({
            let $n = RegIndex::$name as u16 - $list[0].0;
            RegDesc { name: $text, units: $units, class: $class, number: $number as u8, dwarf: $dwarf }
        },)*)*];
    };
}
pub use registers;

/// The instruction words of a row. Each has its fixed bits, and the field that each slot's operand goes in.
#[derive(Clone, Copy)]
pub struct Words<Field, const MAX: usize> {
    pub words: [(u32, [Field; 5]); MAX],
    pub count: usize,
}

impl<Field, const MAX: usize> Words<Field, MAX> {
    pub fn as_slice(&self) -> &[(u32, [Field; 5])] {
        &self.words[..self.count]
    }
}

pub const fn number(digits: &[u8], radix: u32) -> u32 {
    match digits {
        [] => 0,
        [rest @ .., last] => number(rest, radix) * radix + (*last as char).to_digit(radix).expect("a digit"),
    }
}

/// Reads [`Words`] such as `11000000 dn; 0B000000 -m`, and gives the text that is left too. The constant function
/// `$field` turns a letter into a field. It is a macro because such a function cannot be passed.
#[macro_export]
macro_rules! parse_words {
    ($text:expr, $slots:expr, $field:ident) => {{
        let mut out = $crate::rows::Words { words: [(0, [$field(b'-'); 5]); _], count: 0 };
        let mut rest = $text.as_bytes();
        while !rest.is_empty() {
            let (digits, letters) = rest.split_at(8);
            out.words[out.count].0 = $crate::rows::number(digits, 16);
            rest = letters;
            let mut slot = 0;
            while slot < $slots.len() {
                out.words[out.count].1[slot] = $field(letters[slot + 1]);
                slot += 1;
                rest = letters.split_at(slot + 1).1;
            }
            out.count += 1;
            let [b';', b' ', next @ ..] = rest else { break };
            rest = next;
        }
        (out, rest)
    }};
}
pub use parse_words;

/// The index of an opcode in its architecture's tables, if it has an encoding.
#[inline]
pub fn row(isa: &Isa, assembly: &[&str], opcode: Opcode) -> Result<usize> {
    match opcode.0.checked_sub(op::FIRST_TARGET).map(usize::from) {
        Some(row) if !assembly[row].is_empty() => Ok(row),
        _ => Err(Error::new(format!("{} has no encoding", isa.desc(opcode).name))),
    }
}

/// Appends a row's assembly, with each `{n}` replaced by `slot` of that and of any mark after it.
pub fn fill_template(template: &str, slot: impl Fn(usize, &str) -> String, out: &mut String) {
    for (index, part) in template.split(['{', '}']).enumerate() {
        match index % 2 {
            0 => out.push_str(&part.replace('<', "{").replace('>', "}")),
            _ => out.push_str(&slot(usize::from(part.as_bytes()[0] - b'0'), &part[1..])),
        }
    }
}
