//! Cranelift IR as input.

use super::{FunctionId, Language, Module, SymbolId, Target, Text};
use crate::Linkage;
use cranelift_codegen::ir;
use cranelift_codegen::isa::TargetFrontendConfig;
use mirlin_mir::{Error, Function, Result, SymbolKind};

/// The version of Cranelift whose functions [`Module::define_clif_function`] takes.
pub use mirlin_clif::codegen as cranelift_codegen;

impl Target {
    /// The pointer type and calling convention, as `cranelift-frontend` asks for them.
    pub fn clif_config(self) -> TargetFrontendConfig {
        mirlin_clif::frontend_config(self.0.isa)
    }
}

impl<'a> Text<'a> {
    /// Cranelift IR, as in a `.clif` file.
    pub fn clif(name: &'a str, text: &'a str) -> Text<'a> {
        Text { language: Language::Clif, ..Text::llvm_ir(name, text) }
    }
}

/// A function that was declared with a Cranelift signature.
#[derive(Clone, Debug)]
pub struct ClifFunctionId {
    id: FunctionId,
    name: ir::ExternalName,
    signature: ir::Signature,
}

impl ClifFunctionId {
    /// The same function, for a [`FunctionBuilder`](crate::FunctionBuilder) to call or define.
    pub fn id(&self) -> &FunctionId {
        &self.id
    }

    /// The signature that it was declared with.
    pub fn signature(&self) -> &ir::Signature {
        &self.signature
    }

    /// Lets `caller` call this function, or take its address.
    pub fn import(&self, caller: &mut ir::Function) -> ir::FuncRef {
        let name = self.name.clone();
        let signature = caller.import_signature(self.signature.clone());
        caller.import_function(ir::ExtFuncData { name, signature, colocated: false, patchable: false })
    }
}

impl Module {
    /// Declares a function as [`Module::declare_function`] does, from a Cranelift signature.
    ///
    /// A function in the convention `windows_fastcall`, `apple_aarch64` or `preserve_all` must be local to the module.
    pub fn declare_clif_function(
        &mut self,
        name: &str,
        signature: &ir::Signature,
        linkage: Linkage,
    ) -> Result<ClifFunctionId> {
        if mirlin_clif::is_foreign(signature.call_conv)
            && !matches!(linkage, Linkage::Internal | Linkage::Private)
        {
            return Err(mirlin_clif::exposed(signature.call_conv));
        }
        let id = self.declare_function(name, mirlin_clif::signature(signature, self.inner.isa)?, linkage)?;
        Ok(ClifFunctionId { id, name: ir::ExternalName::testcase(name), signature: signature.clone() })
    }

    /// Lets `user` take a symbol's address with `symbol_value`, or with `tls_value` if it is thread-local.
    pub fn import_clif_symbol(&self, symbol: SymbolId, user: &mut ir::Function) -> Result<ir::GlobalValue> {
        let symbol =
            self.check_declared(symbol, &[SymbolKind::Data, SymbolKind::ThreadLocal, SymbolKind::Function])?;
        let data = &self.inner.symbols[symbol];
        Ok(user.create_global_value(ir::GlobalValueData::Symbol {
            name: ir::ExternalName::testcase(&data.name),
            offset: 0.into(),
            colocated: false,
            tls: data.kind == SymbolKind::ThreadLocal,
        }))
    }

    /// Verifies a Cranelift function, translates it, and adds it. After an error the module is as it was.
    ///
    /// In `body`, the name `%f` is the symbol `f`, and `u0:1` is the symbol `u0:1`. One that the module does not
    /// define is left to the linker or the JIT's host.
    pub fn define_clif_function(&mut self, function: &ClifFunctionId, body: &ir::Function) -> Result<()> {
        let symbol = self.check_declared(function.id.symbol, &[SymbolKind::Function])?;
        let name = &self.inner.symbols[symbol].name;
        if body.signature != function.signature {
            let declared = &function.signature;
            let found = &body.signature;
            return Err(Error::new(format!("'{name}' is declared as {declared}, but its body is {found}")));
        }
        let mut empty = Function::new(self.inner.isa, symbol);
        self.settings.apply(&mut empty);
        let func = mirlin_clif::translate(body, empty, &mut self.inner)?;
        self.inner.symbols.define(symbol)?;
        self.inner.functions.push(func);
        Ok(())
    }
}
