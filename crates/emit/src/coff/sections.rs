//! The names and flags of COFF's sections, and their comdats. Objects and assembly share them.
//!
//! A linker joins the sections whose names agree up to a `$`, in the order of the rest.

use crate::sections::{Members, Naming, Role, SectionKey, Selection};
use mirlin_mir::{Copies, Linkage, SymbolData, System};
use mirlin_target::Target;
use object::pe::*;
use std::borrow::Cow;

/// The flags, and assembly's letters for them.
pub(crate) fn flags(key: &SectionKey) -> (u32, &'static str) {
    let data = IMAGE_SCN_CNT_INITIALIZED_DATA.0 | IMAGE_SCN_MEM_READ.0;
    match key.role {
        Role::Text => (IMAGE_SCN_CNT_CODE.0 | IMAGE_SCN_MEM_EXECUTE.0 | IMAGE_SCN_MEM_READ.0, "xr"),
        Role::Zero => {
            (IMAGE_SCN_CNT_UNINITIALIZED_DATA.0 | IMAGE_SCN_MEM_READ.0 | IMAGE_SCN_MEM_WRITE.0, "bw")
        }
        Role::Constructors(_) | Role::Destructors(_) if key.name.starts_with(".CRT") => (data, "dr"),
        Role::Data | Role::ThreadData | Role::Constructors(_) | Role::Destructors(_) => {
            (data | IMAGE_SCN_MEM_WRITE.0, "dw")
        }
        Role::LinkerOptions => (IMAGE_SCN_LNK_INFO.0 | IMAGE_SCN_LNK_REMOVE.0, "yni"),
        role if !role.is_allocated() => (data | IMAGE_SCN_MEM_DISCARDABLE.0, "drD"),
        _ => (data, "dr"),
    }
}

/// The comdat of a symbol's section. Each symbol that others can see has its own, since only that keeps two copies of it from clashing.
fn comdat(symbol: &SymbolData, is_separate: bool, members: &Members<'_>) -> Option<(String, Selection)> {
    let Members { symbols, aliases, .. } = members;
    let has_copies =
        symbol.comdat.is_some() || symbol.linkage == Linkage::Weak && symbol.copies != Copies::MayDiffer;
    if has_copies && !symbol.is_module_local() {
        return Some((symbol.name.clone(), Selection::Any));
    }
    let leader = symbol.comdat.as_ref().and_then(|group| symbols.find(group));
    match leader
        .map(|leader| (aliases.get(&leader), &symbols[leader]))
        .filter(|(_, data)| data.defined && !data.is_module_local())
    {
        Some((Some(&target), alias)) if std::ptr::eq(&symbols[target], symbol) => {
            Some((alias.name.clone(), Selection::Any))
        }
        Some((None, leader)) if leader.comdat.is_some() => {
            Some((leader.name.clone(), Selection::Associative))
        }
        _ => (is_separate && matches!(symbol.linkage, Linkage::External | Linkage::Internal))
            .then(|| (symbol.name.clone(), Selection::Unique)),
    }
}

pub(crate) struct CoffNaming;

impl Naming for CoffNaming {
    fn standard(&self, role: Role, target: &Target) -> Cow<'static, str> {
        let is_gnu = target.isa.system == System::WindowsGnu;
        let from_last = |priority: u32| u32::from(u16::MAX).saturating_sub(priority);
        Cow::Borrowed(match role {
            Role::Text => ".text",
            Role::Data => ".data",
            Role::Zero => ".bss",
            Role::ThreadData => ".tls$",
            Role::Constructors(Role::LAST) if is_gnu => ".ctors",
            Role::Destructors(Role::LAST) if is_gnu => ".dtors",
            Role::Constructors(priority) if is_gnu => {
                return format!(".ctors.{:05}", from_last(priority)).into();
            }
            Role::Destructors(priority) if is_gnu => {
                return format!(".dtors.{:05}", from_last(priority)).into();
            }
            // Microsoft's runtime has the priorities 200 and 400 for its own constructors.
            Role::Constructors(Role::LAST) => ".CRT$XCU",
            Role::Constructors(200) => ".CRT$XCC",
            Role::Constructors(400) => ".CRT$XCL",
            Role::Constructors(priority @ ..200) => return format!(".CRT$XCA{priority:05}").into(),
            Role::Constructors(priority @ ..400) => return format!(".CRT$XCC{priority:05}").into(),
            Role::Constructors(priority) => return format!(".CRT$XCT{priority:05}").into(),
            Role::Destructors(Role::LAST) => ".CRT$XTX",
            Role::Destructors(priority) => return format!(".CRT$XTY{:05}", from_last(priority)).into(),
            Role::Unwind => ".pdata",
            Role::Exceptions => ".xdata",
            Role::Traps => ".mtraps$m",
            Role::StackMaps => ".mmaps$m",
            Role::Debug(id) => id.name(),
            Role::CodeView { has_types: true } => ".debug$T",
            Role::CodeView { has_types: false } => ".debug$S",
            Role::LinkerOptions => ".drectve",
            _ => ".rdata",
        })
    }

    fn stand_in(&self, role: Role) -> Role {
        match role {
            Role::Strings { .. } | Role::Constants(_) | Role::Relocated => Role::ReadOnly,
            Role::ThreadZero => Role::ThreadData,
            _ => role,
        }
    }

    // MinGW's linker tells comdats apart by the names of their sections.
    fn group(&self, key: &mut SectionKey, symbol: &SymbolData, is_separate: bool, members: &Members<'_>) {
        if let Some((name, selection)) = comdat(symbol, is_separate, members) {
            if members.system == System::WindowsGnu {
                key.name = format!("{}${name}", key.name).into();
            }
            (key.comdat, key.selection) = (Some(name), selection);
        }
    }

    // It also keeps every associative section, which the unwinder's tables must not be.
    fn group_table(
        &self,
        key: &mut SectionKey,
        symbol: &SymbolData,
        is_separate: bool,
        members: &Members<'_>,
    ) {
        self.group(key, symbol, is_separate, members);
        if key.comdat.is_some() {
            let is_by_name = members.system == System::WindowsGnu
                && key.selection == Selection::Any
                && matches!(key.role, Role::Unwind | Role::Exceptions);
            key.selection = if is_by_name { Selection::ByName } else { Selection::Associative };
        }
    }

    fn role(&self, name: &str) -> Option<Role> {
        (name.split('$').next() == Some(".bss")).then_some(Role::Zero)
    }
}
