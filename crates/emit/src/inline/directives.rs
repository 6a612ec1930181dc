//! Instructions, and the directives for data, alignment and symbols.

use super::sections::STANDARD;
use super::state::State;
use super::statements::{head, quoted};
use crate::sections::Role;
use gimli::leb128::write::Leb128;
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{Error, Linkage, Result, SymbolFlag, SymbolKind, Visibility};
use mirlin_target::syntax::Expression;
use mirlin_target::{Code, FixupKind, ObjectFormat};

const MAX_SECTION: u64 = 1 << 28;
const MAX_ALIGN_LOG2: u32 = 24;

/// The directives that store integers, by their size.
const INTEGERS: [(&str, u8); 4] = [
    (".byte", 1),
    (".short .hword .2byte .value", 2),
    (".long .int .4byte .inst", 4),
    (".quad .8byte .xword .dword .dc.a", 8),
];

/// These choose among instructions, of which all are taken, or only say how the text was made.
const HARMLESS: &str = ".arch .arch_extension .cpu .code64 .extern .file .ident .addrsig .addrsig_sym .noaltmacro .cfi_sections \
    .subsections_via_symbols .build_version .def .scl .endef";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The parts of a text between its commas.
fn items(text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    let mut start = 0;
    let mut at = 0;
    while let Some(next) = text[at..].chars().next() {
        at += quoted(&text[at..]).unwrap_or(next.len_utf8());
        if next == ',' {
            all.push(text[start..at - 1].trim());
            start = at;
        }
    }
    all.extend((!text.is_empty()).then(|| text[start..].trim()));
    all
}

