//! Every rule that needs a proof, with its claims. The compiler's own tables say which rules there are.

use crate::claim::{self, Entry};
use crate::route::{self, Route};
use mirlin::{Compiler, OptLevel};
use mirlin_mir::{Domain, InstDesc, Slot, Traits, op};
use mirlin_target::Target;
use std::collections::{BTreeMap, BTreeSet};

pub struct Rule {
    /// Its class, a slash, and its name there.
    pub name: String,
    /// For a rule of a table: an instance of a claim counts only if this fires.
    pub path: Option<&'static str>,
    pub route: Route,
    pub targets: Vec<Target>,
    pub widths: Vec<u32>,
    pub entry: Entry,
}

/// A file of claims, and the names in it that a rule has had.
struct Claims {
    entries: BTreeMap<&'static str, Entry>,
    used: BTreeSet<String>,
}

impl Claims {
    fn new(file: &'static str) -> Claims {
        Claims { entries: claim::read(file), used: BTreeSet::new() }
    }

    fn of(&mut self, name: &str) -> Entry {
        self.used.insert(name.into());
        self.entries.get(name).cloned().unwrap_or_default()
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit(':').next().unwrap_or(path)
}

fn rewrites(claims: &mut Claims) -> Vec<Rule> {
    let rule = |path: &'static str| {
        let (route, count) = match path {
            _ if path.starts_with("mirlin_legalize") => (Route::Through("legalizer", OptLevel::O2), 3),
            _ if path.contains("::combine::") => (Route::Through("combiner", OptLevel::O2), 4),
            _ => (Route::Only("simplify"), 1),
        };
        Rule {
            name: format!("rewrite/{}", last_name(path)),
            path: Some(path),
            route,
            targets: route::targets().take(count).collect(),
            widths: vec![1, 8, 16, 32, 64],
            entry: claims.of(last_name(path)),
        }
    };
    Compiler::rules(None).into_iter().map(rule).collect()
}

fn is_for_integers(row: &InstDesc) -> bool {
    const OTHERS: [&str; 7] = ["CONSTANT", "MERGE_VALUES", "LOAD", "ZEXTLOAD", "SEXTLOAD", "STORE", "BRCOND"];
    let has_floats = row.slots.iter().any(|slot| matches!(slot, Slot::Value(Domain::Float, _)));
    row.traits.contains(Traits::LANEWISE) && !has_floats
        || OTHERS.contains(&row.name.trim_start_matches("G_"))
}

/// What the legalizer and the quick tiers do with each opcode.
fn operations(claims: &mut Claims) -> Vec<Rule> {
    let mut rules = Vec::new();
    for row in op::TABLE.iter().filter(|row| is_for_integers(row)) {
        let name = row.name.trim_start_matches("G_").to_lowercase();
        let entry = claims.of(&name);
        rules.push(Rule {
            name: format!("legalizer/{name}"),
            path: None,
            route: Route::Through("legalizer", OptLevel::O0),
            targets: route::targets().collect(),
            widths: vec![1, 7, 8, 16, 32, 48, 64, 65, 96, 128],
            entry: entry.clone(),
        });
        rules.extend(route::targets().filter(|target| target.quick.is_some()).map(|target| Rule {
            name: format!("quick-{}/{name}", target.isa.architecture),
            path: None,
            route: Route::Whole(OptLevel::O0),
            targets: [target].into_iter().chain(route::with_features(target)).collect(),
            widths: vec![1, 8, 16, 32, 64],
            entry: entry.clone(),
        }));
    }
    rules
}

fn selection(claims: &mut Claims) -> Vec<Rule> {
    let mut rules = Vec::new();
    for target in route::targets().take(3) {
        let family = route::targets().filter(|other| other.isa.architecture == target.isa.architecture);
        rules.extend(target.rules[0].iter().map(|&path| Rule {
            name: format!("{}/{}", target.isa.architecture, last_name(path)),
            path: Some(path),
            route: Route::Whole(OptLevel::O2),
            targets: family.clone().chain(route::with_features(target)).collect(),
            widths: vec![32, target.isa.pointer_bits],
            entry: claims.of(last_name(path)),
        }));
    }
    rules
}

pub fn rules() -> Vec<Rule> {
    type Class = fn(&mut Claims) -> Vec<Rule>;
    let classes: [(Class, &str); 3] = [
        (rewrites, include_str!("../claims/rewrites.txt")),
        (operations, include_str!("../claims/operations.txt")),
        (selection, include_str!("../claims/selection.txt")),
    ];
    let mut rules = Vec::new();
    for (class, file) in classes {
        let mut claims = Claims::new(file);
        rules.extend(class(&mut claims).into_iter().filter(|rule| !rule.entry.is_outside));
        let stale: Vec<_> = claims.entries.keys().filter(|&&name| !claims.used.contains(name)).collect();
        assert!(stale.is_empty(), "these have claims, but are no rules: {stale:?}");
    }
    rules
}

/// Random functions, each a rule of its own at every level and on every target.
pub fn functions(count: u64) -> Vec<Rule> {
    let mut rules = Vec::new();
    for (seed, level) in (0..count).flat_map(|seed| support::OPT_LEVELS.map(|level| (seed, level))) {
        let featured =
            |target: Target| route::with_features(target).filter(|_| seed % 2 == 1).unwrap_or(target);
        rules.extend(route::targets().map(featured).map(|target| Rule {
            name: format!("random/{seed}/{level:?}/{}", target.isa.triple),
            path: None,
            route: Route::Whole(level),
            targets: vec![target],
            widths: vec![32],
            entry: Entry { claims: vec![crate::random::claim(seed)], ..Entry::default() },
        }));
    }
    rules
}
