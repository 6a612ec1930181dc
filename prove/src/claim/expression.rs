//! The grammar of a claim.

/// `name = head.suffix:type(inputs)`, where only the head is needed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expression<'a> {
    pub name: Option<&'a str>,
    pub head: &'a str,
    pub suffixes: Vec<&'a str>,
    pub ty: Option<&'a str>,
    /// A variable or a constant has no brackets.
    pub inputs: Option<Vec<Expression<'a>>>,
}

/// Reads expressions with commas between them, up to a closing bracket or the end.
pub fn parse<'a>(rest: &mut &'a str) -> Vec<Expression<'a>> {
    let mut list = Vec::new();
    loop {
        *rest = rest.trim_start_matches([',', ' ']);
        if rest.is_empty() || rest.starts_with(')') {
            return list;
        }
        let word;
        (word, *rest) = rest.split_at(rest.find(['(', ',', ')']).unwrap_or(rest.len()));
        let (name, word) = word.split_once(" = ").map_or((None, word), |(name, word)| (Some(name), word));
        let (word, ty) = word.split_once(':').map_or((word, None), |(word, ty)| (word, Some(ty)));
        let mut parts = word.split('.').filter(|part| !part.is_empty());
        let inputs = rest.strip_prefix('(').map(|inside| {
            *rest = inside;
            let inputs = parse(rest);
            *rest = rest.strip_prefix(')').expect("each bracket is closed");
            inputs
        });
        let head = parts.next().expect("an expression has a head");
        list.push(Expression { name, head, suffixes: parts.collect(), ty, inputs });
    }
}