impl State<'_> {
    pub fn plain_statement(&mut self, statement: &str) -> Result<()> {
        let (word, rest) = head(statement);
        if statement.is_empty() {
            return Ok(());
        }
        if let Some(value) = rest.strip_prefix('=') {
            return self.assign(word, value);
        }
        if word.starts_with('.') {
            return self.directive(&word.to_ascii_lowercase(), rest);
        }
        let syntax = self.syntax;
        let mut code = Code::default();
        self.line(statement, |line| syntax.assemble(line, &mut code))?;
        let own = self.code();
        for mut fixup in code.fixups {
            fixup.offset += own.bytes.len() as u32;
            own.fixups.push(fixup);
        }
        own.bytes.extend(code.bytes);
        Ok(())
    }

    fn directive(&mut self, word: &str, rest: &str) -> Result<()> {
        let lexicon = self.syntax.lexicon();
        let items = items(rest);
        let size = INTEGERS.iter().find(|row| is_among(word, row.0)).map(|row| row.1);
        match (word, &items[..]) {
            _ if let Some(size) = size.or((word == ".word").then_some(lexicon.word)) => {
                items.iter().try_for_each(|item| self.integer(item, size))
            }
            _ if is_among(word, HARMLESS) => Ok(()),
            _ if let Some(name) = word.strip_prefix(".cfi_") => self.describe(name, &items),
            (".ascii" | ".asciz" | ".string", _) => items.iter().try_for_each(|item| {
                let bytes = self.line(item, |line| line.string())?;
                self.code().bytes.extend(bytes.into_iter().chain((word != ".ascii").then_some(0)));
                Ok(())
            }),
            (".float" | ".single" | ".double", _) => items.iter().try_for_each(|item| {
                let bytes = match word {
                    ".double" => item.parse().map(|value: f64| value.to_le_bytes().to_vec()),
                    _ => item.parse().map(|value: f32| value.to_le_bytes().to_vec()),
                };
                self.code().bytes.extend(bytes.map_err(|_| Error::new("expected a float"))?);
                Ok(())
            }),
            (".uleb128" | ".sleb128", _) => items.iter().try_for_each(|item| {
                let number = self.number(item)?;
                let bytes =
                    if word == ".uleb128" { Leb128::unsigned(number as u64) } else { Leb128::signed(number) };
                self.code().bytes.extend(bytes.bytes());
                Ok(())
            }),
            (".zero" | ".space" | ".skip", [count, value @ ..]) if value.len() < 2 => {
                let value = self.optional(value.first())?.unwrap_or(0);
                let count = self.number(count)?;
                self.repeat(&[value as u8], count)
            }
            (".fill", [count, more @ ..]) if more.len() < 3 => {
                let size = self.optional(more.first())?.unwrap_or(1).clamp(0, 8) as usize;
                let value = u64::from(self.optional(more.get(1))?.unwrap_or(0) as u32);
                let count = self.number(count)?;
                self.repeat(&value.to_le_bytes()[..size], count)
            }
            (".align" | ".balign" | ".p2align", [amount, more @ ..]) if more.len() < 3 => {
                let amount = self.number(amount)? as u64;
                let is_exponent = word == ".p2align"
                    || word == ".align"
                        && (lexicon.aligns_by_exponent || self.target.format == ObjectFormat::MachO);
                let [fill, most] = [self.optional(more.first())?, self.optional(more.get(1))?];
                self.align(if is_exponent { 1 << amount.min(63) } else { amount.max(1) }, fill, most)
            }
            (".intel_syntax", [] | ["noprefix"]) if lexicon.has_intel_dialect => {
                self.dialect = Dialect::Intel;
                Ok(())
            }
            (".att_syntax", [] | ["prefix"]) if lexicon.has_intel_dialect => {
                self.dialect = Dialect::Gnu;
                Ok(())
            }
            (".error", [message]) => Err(Error::new(*message)),
            (_, []) if STANDARD.iter().any(|row| row.0 == word) => self.enter(&[word]),
            (".section", [_, ..]) => self.enter(&items),
            (".pushsection", [_, ..]) => {
                self.pushed.push((self.current, self.previous));
                self.enter(&items)
            }
            (".popsection", []) => {
                (self.current, self.previous) =
                    self.pushed.pop().ok_or_else(|| Error::new("no section was pushed"))?;
                Ok(())
            }
            (".previous", []) => {
                std::mem::swap(&mut self.current, &mut self.previous);
                Ok(())
            }
            _ => self.symbol_directive(word, &items),
        }
    }

    fn symbol_directive(&mut self, word: &str, items: &[&str]) -> Result<()> {
        match (word, items) {
            (".type", [_]) if self.target.format == ObjectFormat::Coff => {}
            (
                ".globl" | ".global" | ".weak" | ".weak_definition" | ".weak_reference" | ".local"
                | ".hidden" | ".private_extern" | ".protected",
                _,
            ) => {
                for item in items {
                    let text = self.line(item, |line| line.name())?;
                    let name = self.named(text);
                    match word {
                        ".weak" | ".weak_definition" | ".weak_reference" => {
                            name.linkage = Some(Linkage::Weak)
                        }
                        ".private_extern" => {
                            (name.linkage, name.visibility) =
                                (name.linkage.or(Some(Linkage::External)), Some(Visibility::Hidden))
                        }
                        ".local" => name.linkage = Some(Linkage::Internal),
                        ".globl" | ".global" => name.linkage = name.linkage.or(Some(Linkage::External)),
                        _ => name.visibility = Visibility::from_name(&word[1..]),
                    }
                }
            }
            (".type", [name, kind]) => {
                let kind = match kind.trim_matches(['@', '%', '#', '"']) {
                    "function" | "STT_FUNC" => SymbolKind::Function,
                    "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolKind::Indirect,
                    "object" | "STT_OBJECT" => SymbolKind::Data,
                    "tls_object" | "STT_TLS" => SymbolKind::ThreadLocal,
                    "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
                    _ => return Err(Error::new("this type of symbol is not supported")),
                };
                let text = self.line(name, |line| line.name())?;
                self.named(text).kind = Some(kind);
            }
            (".size", [name, size]) => {
                let size = self.number(size)? as u64;
                let text = self.line(name, |line| line.name())?;
                self.named(text).size = Some(size);
            }
            (".set" | ".equ" | ".equiv", [name, value]) => self.assign(name, value)?,
            (".symver", [name, versioned]) if versioned.contains('@') => {
                let text = self.line(name, |line| line.name())?;
                self.named(text).versions.push(versioned.trim_matches('"').to_owned());
            }
            (".lcomm" | ".comm", [name, size, align @ ..]) if align.len() < 2 => {
                let saved = (self.current, self.previous);
                let size = self.number(size)?;
                let is_exponent = self.target.format == ObjectFormat::MachO;
                let align = self
                    .optional(align.first())?
                    .map_or(16, |align| if is_exponent { 1 << align.clamp(0, 62) } else { align });
                self.enter(&[".bss"])?;
                let made = self
                    .align(align as u64, None, None)
                    .and_then(|()| self.define_label(name))
                    .and_then(|()| self.repeat(&[0], size));
                (self.current, self.previous) = saved;
                let text = made.and_then(|()| self.line(name, |line| line.name()))?;
                let name = self.named(text);
                (name.kind, name.size) = (Some(SymbolKind::Data), Some(size as u64));
                if word == ".comm" && name.linkage != Some(Linkage::Internal) {
                    return Err(Error::new("a common symbol that is not local is not supported"));
                }
            }
            _ => return Err(Error::new("this directive is not supported, or not with these operands")),
        }
        Ok(())
    }

    pub fn number(&mut self, text: &str) -> Result<i64> {
        self.line(text, |line| line.number())
    }

    fn optional(&mut self, text: Option<&&str>) -> Result<Option<i64>> {
        text.filter(|text| !text.is_empty()).map(|text| self.number(text)).transpose()
    }

    fn assign(&mut self, name: &str, value: &str) -> Result<()> {
        let value = self.line(value, |line| line.expression())?;
        let text = self.line(name, |line| line.name())?;
        let name = self.named(text);
        if name.spot.is_some()
            || name.text.as_deref().is_none_or(|text| text == ".")
            || !value.modifier.is_empty()
        {
            return Err(Error::new("this cannot be given such a value"));
        }
        name.value = Some(value);
        Ok(())
    }

    fn integer(&mut self, text: &str, size: u8) -> Result<()> {
        let mut value = self.line(text, |line| line.expression())?;
        let here = self.here();
        if let Some(number) = value.constant() {
            let bits = 8 * u32::from(size);
            if bits < 64 && !(-1 << (bits - 1)..1 << bits).contains(&number) {
                return Err(Error::new(format!("{number} does not fit {bits} bits")));
            }
            self.code().bytes.extend(&number.to_le_bytes()[..size.into()]);
            return Ok(());
        }
        // The field takes its room even in a reading that cannot fill it, so that the labels settle sooner.
        self.code().bytes.resize(here.1 as usize + usize::from(size), 0);
        let unwritable = || Error::new("an object cannot hold this value");
        let (kind, addend) = match value.minus.take().map(|minus| self.spot_of(minus)) {
            None => (FixupKind::Absolute(size), value.number),
            Some(Some((own, offset))) if own == here.0 => {
                (FixupKind::Relative(size), value.number.wrapping_add(here.1 as i64 - offset as i64))
            }
            Some(_) => return Err(unwritable()),
        };
        let symbol = Expression { number: 0, ..value }.reference(SymbolFlag::NONE);
        let target = symbol.filter(|_| size >= 4 && value.modifier.is_empty()).ok_or_else(unwritable)?.into();
        self.code().fixups.push(mirlin_target::Fixup { offset: here.1 as u32, kind, target, addend });
        Ok(())
    }

    fn repeat(&mut self, bytes: &[u8], count: i64) -> Result<()> {
        let count = u64::try_from(count).map_err(|_| Error::new("the count is negative"))?;
        let total: usize = self.out.fragments.iter().map(|fragment| fragment.code.bytes.len()).sum();
        if count.saturating_mul(bytes.len().max(1) as u64).saturating_add(total as u64) > MAX_SECTION {
            return Err(Error::limit(format!("it makes more than the limit of {MAX_SECTION} bytes")));
        }
        self.code().bytes.extend(bytes.repeat(count as usize));
        Ok(())
    }

    fn align(&mut self, align: u64, fill: Option<i64>, most: Option<i64>) -> Result<()> {
        if !align.is_power_of_two() || align.ilog2() > MAX_ALIGN_LOG2 {
            return Err(Error::new(format!("an alignment must be a power of two up to 2^{MAX_ALIGN_LOG2}")));
        }
        let start = self.around.in_function.filter(|_| self.current == 0).map_or(0, |(offset, _)| offset);
        let at = u64::from(start) + self.here().1;
        let mut gap = (at.next_multiple_of(align) - at) as usize;
        let fragment = &mut self.out.fragments[self.current];
        fragment.align = fragment.align.max(align);
        let is_code = fragment.section.as_ref().is_none_or(|key| key.role == Role::Text);
        self.out.max_size += align;
        if most.is_some_and(|most| most > 0 && gap as i64 > most) {
            return Ok(());
        }
        if is_code && fill.is_none() {
            let nops = self.syntax.lexicon().nops;
            self.repeat(&[0], (gap % nops[nops.len() - 1].len()) as i64)?;
            for nop in nops {
                self.repeat(nop, (gap / nop.len()) as i64)?;
                gap %= nop.len();
            }
            return Ok(());
        }
        self.repeat(&[fill.unwrap_or(0) as u8], gap as i64)
    }
}
