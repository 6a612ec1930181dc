//! Variables, aliases, ifuncs and the headers of functions. A record's fields are counted from its type.

use super::{Speller, listed};
use crate::bitcode::attributes::RESULT;
use crate::bitcode::codes::{self, module};
use crate::bitcode::decoder::checked_alignment;
use crate::bitcode::metadata::Attachment;
use crate::bitcode::module::{ATTRIBUTES, CONVENTION, Global, IS_DECLARATION};
use crate::bitcode::values::ValueId;
use mirlin_mir::Result;

/// The fields that say how a global is bound.
struct Binding {
    linkage: u64,
    is_dso_local: bool,
    visibility: u64,
    storage: u64,
    thread_model: u64,
    unnamed_address: u64,
}

impl Speller<'_> {
    fn binding(&mut self, binding: Binding) -> Result<&mut Self> {
        let linkage = codes::LINKAGES.get(binding.linkage)?;
        let is_implied =
            matches!(linkage, "private" | "internal") || binding.visibility != 0 && linkage != "extern_weak";
        self.word(linkage).word(if binding.is_dso_local && !is_implied { "dso_local" } else { "" });
        self.word(codes::VISIBILITIES.get(binding.visibility)?)
            .word(codes::DLL_STORAGE.get(binding.storage)?);
        self.word(codes::THREAD_MODELS.get(binding.thread_model)?);
        Ok(self.word(codes::UNNAMED_ADDRESSES.get(binding.unnamed_address)?))
    }

    fn address_space(&mut self, space: u64) -> &mut Self {
        if space == 0 { self } else { self.put(" addrspace(").number(space).put(") ") }
    }

    /// A keyword and one of a list of names, which the field counts from one.
    fn named_property(&mut self, keyword: &str, names: &[Vec<u8>], field: u64) -> Result<&mut Self> {
        let Some(index) = field.checked_sub(1) else { return Ok(self) };
        Ok(self.put(keyword).string(listed(names, index)?))
    }

    /// A keyword and a constant, which the field counts from one.
    fn constant_property(&mut self, keyword: &str, field: u64) -> Result<&mut Self> {
        let Some(id) = field.checked_sub(1) else { return Ok(self) };
        self.put(keyword).typed(id.min(i32::MAX as u64) as ValueId)
    }

    fn partition(&mut self, keyword: &str, offset: u64, length: u64) -> Result<&mut Self> {
        if length == 0 {
            return Ok(self);
        }
        let name = self.scope.module.string(offset, length)?;
        Ok(self.put(keyword).string(name))
    }

    fn comdat(&mut self, keyword: &str, global: &Global<'_>, field: u64) -> Result<&mut Self> {
        let Some(index) = field.checked_sub(1) else { return Ok(self) };
        Ok(match listed(&self.scope.module.comdats, index)?.0 {
            name if name == global.name => self.put(keyword),
            name => self.put(keyword).name("($", name).put(")"),
        })
    }

    pub(super) fn variable(&mut self, id: ValueId) -> Result<&mut Self> {
        let module = self.scope.module;
        let global = &module.globals[id as usize];
        let [
            _,
            marks,
            initializer,
            linkage,
            align,
            section,
            visibility,
            thread_model,
            unnamed_address,
            rest @ ..,
        ]: [u64; 18] = std::array::from_fn(|index| module.fields(global).at(index));
        let [
            is_initialized_elsewhere,
            storage,
            comdat,
            attributes,
            dso_local,
            partition,
            length,
            sanitizers,
            model,
        ] = rest;
        self.global_name(id).put(if initializer == 0 && linkage == 0 { " = external " } else { " = " });
        self.binding(Binding {
            linkage,
            is_dso_local: dso_local != 0,
            visibility,
            storage,
            thread_model,
            unnamed_address,
        })?;
        self.address_space(marks >> 2).flags(&["externally_initialized"], is_initialized_elsewhere);
        self.put(if marks & 1 != 0 { "constant " } else { "global " }).ty(global.ty);
        if let Some(value) = initializer.checked_sub(1) {
            self.in_initializer = true;
            self.put(" ").value(value.try_into().unwrap_or(ValueId::MAX))?;
            self.in_initializer = false;
        }
        self.named_property(", section ", &module.sections, section)?.partition(
            ", partition ",
            partition,
            length,
        )?;
        if model != 0 {
            self.put(", code_model \"").put(codes::CODE_MODELS.get(model)?).put("\"");
        }
        self.flags(codes::SANITIZER_FLAGS, sanitizers).comdat(", comdat", global, comdat)?;
        self.alignment(", align ", checked_alignment(align)?)
            .attachments(", ", module.metadata.attachments_of(id))?;
        Ok(self.function_attributes(module.attributes.list(attributes)?).put("\n"))
    }

    /// An alias or an ifunc.
    pub(super) fn alias(&mut self, id: ValueId) -> Result<&mut Self> {
        let module = self.scope.module;
        let global = &module.globals[id as usize];
        let [_, _, target, linkage, visibility, rest @ ..]: [u64; 11] =
            std::array::from_fn(|index| module.fields(global).at(index));
        let (keyword, [storage, thread_model, unnamed_address, dso_local, partition, length]) =
            match global.code {
                module::ALIAS => ("alias ", rest),
                _ => ("ifunc ", [0, 0, 0, rest[0], rest[1], rest[2]]),
            };
        self.global_name(id).put(" = ");
        self.binding(Binding {
            linkage,
            is_dso_local: dso_local != 0,
            visibility,
            storage,
            thread_model,
            unnamed_address,
        })?;
        self.put(keyword).ty(global.ty).constant_property(", ", target.saturating_add(1))?;
        self.partition(", partition ", partition, length)?;
        Ok(self.attachments(", ", module.metadata.attachments_of(id))?.put("\n"))
    }

    /// A function's header up to its name.
    pub(super) fn header_start(&mut self, id: ValueId) -> Result<&mut Self> {
        let module = self.scope.module;
        let global = &module.globals[id as usize];
        let fields = module.fields(global);
        let [linkage, visibility, storage, dso_local] = [3, 7, 11, 15].map(|index| fields.at(index));
        self.put(if fields.at(IS_DECLARATION) == 0 { "define " } else { "declare " });
        let is_dso_local = dso_local != 0;
        self.binding(Binding {
            linkage,
            is_dso_local,
            visibility,
            storage,
            thread_model: 0,
            unnamed_address: 0,
        })?;
        let result = module.signature(global.ty)?.0;
        let attributes = module.attributes.list(fields.at(ATTRIBUTES))?;
        Ok(self.convention(fields.at(CONVENTION)).attributes(attributes, RESULT).ty(result).put(" "))
    }

    /// The rest of it, and for a definition an empty body.
    pub(super) fn header_end(&mut self, id: ValueId, attachments: &[Attachment]) -> Result<&mut Self> {
        let module = self.scope.module;
        let global = &module.globals[id as usize];
        let fields = module.fields(global);
        let [
            align,
            section,
            _,
            collector,
            unnamed_address,
            prologue,
            _,
            comdat,
            prefix,
            personality,
            rest @ ..,
        ]: [u64; 14] = std::array::from_fn(|index| fields.at(ATTRIBUTES + 1 + index));
        let [_, space, partition, length] = rest;
        let attributes = module.attributes.list(fields.at(ATTRIBUTES))?;
        let (_, params, is_variadic) = module.signature(global.ty)?;
        self.global_name(id).put("(").each((1..).zip(params), |speller, (slot, &param)| {
            speller.ty(param).put(" ").attributes(attributes, slot).out.pop();
            Ok(speller)
        })?;
        if is_variadic {
            self.put(if params.is_empty() { "..." } else { ", ..." });
        }
        self.put(")");
        if unnamed_address != 0 {
            self.put(" ").put(codes::UNNAMED_ADDRESSES.get(unnamed_address)?);
        }
        self.address_space(space).function_attributes(attributes);
        self.named_property(" section ", &module.sections, section)?.partition(
            " partition ",
            partition,
            length,
        )?;
        self.comdat(" comdat", global, comdat)?.alignment(" align ", checked_alignment(align)?);
        self.named_property(" gc ", &module.collectors, collector)?.constant_property(" prefix ", prefix)?;
        self.constant_property(" prologue ", prologue)?.constant_property(" personality ", personality)?;
        self.attachments(" ", attachments)?;
        Ok(self.put(if fields.at(IS_DECLARATION) == 0 { " {}\n" } else { "\n" }))
    }
}
