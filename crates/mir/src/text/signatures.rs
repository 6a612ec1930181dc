//! Signatures, in both directions.

use super::scanner::Scanner;
use crate::{Aggregate, Contents, Convention, Error, Extension, Param, Result, Role, Shape, Signature, Type};
use std::fmt;

/// The deepest nesting of structs, unions and arrays.
const MAX_DEPTH: u32 = 256;

impl Scanner<'_> {
    /// `fastcc (i32, ptr byval(16, 8), ..., double) -> (i8 zeroext)`.
    pub fn signature(&mut self) -> Result<Signature> {
        let convention = self.try_word(Convention::from_name).unwrap_or_default();
        let mut signature = Signature { convention, ..Signature::default() };
        self.expect("(")?;
        self.list(")", |scanner| {
            match signature.fixed_params {
                None if scanner.eat("...") => signature.fixed_params = Some(signature.params.len() as u32),
                _ => signature.params.push(scanner.param()?),
            }
            Ok(())
        })?;
        self.expect("->")?;
        self.expect("(")?;
        signature.results = self.list(")", Scanner::param)?.into();
        Ok(signature)
    }

    fn param(&mut self) -> Result<Param> {
        if ["{", "<{", "[", "union", "complex"].iter().any(|start| self.rest().starts_with(start)) {
            return Ok(self.shape(0)?.param(self.isa));
        }
        let mut param = self.ir_type()?;
        if self.eat_word("zeroext") {
            param = param.zero_extended();
        } else if self.eat_word("signext") {
            param = param.sign_extended();
        }
        param.is_unaliased = self.eat_word("noalias");
        if self.eat_word("sret") {
            param = param.struct_return();
        } else if self.eat_word("aggregate") {
            param.role = Role::Aggregate(self.aggregate()?);
        } else if self.eat_word("inreg") {
            param.role = Role::Fragment;
        } else if self.eat_word("member") {
            self.expect("(")?;
            param.role = Role::Member { offset: self.number()? };
            self.expect(")")?;
        } else if let Some(by_value) =
            self.try_word(|word| matches!(word, "byval" | "block").then_some(word == "byval"))
        {
            self.expect("(")?;
            let [size, align] = self.list(")", Scanner::number)?[..] else {
                return Err(Error::new("expected a size and an alignment"));
            };
            param.role =
                if by_value { Role::ByVal { size, align } } else { Role::Block { members: size, align } };
        }
        Ok(param)
    }

    /// `(12, 4, float, float) of s32`.
    fn aggregate(&mut self) -> Result<Aggregate> {
        self.expect("(")?;
        let size = self.number()?;
        self.expect(",")?;
        let align = self.number()?;
        self.expect(",")?;
        let eightbytes =
            self.list(")", |scanner| scanner.word_with("what eight bytes hold", Contents::from_name))?;
        let eightbytes =
            eightbytes.try_into().map_err(|_| Error::new("expected the contents of two eightbytes"))?;
        Ok(Aggregate {
            size,
            align,
            eightbytes,
            member: if self.eat_word("of") { self.ty()? } else { Type::NONE },
            is_complex: self.eat_word("complex"),
        })
    }

    /// `{i8, double align 16}`, `<{i8, i32}>`, `union {i32, float}`, `[3 x float]`, `complex double`, or a type in one of them.
    fn shape(&mut self, depth: u32) -> Result<Shape> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("nested deeper than the limit of {MAX_DEPTH}")));
        }
        let member = |scanner: &mut Self| scanner.shape(depth + 1);
        let shape = if self.eat("{") {
            Shape::structure(self.list("}", member)?)
        } else if self.eat("<{") {
            Shape::packed(self.list("}>", member)?)
        } else if self.eat_word("union") {
            Shape::union(self.expect("{").and_then(|()| self.list("}", member))?)
        } else if self.eat_word("complex") {
            let part = self.ir_type()?;
            if !part.float || part.ty.is_vector() {
                return Err(Error::new("the parts of a complex number are floats"));
            }
            Shape::complex(part.ty)
        } else if self.eat("[") {
            let count = self.number()?;
            let element = self.expect("x").and_then(|()| member(self))?;
            self.expect("]").map(|()| Shape::array(element, count))?
        } else {
            Shape::of_value(self.ir_type()?, self.isa)
        };
        Ok(if self.eat_word("align") { shape.aligned(self.number()?) } else { shape })
    }
}

/// As in MIR text.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signature = self;
        if signature.convention != Convention::C {
            write!(f, "{} ", signature.convention.name())?;
        }
        let mut params: Vec<_> = signature.params.iter().map(param_text).collect();
        if let Some(fixed) = signature.fixed_params {
            params.insert(fixed as usize, "...".to_owned());
        }
        let results: Vec<_> = signature.results.iter().map(param_text).collect();
        write!(f, "({}) -> ({})", params.join(", "), results.join(", "))
    }
}

/// As in MIR text.
impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&param_text(self))
    }
}

fn param_text(param: &Param) -> String {
    let mut text = match param.ty.element() {
        element if element.is_pointer() => "ptr".to_owned(),
        element
            if param.float
                && let Some(format) = crate::FloatFormat::find(element) =>
        {
            format.name.to_owned()
        }
        element => format!("i{}", element.bits()),
    };
    if param.ty.is_vector() {
        text = format!("<{} x {text}>", param.ty.lanes());
    }
    text += match param.extension {
        Extension::Any => "",
        Extension::Zero => " zeroext",
        Extension::Sign => " signext",
    };
    if param.is_unaliased {
        text += " noalias";
    }
    match param.role {
        Role::Value => text,
        Role::ByVal { size, align } => format!("{text} byval({size}, {align})"),
        Role::Block { members, align } => format!("{text} block({members}, {align})"),
        Role::Aggregate(Aggregate { size, align, eightbytes, member, is_complex }) => {
            let complex = if is_complex { " complex" } else { "" };
            let member = if member == Type::NONE { String::new() } else { format!(" of {member}") };
            format!(
                "{text} aggregate({size}, {align}, {}, {}){member}{complex}",
                eightbytes[0].name(),
                eightbytes[1].name()
            )
        }
        Role::Member { offset } => format!("{text} member({offset})"),
        Role::StructReturn => text + " sret",
        Role::Fragment => text + " inreg",
    }
}
