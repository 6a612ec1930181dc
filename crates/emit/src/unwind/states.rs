//! The *states* by which Microsoft's runtime knows what a call is within. They form a tree, numbered so that all those within a `try`
//! are one range, which the state of its catches follows.
//!
//! A catch returns the address to go on at, so a scope within a `try` has a state for each pad that its calls have.

use super::exceptions::CallSites;
use mirlin_mir::Block;
use mirlin_mir::funclets::Funclets;
use rustc_hash::FxHashMap;

pub(crate) const OUTSIDE: i32 = -1;

pub(crate) struct State {
    pub outer: i32,
    /// The scope that cleans up when the state is left.
    pub cleanup: Option<u16>,
}

pub(crate) struct Try {
    pub scope: u16,
    /// The offset in the code to go on at.
    pub pad: u32,
    pub first: i32,
    pub of_catches: i32,
}

#[derive(Default)]
pub(crate) struct States {
    pub all: Vec<State>,
    /// Each comes after those within it.
    pub tries: Vec<Try>,
    /// That of each call that has a handler.
    pub of_calls: Vec<i32>,
}

/// A scope, and the pad if that matters.
type Key = (u16, Option<u32>);

impl States {
    pub fn new(funclets: &Funclets, calls: &CallSites, offset_of: impl Fn(Block) -> u32) -> States {
        let scope = |key: Key| &funclets.scopes[usize::from(key.0)];
        let mut is_caught = Vec::with_capacity(funclets.scopes.len());
        for own in &funclets.scopes {
            is_caught.push(
                !own.catches.is_empty() || own.outer.is_some_and(|outer| is_caught[usize::from(outer)]),
            );
        }
        let key = |index: u16, pad: Option<u32>| (index, pad.filter(|_| is_caught[usize::from(index)]));
        let selector = |site: &super::exceptions::CallSite| site.handler.clauses[0].types()[0].selector;
        let keys: Vec<_> = calls
            .handled
            .iter()
            .map(|site| key(selector(site) - 1, Some(offset_of(site.handler.pad))))
            .collect();

        let mut children = FxHashMap::<Option<Key>, Vec<Key>>::default();
        let mut numbers = FxHashMap::<Key, i32>::default();
        for &first in &keys {
            let mut next = Some(first);
            while let Some(own) = next.filter(|&own| numbers.insert(own, OUTSIDE).is_none()) {
                next = scope(own).outer.map(|outer| key(outer, own.1));
                children.entry(next).or_default().push(own);
            }
        }
        let mut states = States::default();
        let mut path = vec![(None, OUTSIDE)];
        while let Some(&(own, number)) = path.last() {
            let next = states.all.len() as i32;
            if let Some(child) = children.get_mut(&own).and_then(Vec::pop) {
                states.all.push(State {
                    outer: number,
                    cleanup: scope(child).catches.is_empty().then_some(child.0),
                });
                numbers.insert(child, next);
                path.push((Some(child), next));
                continue;
            }
            path.pop();
            if let Some(own @ (index, Some(pad))) = own
                && !scope(own).catches.is_empty()
            {
                states.all.push(State { outer: states.all[number as usize].outer, cleanup: None });
                states.tries.push(Try { scope: index, pad, first: number, of_catches: next });
            }
        }
        States { of_calls: keys.iter().map(|key| numbers[key]).collect(), ..states }
    }
}
