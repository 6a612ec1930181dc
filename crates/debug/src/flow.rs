//! The fixed point over the blocks, and the points and definitions that it gives.

use crate::memory::stack_slot;
use crate::state::{Change, State};
use crate::survey::{Survey, writes_unseen};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, solve_forward};
use mirlin_mir::debug::{Debug, Definition, Location, Nodes, Place, Point, Trie, Tries};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Operand, SourceLoc};
use rustc_hash::FxHashMap;

/// What is known at one place.
#[derive(Clone, Copy, Default, PartialEq)]
struct Known {
    /// The number of each fragment's state.
    states: Trie,
    /// The fragments that have a value which unseen code could outdate, through their homes.
    exposed: Trie,
}

struct Flow<'a> {
    survey: &'a Survey,
    maps: Tries,
    sets: Tries,
    /// Number 0 is the state in which nothing is known.
    states: Vec<State>,
    numbers: FxHashMap<State, u32>,
    /// The fragments that events have reached since this was emptied.
    touched: Vec<u32>,
}

fn number_of(state: State, states: &mut Vec<State>, numbers: &mut FxHashMap<State, u32>) -> u32 {
    *numbers.entry(state).or_insert_with(|| {
        states.push(state);
        states.len() as u32 - 1
    })
}

impl Flow<'_> {
    fn state(&self, known: Known, fragment: u32) -> State {
        self.states[self.maps.get(known.states, fragment) as usize]
    }

    fn apply(&mut self, known: &mut Known, fragment: u32, change: Change) {
        let state = self.state(*known, fragment).after(change);
        self.maps.set(&mut known.states, fragment, number_of(state, &mut self.states, &mut self.numbers));
        if self.survey.escapes[fragment as usize] != u32::MAX {
            self.sets.set(&mut known.exposed, fragment, (state.value != 0).into());
        }
        self.touched.push(fragment);
    }

    fn step(&mut self, func: &Function, inst: Inst, known: &mut Known) {
        let survey = self.survey;
        if known.exposed != Trie::default() && writes_unseen(func, &survey.memory, inst) {
            let mut exposed = Vec::new();
            self.sets
                .differences(Trie::default(), known.exposed, &mut |fragment, _, _| exposed.push(fragment));
            exposed.retain(|&fragment| survey.escapes[fragment as usize] <= survey.memory.positions[inst]);
            for fragment in exposed {
                self.apply(known, fragment, Change::Perhaps);
            }
        }
        for event in survey.events(inst) {
            for fragment in event.fragments.clone() {
                self.apply(known, fragment, event.change);
            }
        }
    }

    fn join(&mut self, a: Known, b: Known) -> Known {
        let Flow { maps, sets, states, numbers, .. } = self;
        let mut join =
            |a: u32, b: u32| number_of(states[a as usize].join(states[b as usize]), states, numbers);
        Known {
            states: maps.join(a.states, b.states, &mut join),
            exposed: sets.join(a.exposed, b.exposed, &mut u32::max),
        }
    }

    /// Adds the fragments whose locations differ.
    fn differences(&self, a: Known, b: Known, fragments: &mut Vec<u32>) {
        self.maps.differences(a.states, b.states, &mut |fragment, a, b| {
            if self.states[a as usize].location() != self.states[b as usize].location() {
                fragments.push(fragment);
            }
        });
    }
}

/// Whether a variable has been seen anywhere but at one location.
#[derive(Clone, Copy, PartialEq)]
enum Seen {
    Never,
    Only(u32),
    Moving,
}

