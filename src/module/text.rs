//! A module as text or bitcode, before it is read.

use crate::Target;
use mirlin_mir::{self as mir, Error, Result, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Llvm,
    Mir,
    #[cfg(feature = "cranelift")]
    Clif,
}

/// A module as text or as LLVM's bitcode, with the name that errors give for its file.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) language: Language,
    pub(super) target: Option<Target>,
    pub(crate) processor: mirlin_llvm::Processor<'a>,
}

impl<'a> Text<'a> {
    /// The size of the largest text, in bytes.
    pub const MAX_SIZE: usize = 1 << 31;

    /// LLVM IR, as in a `.ll` file.
    pub fn llvm_ir(name: &'a str, text: &'a str) -> Text<'a> {
        Text {
            source: Source::new(name, text),
            language: Language::Llvm,
            target: None,
            processor: Default::default(),
        }
    }

    /// LLVM bitcode, as in a `.bc` file, from LLVM 14 to 22. It means what the same module means as text.
    pub fn llvm_bitcode(name: &'a str, bytes: &'a [u8]) -> Text<'a> {
        Text { source: Source::binary(name, bytes), ..Text::llvm_ir(name, "") }
    }

    /// MIR, as in a `.mir` file.
    pub fn mir(name: &'a str, text: &'a str) -> Text<'a> {
        Text { language: Language::Mir, ..Text::llvm_ir(name, text) }
    }

    /// LLVM IR or MIR, by how it begins: LLVM IR never begins as YAML does.
    pub fn detect(name: &'a str, text: &'a str) -> Text<'a> {
        let as_ir = Text::llvm_ir(name, text);
        let is_yaml = |first: &str| {
            first.starts_with(['#', '-']) || first.starts_with(char::is_alphabetic) && first.ends_with(':')
        };
        if as_ir.source.text.split_whitespace().next().is_some_and(is_yaml) {
            Text::mir(name, text)
        } else {
            as_ir
        }
    }

    /// As [`Text::detect`], for bytes, which may also be LLVM bitcode. It fails if they are neither that nor UTF-8.
    pub fn from_bytes(name: &'a str, bytes: &'a [u8]) -> Result<Text<'a>> {
        if mirlin_llvm::is_bitcode(bytes) {
            return Ok(Text::llvm_bitcode(name, bytes));
        }
        match str::from_utf8(bytes) {
            Ok(text) => Ok(Text::detect(name, text)),
            Err(error) => Err(Source::not_text(name, bytes, error)),
        }
    }

    /// Chooses the target. Without this it is the one that the text names, or else the host.
    pub fn for_target(self, target: Target) -> Text<'a> {
        Text { target: Some(target), ..self }
    }

    /// Names a processor and a list of features such as `+avx2,-fma`, as `-mcpu` and `-mattr` do. Either may be empty.
    /// They go to [`Target::with_processor`] and [`Target::with_features`]. Reading fails where code that lacks one would be wrong.
    pub fn for_processor(self, name: &'a str, features: &'a str) -> Text<'a> {
        Text { processor: mirlin_llvm::Processor { name, features }, ..self }
    }

    /// The target that the text is for. Fails if that is unknown, or if the text is too large or has bare carriage returns.
    pub fn target(&self) -> Result<Target> {
        Ok(self.named_target()?.with_processor(self.processor.name).with_features(self.processor.features))
    }

    fn named_target(&self) -> Result<Target> {
        let source = self.source;
        if source.binary.map_or(source.text.len(), <[u8]>::len) > Text::MAX_SIZE {
            let message = format!("the text is larger than the limit of {} bytes", Text::MAX_SIZE);
            return Err(source.locate(0, Error::limit(message)));
        }
        // Otherwise a comment would silently take in the lines after it.
        let is_bare =
            |&offset: &usize| source.text.as_bytes().get(offset + 1).is_some_and(|&next| next != b'\n');
        if let Some(offset) = memchr::memchr_iter(b'\r', source.text.as_bytes()).find(is_bare) {
            return Err(
                source.error(offset, "a line ends in a bare carriage return; save the file with LF or CRLF")
            );
        }
        let named = match (self.target, self.language) {
            (Some(target), _) => return Ok(target),
            (None, Language::Llvm) if let Some(bytes) = source.binary => {
                mirlin_llvm::bitcode_triple(source, bytes)?
            }
            (None, Language::Llvm) => mirlin_llvm::triple(source).map(String::from),
            (None, Language::Mir) => mir::text::parse_triple(source)?,
            #[cfg(feature = "cranelift")]
            (None, Language::Clif) => {
                let host = Target::host().ok().map(Target::triple);
                mirlin_clif::parse_triple(source, |triple| {
                    Target::from_triple(triple).ok().map(Target::triple) == host
                })
            }
        };
        match named.filter(|triple| !triple.is_empty()) {
            Some(triple) => Target::from_triple(&triple).map_err(|error| {
                source.locate(
                    source.text.find(&format!("\"{triple}")).or(source.text.find(&triple)).unwrap_or(0),
                    error,
                )
            }),
            None => Target::host(),
        }
    }
}
