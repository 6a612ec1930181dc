//! Global variables and aliases, and the lists that LLVM keeps in variables.

use crate::attributes::Attributes;
use crate::constants::Compound;
use crate::globals::{Prefix, TopLevel};
use crate::lexer::Lexer;
use crate::types::{Shape, Ty};
use mirlin_mir::{Alias, Data, Error, Initializer, Mergeable, Result, Symbol, SymbolData, SymbolKind, Type};

/// A global that has been read as far as its type.
pub(crate) struct Variable<'a> {
    lexer: Lexer<'a>,
    symbol: Symbol,
    keyword: &'a str,
    prefix: Prefix<'a>,
}

impl<'a> TopLevel<'a> {
    pub fn declare_variable(&mut self, mut lexer: Lexer<'a>) -> Result<Variable<'a>> {
        let name = lexer.global_name(self.types.isa.system)?.into_owned();
        lexer.expect(b'=')?;
        let mut data = SymbolData { name, kind: SymbolKind::Data, ..SymbolData::default() };
        let prefix = self.prefix(&mut lexer, &mut data)?;
        let known = |word: &'a str| matches!(word, "global" | "constant" | "alias" | "ifunc").then_some(word);
        let keyword = lexer.word_with("'global', 'constant', 'alias' or 'ifunc'", known)?;
        data.kind = if keyword == "ifunc" { SymbolKind::Indirect } else { data.kind };
        data.defined = matches!(keyword, "alias" | "ifunc")
            || !matches!(prefix.linkage, "external" | "extern_weak" | "available_externally" | "appending");
        Ok(Variable { symbol: self.globals.module.symbols.declare_as(data)?, lexer, keyword, prefix })
    }

    pub fn define_variable(
        &mut self,
        Variable { mut lexer, symbol, keyword, prefix }: Variable<'a>,
    ) -> Result<()> {
        let ty = self.types.parse(&mut lexer)?;
        let mut data = Data::new(symbol, keyword == "global");
        let is_alias = matches!(keyword, "alias" | "ifunc");
        let size = if is_alias { 0 } else { self.types.size(ty) };
        let own = &mut self.globals.module.symbols[symbol];
        // An array with no length may be any size.
        own.is_large = own.kind == SymbolKind::Data
            && self.flags.large_above().is_some_and(|most| size > most || size == 0);
        match (prefix.linkage, self.globals.module.symbols[symbol].name.as_str()) {
            _ if is_alias => self.alias(&mut lexer, symbol)?,
            ("external" | "extern_weak", _) => {}
            ("appending", "llvm.global_ctors") => self.initializers(&mut lexer, ty, false)?,
            ("appending", "llvm.global_dtors") => self.initializers(&mut lexer, ty, true)?,
            _ => self.constants(&mut lexer).initializer(ty, &mut data)?,
        }
        let mut debug = Vec::new();
        while lexer.eat(b',') {
            if !self.property(&mut lexer, symbol, &mut debug)? {
                return Err(lexer.expected("a property such as 'align', 'section' or 'comdat'"));
            }
        }
        let attributes = Attributes::parse(&mut lexer, &self.globals.groups)?;
        if !lexer.at_entity() {
            return Err(lexer.expected("the end of the definition"));
        }
        if is_alias {
            return Ok(());
        }

        let module = &mut self.globals.module;
        let own = &mut module.symbols[symbol];
        own.debug = debug;
        if own.kind != SymbolKind::ThreadLocal {
            own.section = own.section.take().or(attributes.text(section_attribute(&data)));
        }
        own.align.get_or_insert(self.types.preferred_align(ty, own.section.is_some()));
        if prefix.is_unnamed && own.is_module_local() && !data.writable && !own.externally_initialized {
            own.mergeable = match self.types.shape(ty) {
                Some(Shape::Array { element: Ty::Int(Type::S8), .. }) => Mergeable::String,
                Some(Shape::Array { element: Ty::Int(Type::S16), .. }) => Mergeable::String16,
                Some(Shape::Array { element: Ty::Int(Type::S32), .. }) => Mergeable::String32,
                _ => Mergeable::Constant,
            };
        }
        match (prefix.linkage, own.name.as_str()) {
            ("appending", name @ ("llvm.used" | "llvm.compiler.used")) => {
                let is_for_linker = name == "llvm.used";
                for address in &data.addresses {
                    module.symbols[address.symbol].is_used = true;
                    module.symbols[address.symbol].retained |= is_for_linker;
                }
            }
            ("appending", "llvm.global_ctors" | "llvm.global_dtors") => {}
            // This is for LLVM's own tools, and is not part of the program.
            _ if own.section.as_deref() == Some("llvm.metadata") => own.defined = false,
            ("appending", name) => {
                return Err(Error::unsupported(format!(
                    "the appending global '{name}' is not supported yet"
                )));
            }
            _ if own.defined => module.data.push(data),
            _ => {}
        }
        Ok(())
    }

    /// Reads a list of constructors or destructors. Each entry is a priority, a function, and the data that it is for.
    fn initializers(&mut self, lexer: &mut Lexer<'a>, list: Ty, at_exit: bool) -> Result<()> {
        let Compound::Listed(brackets) = self.constants(lexer).open(list)? else { return Ok(()) };
        for index in 0..self.types.count(list) {
            let entry = self.constants(lexer).member(list, index)?.0;
            let fields = self.constants(lexer).members(entry)?.unwrap_or_default();
            let [priority, function, rest @ ..] = &fields[..] else { continue };
            let Some(function) = function.symbol else { continue };
            let key = rest.first().and_then(|key| key.symbol);
            // The module that defines the data initialises it.
            if key.is_none_or(|key| self.globals.module.symbols[key].defined) {
                let priority = u16::try_from(priority.low()).unwrap_or(u16::MAX);
                self.globals.module.initializers.push(Initializer { function, priority, at_exit, key });
            }
        }
        self.constants(lexer).close(brackets)
    }

    fn alias(&mut self, lexer: &mut Lexer<'a>, symbol: Symbol) -> Result<()> {
        if lexer.peek() == b'(' {
            lexer.skip_group()?;
        }
        lexer.expect(b',')?;
        // A constant expression stands here without its type.
        if !matches!(lexer.peek_word(), "getelementptr" | "bitcast" | "inttoptr" | "addrspacecast") {
            self.types.parse(lexer)?;
        }
        let pointer = self.pointer();
        let value = self.constants(lexer).scalar(pointer)?;
        let target = value.address().ok_or_else(|| Error::new("an alias needs a symbol"))?;
        let module = &mut self.globals.module;
        if module.symbols[symbol].kind != SymbolKind::Indirect {
            module.symbols[symbol].kind = module.symbols[target].kind;
        }
        module.aliases.push(Alias { symbol, target, offset: value.low() });
        Ok(())
    }
}

/// The attribute with which `#pragma clang section` places data of this kind.
fn section_attribute(data: &Data) -> &'static str {
    match data.writable {
        true if data.is_zero() => "bss-section",
        true => "data-section",
        false if data.addresses.is_empty() => "rodata-section",
        false => "relro-section",
    }
}
