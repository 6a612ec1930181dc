//! The names, types and flags of ELF's sections. Objects and assembly share them.

use crate::sections::{Members, Naming, Role, SectionKey};
use crate::tables::{STACK_MAP_SECTION, TRAP_SECTION};
use mirlin_mir::SymbolData;
use mirlin_target::Target;
use object::elf;
use std::borrow::Cow;

pub(crate) struct Header {
    /// The standard name, less any number.
    name: &'static str,
    pub kind: elf::SectionType,
    /// The type and the flags as assembly spells them.
    pub kind_name: &'static str,
    flags: &'static str,
}

pub(crate) fn header(role: Role) -> Header {
    let bits = |name, flags| Header { name, kind: elf::SHT_PROGBITS, kind_name: "progbits", flags };
    let zeros = |name, flags| Header { name, kind: elf::SHT_NOBITS, kind_name: "nobits", flags };
    let array = |name: &'static str, kind| Header { name, kind, kind_name: &name[1..], flags: "aw" };
    let note = |flags| Header { name: ".note", kind: elf::SHT_NOTE, kind_name: "note", flags };
    match role {
        Role::Text => bits(".text", "ax"),
        Role::ReadOnly => bits(".rodata", "a"),
        Role::Strings { .. } => bits(".rodata.str", "aMS"),
        Role::Constants(_) => bits(".rodata.cst", "aM"),
        Role::Relocated => bits(".data.rel.ro", "aw"),
        Role::Data => bits(".data", "aw"),
        Role::Zero => zeros(".bss", "aw"),
        Role::ThreadData => bits(".tdata", "awT"),
        Role::ThreadZero => zeros(".tbss", "awT"),
        Role::EarlyConstructors => array(".preinit_array", elf::SHT_PREINIT_ARRAY),
        Role::Constructors(_) => array(".init_array", elf::SHT_INIT_ARRAY),
        Role::Destructors(_) => array(".fini_array", elf::SHT_FINI_ARRAY),
        Role::Unwind => bits(".eh_frame", "a"),
        Role::Exceptions => bits(".gcc_except_table", "a"),
        Role::Traps => bits(TRAP_SECTION, "a"),
        Role::StackMaps => bits(STACK_MAP_SECTION, "a"),
        Role::Note { is_writable: false } => note("a"),
        Role::Note { is_writable: true } => note("aw"),
        Role::Debug(id) => bits(id.name(), ""),
        Role::Unloaded { is_note: true } => note(""),
        Role::Unloaded { is_note: false } => bits("", ""),
        Role::StackNote => bits(".note.GNU-stack", ""),
        // The architecture gives the name and the type.
        Role::Attributes => bits("", "a"),
        Role::ThreadDescriptors | Role::CompactUnwind | Role::LinkerOptions | Role::CodeView { .. } => {
            unreachable!("only other formats have such a section")
        }
    }
}

/// In assembly's letters.
pub(crate) fn flags(key: &SectionKey) -> String {
    let mut letters = header(key.role).flags.to_owned();
    for (letter, is_set) in [
        ('o', key.follows.is_some()),
        ('G', key.comdat.is_some()),
        ('R', key.is_retained),
        ('l', key.is_large),
    ] {
        if is_set {
            letters.push(letter);
        }
    }
    letters
}

pub(crate) struct ElfNaming;

impl Naming for ElfNaming {
    fn standard(&self, role: Role, target: &Target) -> Cow<'static, str> {
        let name = header(role).name;
        match role {
            Role::Strings { width, align } => format!("{name}{width}.{align}").into(),
            Role::Constants(size) => format!("{name}{size}").into(),
            Role::Constructors(priority) | Role::Destructors(priority) if priority != Role::LAST => {
                format!("{name}.{priority}").into()
            }
            Role::Attributes if let Some((name, ..)) = target.elf.attributes => name.into(),
            _ => name.into(),
        }
    }

    fn large(&self, role: Role, target: &Target) -> Option<&'static str> {
        let names = [(Role::Zero, ".lbss"), (Role::Data, ".ldata"), (Role::ReadOnly, ".lrodata")];
        names.into_iter().find(|row| row.0 == role && target.elf.machine == elf::EM_X86_64).map(|row| row.1)
    }

    fn group(&self, key: &mut SectionKey, symbol: &SymbolData, is_separate: bool, _: &Members<'_>) {
        if is_separate || symbol.comdat.is_some() {
            key.name = format!("{}.{}", key.name, symbol.name).into();
        }
        key.comdat.clone_from(&symbol.comdat);
    }

    fn role(&self, name: &str) -> Option<Role> {
        if name.starts_with(".note") {
            return Some(Role::Note { is_writable: false });
        }
        let priority = name.rsplit('.').next().and_then(|last| last.parse().ok()).unwrap_or(Role::LAST);
        let special = [
            Role::EarlyConstructors,
            Role::Constructors(priority),
            Role::Destructors(priority),
            Role::Zero,
            Role::ThreadZero,
        ];
        special.into_iter().find(|&role| {
            name.strip_prefix(header(role).name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    }

    fn closing_sections(&self, target: &Target) -> Vec<(Role, u64, &'static [u8])> {
        let mut sections = vec![(Role::StackNote, 1, &[][..])];
        sections.extend(target.elf.attributes.map(|(_, _, bytes)| (Role::Attributes, 8, bytes)));
        sections
    }
}
