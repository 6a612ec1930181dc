//! The names, types and attributes of Mach-O's sections. A name is all of them as assembly spells them:
//! `segment,section[,type[,attribute+attribute]]`.

use crate::sections::{Members, Naming, Role, SectionKey};
use mirlin_mir::{Error, Result, SymbolData};
use mirlin_target::Target;
use object::macho::*;
use std::borrow::Cow;

/// Each with the role that it asks for.
const TYPES: [(&str, SectionType, Option<Role>); 13] = [
    ("regular", S_REGULAR, None),
    ("zerofill", S_ZEROFILL, Some(Role::Zero)),
    ("cstring_literals", S_CSTRING_LITERALS, None),
    ("4byte_literals", S_4BYTE_LITERALS, None),
    ("8byte_literals", S_8BYTE_LITERALS, None),
    ("16byte_literals", S_16BYTE_LITERALS, None),
    ("literal_pointers", S_LITERAL_POINTERS, None),
    ("mod_init_funcs", S_MOD_INIT_FUNC_POINTERS, Some(Role::Constructors(Role::LAST))),
    ("mod_term_funcs", S_MOD_TERM_FUNC_POINTERS, Some(Role::Destructors(Role::LAST))),
    ("coalesced", S_COALESCED, None),
    ("thread_local_regular", S_THREAD_LOCAL_REGULAR, None),
    ("thread_local_zerofill", S_THREAD_LOCAL_ZEROFILL, Some(Role::ThreadZero)),
    ("thread_local_variables", S_THREAD_LOCAL_VARIABLES, None),
];

const ATTRIBUTES: [(&str, SectionFlags); 7] = [
    ("pure_instructions", S_ATTR_PURE_INSTRUCTIONS),
    ("no_toc", S_ATTR_NO_TOC),
    ("strip_static_syms", S_ATTR_STRIP_STATIC_SYMS),
    ("no_dead_strip", S_ATTR_NO_DEAD_STRIP),
    ("live_support", S_ATTR_LIVE_SUPPORT),
    ("self_modifying_code", S_ATTR_SELF_MODIFYING_CODE),
    ("debug", S_ATTR_DEBUG),
];

pub(crate) struct Header {
    pub segment: [u8; 16],
    pub section: [u8; 16],
    pub flags: SectionFlags,
}

pub(crate) fn header(key: &SectionKey) -> Result<Header> {
    let fault = |why: &str| Error::unsupported(format!("the section '{}' {why}", key.name));
    let padded = |name: &str| {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
        let mut bytes = [0; 16];
        let part = bytes.get_mut(..name.len()).filter(|_| is_plain && !name.is_empty());
        part.ok_or_else(|| fault("needs two names of 1 to 16 letters or digits, as in '__DATA,__mine'"))?
            .copy_from_slice(name.as_bytes());
        Ok(bytes)
    };
    let mut parts = key.name.splitn(4, ',').map(str::trim);
    let [segment, section] = [parts.next(), parts.next()].map(|name| padded(name.unwrap_or("")));
    let kind = parts.next().unwrap_or("regular");
    let kind =
        TYPES.iter().find(|row| row.0 == kind).ok_or_else(|| fault("has a type that is not supported"))?;
    if matches!(kind.1, S_ZEROFILL | S_THREAD_LOCAL_ZEROFILL) && key.role.has_bytes() {
        return Err(fault("can hold only zeros"));
    }
    let mut flags = u32::from(kind.1.0) | if key.role == Role::Text { S_ATTR_SOME_INSTRUCTIONS.0 } else { 0 };
    for name in parts.flat_map(|list| list.split('+')).map(str::trim) {
        flags |= ATTRIBUTES
            .iter()
            .find(|row| row.0 == name)
            .ok_or_else(|| fault("has an attribute that is not supported"))?
            .1
            .0;
    }
    Ok(Header { segment: segment?, section: section?, flags: SectionFlags(flags) })
}

pub(crate) struct MachONaming;

impl Naming for MachONaming {
    fn standard(&self, role: Role, _: &Target) -> Cow<'static, str> {
        Cow::Borrowed(match role {
            Role::Text => "__TEXT,__text,regular,pure_instructions",
            Role::Strings { .. } => "__TEXT,__cstring,cstring_literals",
            Role::Constants(4) => "__TEXT,__literal4,4byte_literals",
            Role::Constants(8) => "__TEXT,__literal8,8byte_literals",
            Role::Constants(16) => "__TEXT,__literal16,16byte_literals",
            Role::Relocated => "__DATA,__const",
            Role::Data => "__DATA,__data",
            Role::Zero => "__DATA,__bss,zerofill",
            Role::ThreadData => "__DATA,__thread_data,thread_local_regular",
            Role::ThreadZero => "__DATA,__thread_bss,thread_local_zerofill",
            Role::ThreadDescriptors => "__DATA,__thread_vars,thread_local_variables",
            Role::Constructors(_) => "__DATA,__mod_init_func,mod_init_funcs",
            Role::Destructors(_) => "__DATA,__mod_term_func,mod_term_funcs",
            Role::Unwind => "__TEXT,__eh_frame,coalesced,no_toc+strip_static_syms+live_support",
            Role::Exceptions => "__TEXT,__gcc_except_tab",
            Role::CompactUnwind => "__LD,__compact_unwind,regular,debug",
            // The linker keeps a record as long as the code that it refers to.
            Role::Traps => "__TEXT,__mirlin_traps,regular,live_support",
            Role::StackMaps => "__TEXT,__mirlin_maps,regular,live_support",
            Role::Debug(id) => return format!("__DWARF,__{:.14},regular,debug", &id.name()[1..]).into(),
            _ => "__TEXT,__const",
        })
    }

    fn stand_in(&self, role: Role) -> Role {
        match role {
            Role::Strings { width: 1, align: 1 } | Role::Constants(4 | 8 | 16) => role,
            Role::Strings { .. } | Role::Constants(_) => Role::ReadOnly,
            Role::Constructors(_) => Role::Constructors(Role::LAST),
            Role::Destructors(_) => Role::Destructors(Role::LAST),
            _ => role,
        }
    }

    // The linker keeps or drops each symbol by itself.
    fn group(&self, _: &mut SectionKey, _: &SymbolData, _: bool, _: &Members<'_>) {}

    fn complete(&self, name: &str, role: Role) -> String {
        match role {
            _ if name.contains(',') => name.to_owned(),
            Role::Text => format!("__TEXT,{name},regular,pure_instructions"),
            Role::ThreadData => format!("__DATA,{name},thread_local_regular"),
            _ => format!("__DATA,{name}"),
        }
    }

    fn role(&self, name: &str) -> Option<Role> {
        let kind = name.split(',').nth(2)?.trim();
        TYPES.iter().find(|row| row.0 == kind)?.2
    }
}
