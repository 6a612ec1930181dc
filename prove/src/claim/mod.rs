//! Claims: small functions, written as expressions, that the compiler is run on. `docs/proofs.md` has the notation.

pub mod constants;
mod expression;
pub mod template;

use std::collections::BTreeMap;

/// What a file of claims says of one rule.
#[derive(Clone, Default)]
pub struct Entry {
    /// With their choices made.
    pub claims: Vec<String>,
    /// Why it has no proof.
    pub reason: Option<&'static str>,
    /// Whether it is of a kind that the prover does not take on.
    pub is_outside: bool,
}

/// Every way to choose from the groups such as `{add|sub}`. Groups that are written alike choose alike.
pub fn expand(claim: &str) -> Vec<String> {
    let Some(start) = claim.find('{') else { return vec![claim.to_owned()] };
    let mut depth = 0;
    let mut cuts = vec![start];
    for (at, letter) in claim.char_indices().skip_while(|&(at, _)| at < start) {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        if depth == 0 || depth == 1 && letter == '|' {
            cuts.push(at);
        }
        if depth == 0 {
            break;
        }
    }
    assert_eq!(depth, 0, "a group is open in '{claim}'");
    let group = &claim[start..=cuts[cuts.len() - 1]];
    cuts.windows(2).flat_map(|cut| expand(&claim.replace(group, &claim[cut[0] + 1..cut[1]]))).collect()
}

/// The entries of a file, by the names of their rules.
pub fn read(file: &'static str) -> BTreeMap<&'static str, Entry> {
    let mut entries = BTreeMap::<_, Entry>::new();
    let mut shorthands: Vec<(&str, &str)> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (names, text) = line.split_once(':').unwrap_or_else(|| panic!("no colon in '{line}'"));
        let text = text.trim();
        if names.starts_with('$') {
            shorthands.push((names, text));
            continue;
        }
        let written_out =
            shorthands.iter().rfold(text.to_owned(), |text, (name, long)| text.replace(name, long));
        for name in names.split_whitespace() {
            let entry = entries.entry(name).or_default();
            match text.split_at(1) {
                ("!", reason) => entry.reason = Some(reason.trim()),
                ("-", _) => entry.is_outside = true,
                _ => entry.claims.extend(expand(&written_out.replace('@', name))),
            }
        }
    }
    entries
}