pub(crate) fn make_points(func: &mut Function, cfg: &Cfg, nodes: &Nodes, survey: &Survey, debug: &mut Debug) {
    let count = debug.fragments.len();
    let mut flow = Flow {
        survey,
        maps: Tries::new(count, false),
        sets: Tries::new(count, true),
        states: vec![State::default()],
        numbers: [(State::default(), 0)].into_iter().collect(),
        touched: Vec::new(),
    };
    let through = |flow: &mut Flow<'_>, block: Block, known: &mut Known| {
        for inst in func.insts(block) {
            flow.step(func, inst, known);
        }
        flow.touched.clear();
    };
    let ends = solve_forward(cfg, &mut flow, Known::default(), through, |flow, &a, &b| flow.join(a, b));

    let mut last_points = SecondaryMap::<Block, SourceLoc>::new();
    let mut seen = vec![Seen::Never; debug.variables.len()];
    for (rank, &block) in cfg.order().iter().enumerate() {
        let preds: Vec<_> = cfg.preds(block).iter().copied().filter(|&pred| cfg.is_reachable(pred)).collect();
        let parent = preds.iter().copied().find(|&pred| cfg.rank(pred) < rank);
        // A location is defined anew if some predecessor has another. Neighbours in that list tend to differ little.
        let mut changed = Vec::new();
        for pair in preds.windows(2) {
            flow.differences(ends[cfg.rank(pair[0])][1], ends[cfg.rank(pair[1])][1], &mut changed)
        }
        let mut known = ends[rank][0];
        let mut shown = parent.map_or(Known::default(), |parent| ends[cfg.rank(parent)][1]);

        let place_of = |func: &Function, inst: Inst| func.loc(inst).node().and_then(|node| nodes.place(node));
        let is_code = |func: &Function, inst: Inst| !func.is_record(inst) && !func.is_phi(inst);
        let mut place = func
            .insts(block)
            .filter(|&inst| rank > 0 && is_code(func, inst))
            .find_map(|inst| place_of(func, inst));
        if rank > 0 && place.is_none() {
            place = Some(Place::nowhere(debug.subprogram));
        }
        let mut current = None::<SourceLoc>;
        let mut waiting = Vec::new();
        let mut last_loc = SourceLoc::default();
        let mut next = func.first(block);
        loop {
            // What makes no code of its own takes the point of what follows, so parameters are known from the start.
            let leads = |inst: Inst| {
                current.is_none()
                    && (func.is_phi(inst)
                        || rank == 0
                            && matches!(
                                func.opcode(inst),
                                G_PARAMS | G_FRAME_INDEX | G_CONSTANT | G_FCONSTANT
                            ))
            };
            while let Some(inst) = next.filter(|&inst| func.is_record(inst) || leads(inst)) {
                flow.step(func, inst, &mut known);
                if !func.is_record(inst) {
                    waiting.push(inst);
                }
                next = func.next(inst);
            }
            for fragment in flow.touched.drain(..) {
                let location = flow.states[flow.maps.get(known.states, fragment) as usize].location();
                let seen = &mut seen[debug.fragments[fragment as usize].variable as usize];
                *seen = if [Seen::Never, Seen::Only(location)].contains(seen) {
                    Seen::Only(location)
                } else {
                    Seen::Moving
                };
            }
            flow.differences(shown, known, &mut changed);
            changed.sort_unstable();
            changed.dedup();
            let define =
                |fragment: u32| Definition { fragment, location: flow.state(known, fragment).location() };
            let definitions: Vec<_> = changed.drain(..).map(define).collect();
            shown = known;

            let is_entry = rank == 0 && current.is_none();
            if let Some(inst) = next.filter(|&inst| !is_entry && func.loc(inst) != last_loc) {
                place = place_of(func, inst).or(place);
                last_loc = func.loc(inst);
            }
            let store = if is_entry { None } else { next.and_then(|inst| survey.memory.store(func, inst)) };
            let writes = store.and_then(|(address, _)| stack_slot(func, address.object));
            let serves = |point: &Point| point.place == place && (writes.is_none() || point.writes == writes);
            let point = current
                .filter(|&loc| definitions.is_empty() && debug.point(loc).is_some_and(serves))
                .unwrap_or_else(|| {
                    let after = [
                        current.or(parent.map(|parent| last_points[parent])).unwrap_or_default(),
                        SourceLoc::default(),
                    ];
                    debug.add_point(Point { place, after, definitions, writes })
                });
            current = Some(point);
            for inst in waiting.drain(..) {
                func.set_loc(inst, point);
            }
            match next {
                _ if is_entry => {}
                Some(inst) => {
                    func.set_loc(inst, point);
                    flow.step(func, inst, &mut known);
                    next = func.next(inst);
                }
                None => break last_points[block] = point,
            }
        }
    }
    settle_lasting(func, debug, &seen);
}

/// A variable that is never anywhere but in one stack object, all of it, is there for its whole life.
fn settle_lasting(func: &Function, debug: &mut Debug, seen: &[Seen]) {
    let mut is_defined = vec![false; debug.fragments.len()];
    for made in debug.points.iter().flat_map(|point| &point.definitions) {
        is_defined[made.fragment as usize] = true;
    }
    let mut lasts = vec![false; debug.fragments.len()];
    for (fragments, &seen) in debug.variables.iter().map(|variable| variable.fragments.clone()).zip(seen) {
        if let Seen::Only(location @ 1..) = seen
            && let Location::Memory(address) = &debug.locations[location as usize - 1]
            && let [Operand::Reg(object)] | [Operand::Reg(object), Operand::Imm(_), _] = address[..]
            && stack_slot(func, object).is_some()
            && fragments.clone().all(|fragment| is_defined[fragment as usize])
        {
            for fragment in fragments.clone() {
                lasts[fragment as usize] = true;
            }
            debug.lasting.extend(fragments.map(|fragment| Definition { fragment, location }));
        }
    }
    for point in debug.points.iter_mut() {
        point.definitions.retain(|made| !lasts[made.fragment as usize]);
    }
    debug.lasting.sort_by_key(|made| made.fragment);
}
