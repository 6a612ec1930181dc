//! Cutting a text into statements, which end at a line's end or a `;`. Where that begins a comment, `%%` takes its place.

/// None is empty, or has a comment or blanks at its ends. `comment` begins one that runs to the end of the line.
pub(super) fn split(text: &str, comment: &str) -> Vec<String> {
    let mut statements = Vec::new();
    let mut current = String::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    let mut end_statement = |current: &mut String| {
        if !current.trim().is_empty() {
            statements.push(current.trim().to_owned());
        }
        current.clear();
    };
    while let Some(first) = rest.chars().next() {
        let is_first = || current.trim_start().is_empty();
        let length = if rest.starts_with(comment) || rest.starts_with("//") || first == '#' && is_first() {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(inside) = rest.strip_prefix("/*") {
            current.push(' ');
            inside.find("*/").map_or(rest.len(), |end| end + 4)
        } else if comment == ";" && rest.starts_with("%%") {
            end_statement(&mut current);
            2
        } else if matches!(first, '\n' | ';') {
            end_statement(&mut current);
            1
        } else {
            let length = quoted(rest).unwrap_or(first.len_utf8());
            current.push_str(&rest[..length]);
            length
        };
        rest = &rest[length..];
    }
    end_statement(&mut current);
    statements
}

/// The length of the string or the character that `text` begins with.
pub(super) fn quoted(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'\'', b'\\', _, b'\'', ..] => Some(4),
        [b'\'', _, b'\'', ..] => Some(3),
        [b'"', inside @ ..] => {
            let mut length = 0;
            while !matches!(inside.get(length), None | Some(b'"' | b'\n')) {
                length += if inside[length] == b'\\' { 2 } else { 1 };
            }
            Some((1 + length + usize::from(inside.get(length) == Some(&b'"'))).min(text.len()))
        }
        _ => None,
    }
}

/// The first word of a statement, and the rest.
pub(super) fn head(statement: &str) -> (&str, &str) {
    let end = statement.find(|c| !mirlin_target::syntax::Line::is_in_name(c)).unwrap_or(statement.len());
    (&statement[..end], statement[end..].trim_start())
}

/// The label that a statement begins with, and the rest.
pub(super) fn label(statement: &str) -> Option<(&str, &str)> {
    let length = quoted(statement).unwrap_or(head(statement).0.len());
    let rest = statement[length..].trim_start().strip_prefix(':').filter(|_| length > 0)?;
    Some((&statement[..length], rest.trim_start()))
}

/// The arguments of a macro, which commas or blanks separate. A string loses its quotes.
pub(super) fn arguments(mut text: &str) -> Vec<String> {
    let is_operator = |c: char| "+-*/&|^<>=!~".contains(c);
    let mut all = Vec::new();
    while !text.is_empty() {
        let mut length = 0;
        let mut depth = 0u32;
        while let Some(next) = text[length..].chars().next() {
            // Blanks around an operator are within an expression.
            let joins = || {
                text[..length].trim_end().ends_with(is_operator)
                    || text[length..].trim_start().starts_with(is_operator)
            };
            match next {
                '(' | '[' => depth += 1,
                ')' | ']' => depth = depth.saturating_sub(1),
                _ if depth == 0 && (next == ',' || next.is_whitespace() && !joins()) => break,
                _ => {}
            }
            length += quoted(&text[length..]).unwrap_or(next.len_utf8());
        }
        let argument = text[..length].trim_end();
        all.push(
            argument
                .strip_prefix('"')
                .and_then(|inside| inside.strip_suffix('"'))
                .unwrap_or(argument)
                .to_owned(),
        );
        text = text[length..].trim_start();
        text = text.strip_prefix(',').unwrap_or(text).trim_start();
    }
    all
}
