//! From a builder to a verified function, or to its text.

use super::{FunctionBuilder, Mistake, Owner};
use crate::Module;
use crate::module::Settings;
use mirlin_mir::debug::{Nodes, Place};
use mirlin_mir::edit::place_phis;
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, EntityRef, Error, Function, Result, SourceLoc, SymbolKind, SymbolTable, text};
use std::collections::BTreeMap;
use std::sync::Arc;

fn fill_phis(func: &mut Function, phis: &BTreeMap<mir::Reg, Vec<mir::Operand>>) {
    for (&result, operands) in phis {
        if let Some(phi) = func.def(result) {
            func.replace(phi, G_PHI, operands);
        }
    }
}

/// The text of a function that may be unfinished. The blocks that were never switched to come last.
fn listing(mut func: Function, symbols: &SymbolTable) -> String {
    let mut is_placed = vec![false; func.blocks.len()];
    for block in &func.layout {
        is_placed[block.index()] = true;
    }
    func.layout.extend(func.blocks.keys().filter(|block| !is_placed[block.index()]));
    for block in func.blocks.values_mut() {
        block.label = block.label.filter(|&label| symbols.contains(label));
    }
    let mut out = String::new();
    text::print_function(&func, symbols, &mut out);
    out
}

impl FunctionBuilder {
    /// What has been built so far, as MIR text. `module` is the one that declares the function.
    pub fn to_text(&self, module: &Module) -> Result<String> {
        module.check_declared(self.symbol(), &[SymbolKind::Function])?;
        let mut func = self.func.clone();
        func.layout.extend(&self.traps);
        fill_phis(&mut func, &self.phis);
        func.properties = self.properties_of(&func);
        Ok(listing(func, &module.inner.symbols))
    }

    /// The first mistake that a method has noticed. [`Module::define_function`] also finds those that need the verifier.
    #[doc(hidden)]
    pub fn mistake(&self, module: &Module) -> Option<Error> {
        self.describe_mistake(&module.inner.symbols)
    }

    fn describe_mistake(&self, symbols: &SymbolTable) -> Option<Error> {
        let Mistake(error, maker) = self.mistake.as_ref()?;
        let mut error = error.clone();
        if let Some(Owner { function, .. }) = *maker {
            let is_known = function.module == self.owner.function.module && symbols.contains(function.symbol);
            error = error.with_note(Error::new(match is_known {
                true => format!("it was made by a builder of '{}'", symbols[function.symbol].name),
                false => "it was made by a builder for another module".to_owned(),
            }));
        }
        Some(self.func.explain(error, symbols))
    }

    fn properties_of(&self, func: &Function) -> mir::Properties {
        let [set, values] = self.declared;
        (text::infer_properties(func) - set) | values
    }

    /// Verifies the function, and defines its symbol and its labels. After an error, `symbols` is as it was.
    pub(crate) fn finish(mut self, symbols: &mut SymbolTable, settings: Settings) -> Result<Function> {
        self.func.layout.append(&mut self.traps);
        fill_phis(&mut self.func, &self.phis);
        self.func.properties = self.properties_of(&self.func);
        settings.apply(&mut self.func);
        if let Err(error) = self.check(symbols) {
            return Err(error.with_function_text(listing(self.func, symbols)));
        }
        symbols.define(self.func.symbol)?;
        if !self.named.is_empty() {
            for label in self.func.layout.iter().filter_map(|&block| self.func.blocks[block].label) {
                symbols.define(label)?;
            }
            self.func.frame.exposes_returns_twice |= self
                .named
                .iter()
                .any(|&symbol| symbols.contains(symbol) && symbols[symbol].may_return_twice());
        }
        if !self.marks.is_empty() {
            self.mark_traps(Arc::make_mut(&mut symbols.nodes))?;
        }
        Ok(self.func)
    }

    fn check(&mut self, symbols: &SymbolTable) -> Result<()> {
        let func = &self.func;
        if let Some(open) =
            func.layout.iter().find(|&&block| self.params.is_some() && func.falls_through(block))
        {
            self.fail(format!("{open} does not end in a jump, a branch or a return"));
        }
        let pointer = self.func.isa.pointer();
        let is_foreign = |data: &mir::RegData| data.ty.element().is_pointer() && data.ty.element() != pointer;
        if self.func.regs.values().any(is_foreign) {
            self.fail("the pointer type of another target is used");
        }
        if !self.named.is_empty() {
            self.check_labels(symbols);
        }
        if let Some(error) = self.describe_mistake(symbols) {
            return Err(error);
        }
        let has_variables = self.func.properties.is_empty() && !self.variables.is_empty();
        if has_variables && place_phis(&mut self.func, symbols, &self.variables, &self.mentions) {
            return Ok(());
        }
        mir::verify(&self.func, symbols)
    }

    fn check_labels(&mut self, symbols: &SymbolTable) {
        let mut labels: Vec<_> =
            self.func.blocks.iter().filter_map(|(block, data)| Some((data.label?, block))).collect();
        labels.sort_unstable();
        for (index, &(label, block)) in labels.iter().enumerate() {
            let is_free = symbols.contains(label)
                && symbols[label].kind == SymbolKind::Label
                && !symbols[label].defined;
            if !is_free || labels[..index].last().is_some_and(|earlier| earlier.0 == label) {
                self.fail(format!("the label of {block} is not a label, or is that of another block"));
            } else if !self.placed[block.index()] {
                self.fail(format!("{block} has a label, but was never switched to"));
            }
        }
    }

    /// Gives each instruction that may trap a debug location that also has the front end's own number.
    fn mark_traps(&mut self, nodes: &mut Nodes) -> Result<()> {
        let func = &mut self.func;
        let Some(subprogram) = func.debug.as_ref().map(|debug| debug.subprogram) else { return Ok(()) };
        let may_trap =
            |&inst: &mir::Inst| func.opcode(inst) == G_DYN_STACKALLOC || func.trap_of(inst, nodes).is_some();
        for inst in func.all_insts().filter(may_trap).collect::<Vec<_>>() {
            let earlier = &self.marks[..self.marks.partition_point(|&(start, _)| start <= inst.index())];
            if let Some(&(_, mark @ 1..)) = earlier.last() {
                let place = func.loc(inst).node().and_then(|node| nodes.place(node));
                let place = Place { mark, ..place.unwrap_or(Place::nowhere(subprogram)) };
                func.set_loc(inst, SourceLoc::of(nodes.add_location(place)?));
            }
        }
        Ok(())
    }
}
