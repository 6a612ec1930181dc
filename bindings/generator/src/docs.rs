//! Rust's doc comments as plain text for another language.

use crate::model::{Language, row_of};
use crate::python_glue::python_name;
use crate::table::{Row, Storage};
use heck::ToShoutySnakeCase;

/// What a path such as `Self::add` is called in a language.
fn renamed(path: &str, own: &Row, language: Language) -> Option<String> {
    let path = path.trim_start_matches("crate::");
    let (class, member) = path.split_once("::").map_or((path, None), |(class, member)| (class, Some(member)));
    let row = if class == "Self" { own } else { row_of(class)? };
    Some(match (language, member) {
        (Language::C, None) => format!("mirlin_{}", row.c),
        (Language::C, Some(variant)) if row.storage == Storage::Enum => {
            crate::c_header::variant_name(row, variant)
        }
        (Language::C, Some(field)) if row.name == "Options" => format!("mirlin_options_set_{field}"),
        (Language::C, Some(member)) => crate::c_glue::c_name(row, &member.to_lowercase()),
        (Language::Python, None) => row.python.to_owned(),
        (Language::Python, Some(variant)) if row.storage == Storage::Enum => {
            format!("{}.{}", row.python, variant.to_shouty_snake_case())
        }
        (Language::Python, Some(member)) => format!("{}.{}", row.python, python_name(&member.to_lowercase())),
    })
}

/// Without the marks of links.
pub fn without_links(text: &str) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('[')
        && let Some((words, after)) = after.split_once(']')
    {
        out.push_str(before);
        out.push_str(words);
        rest = after
            .strip_prefix('(')
            .and_then(|target| target.split_once(')'))
            .map_or(after, |(_, after)| after);
    }
    out + rest
}

/// The paragraphs of a doc comment, each on one line, with no examples and no headings.
pub(crate) fn paragraphs(doc: &str, own: &Row, language: Language) -> Vec<String> {
    let prose: String = doc.split("```").step_by(2).collect();
    let translate = |(index, piece): (usize, &str)| match (index % 2, piece) {
        (0, _) => piece.to_owned(),
        (_, "None") if language == Language::C => "NULL".to_owned(),
        (_, "u16::MAX") => "65535".to_owned(),
        _ => format!("`{}`", renamed(piece, own, language).as_deref().unwrap_or(piece)),
    };
    let paragraph = |text: &str| {
        let line = text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join(" ");
        without_links(line.trim()).split('`').enumerate().map(translate).collect::<String>()
    };
    prose.split("\n\n").map(paragraph).filter(|text| !text.is_empty()).collect()
}

/// The lines of some paragraphs, with an empty one between them.
pub(crate) fn wrapped(paragraphs: &[String], width: usize) -> Vec<String> {
    let options =
        textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&paragraphs.join("\n\n"), options).into_iter().map(String::from).collect()
}
