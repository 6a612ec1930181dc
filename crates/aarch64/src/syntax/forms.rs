//! The templates of each mnemonic. A row gives one for each of its spellings, widths and arrangements.

use super::others::OTHERS;
use crate::encoding::{Encoding, Field};
use crate::slots::{W, WSP, X, XSP};
use crate::{ISA, asm, encode, insts};
use mirlin_mir::{EntityRef, Operand, Slot, Symbol};
use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone)]
pub(super) struct Form {
    /// What follows the mnemonic.
    pub template: String,
    /// One that the template does not mention has its least value.
    pub slots: Vec<Slot>,
    pub encoding: Encoding,
}

pub(super) static FORMS: LazyLock<HashMap<String, Vec<Form>>> = LazyLock::new(|| {
    let rows = insts::ASSEMBLY.iter().zip(insts::DESCS).zip(insts::ENCODINGS);
    let rows = rows.map(|((&template, desc), &encoding)| (template, desc.slots, encoding));
    let all = rows
        .chain(OTHERS.iter().map(|&(template, slots, bits)| (template, slots, Encoding::parse(bits, slots))))
        .filter(|row| row.2.words().len() == 1);
    let all = all.map(|(template, slots, encoding)| Form {
        template: template.to_owned(),
        slots: slots.to_vec(),
        encoding,
    });
    let mut forms = HashMap::<String, Vec<Form>>::new();
    for mut form in all.flat_map(Form::spellings).flat_map(Form::widths).flat_map(Form::arrangements) {
        let rest = form.template.split_off(form.template.find([' ', '{']).unwrap_or(form.template.len()));
        forms.entry(std::mem::replace(&mut form.template, rest)).or_default().push(form);
    }
    forms
});

impl Form {
    pub fn word(&self) -> u32 {
        self.encoding.words()[0].0
    }

    pub fn field(&self, slot: usize) -> Field {
        self.encoding.words()[0].1[slot]
    }

    fn with(&self, template: String, flipped: u32) -> Form {
        let mut form = Form { template, ..self.clone() };
        form.encoding.words.words[0].0 ^= flipped;
        form
    }

    /// Each choice in `(a|b=400)` is a spelling, with the bits that it flips in hex.
    fn spellings(self) -> Vec<Form> {
        let Some((before, (choices, after))) =
            self.template.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
        else {
            return vec![self];
        };
        let spelled = |choice: &str| {
            let (text, bits) = choice.split_once('=').unwrap_or((choice, "0"));
            self.with(
                format!("{before}{text}{after}"),
                u32::from_str_radix(bits, 16).expect("the table has hex digits"),
            )
            .spellings()
        };
        choices.split('|').flat_map(spelled).collect()
    }

    fn widths(self) -> Vec<Form> {
        let Some(bit) = self.encoding.widening_bit else { return vec![self] };
        let mut wide = self.with(self.template.clone(), 1 << bit);
        wide.encoding.scale *= if self.encoding.scale > 1 { 2 } else { 1 };
        for slot in &mut wide.slots {
            *slot = match *slot {
                W => X,
                WSP => XSP,
                other => other,
            };
        }
        vec![self, wide]
    }

    fn arrangements(self) -> Vec<Form> {
        if let Some(slot) = self.encoding.arrangement() {
            let arranged = |arrangement: i64| {
                let sized = |template: String, count: i64| {
                    template.replace(&format!("#{count}N"), &format!("#{}", count * (8 << (arrangement & 1))))
                };
                let mut form =
                    self.with(asm::arranged(&(1..=4).fold(self.template.clone(), sized), arrangement), 0);
                form.slots[slot] = Slot::Imm(arrangement, arrangement);
                form
            };
            return (0..8)
                .filter(|arrangement| self.encoding.arrangements >> arrangement & 1 == 1)
                .map(arranged)
                .collect();
        }
        // What Armv8.0 does to all the lanes of a register, it does to half of them with bit 30 clear.
        let halved = self.template.replace(".16b", ".8b").replace(".8h", ".4h").replace(".4s", ".2s");
        let is_lanewise = matches!(self.word() >> 24, 0x4e | 0x4f | 0x6e | 0x6f)
            && !["aes", "ext", "tb", "fcvtl2", "fcvtn2"].iter().any(|own| halved.starts_with(own));
        let short = (is_lanewise && halved != self.template).then(|| self.with(halved, 1 << 30));
        [self].into_iter().chain(short).collect()
    }
}

/// For the tests: up to `count` instructions of each form, with operands that `choose` picks below its argument.
pub fn samples(count: usize, choose: &mut dyn FnMut(usize) -> usize) -> Vec<String> {
    let mut names: Vec<_> = FORMS.keys().collect();
    names.sort();
    let mut all = Vec::new();
    for (name, form) in names.into_iter().flat_map(|name| FORMS[name].iter().map(move |form| (name, form))) {
        let mut attempt = || {
            // No two registers are the same, which some forms need.
            let first = choose(32);
            let operand = |(index, &slot): (usize, &Slot)| match slot {
                Slot::Reg(class) | Slot::Base(class) => {
                    ISA.class(class).regs[(first + 7 * index) % 31].into()
                }
                Slot::Imm(least, most) => Operand::from(
                    [least, most, least + choose((most - least + 1) as usize) as i64][choose(3)],
                ),
                Slot::Displacement => Operand::small(choose(4096) as i32),
                _ => Operand::Symbol(Symbol::new(0).into()),
            };
            let operands: Vec<_> = form.slots.iter().enumerate().map(operand).collect();
            encode::encode_words(&form.encoding, &operands, &mut Default::default()).ok()?;
            let mut text = String::new();
            asm::fill(
                &format!("{name}{}", form.template),
                &form.encoding,
                &operands,
                mirlin_target::AsmNames {
                    format: mirlin_target::ObjectFormat::Elf,
                    of: &|_| "near".to_owned(),
                    slot: &|_| String::new(),
                },
                &mut text,
            );
            Some(text)
        };
        all.extend(std::iter::repeat_with(&mut attempt).take(20 * count).flatten().take(count));
    }
    all
}
