//! What disassembled code has done to its frame by each call. This reads no unwind information.

use super::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Depths are in bytes below the caller's stack pointer. Registers have the names of x86-64's and AArch64's widest.
#[derive(Clone, Default, Debug)]
pub struct Frame {
    pub sp: Option<i64>,
    pub fp: Option<i64>,
    /// Where each register was first stored, if it then still had the caller's value.
    pub saved: BTreeMap<String, i64>,
    pub changed: BTreeSet<String>,
    /// The size that a probe is given.
    rax: Option<i64>,
}

fn number(text: &str) -> Option<i64> {
    let text = text.trim_matches(['$', '#', ']', '!']);
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    digits
        .strip_prefix("0x")
        .map_or(digits.parse(), |digits| i64::from_str_radix(digits, 16))
        .ok()
        .map(|size| sign * size)
}

fn widest(name: &str) -> String {
    match name.trim_start_matches('%') {
        "ebx" | "bx" | "bl" | "bh" => "rbx".into(),
        "ebp" | "bp" | "bpl" => "rbp".into(),
        "esi" | "si" | "sil" => "rsi".into(),
        "edi" | "di" | "dil" => "rdi".into(),
        own if own.starts_with("r1") => own.trim_end_matches(['d', 'w', 'b']).into(),
        own if name.starts_with('%') => own.replace("ymm", "xmm"),
        own if own.starts_with('w') => own.replace('w', "x"),
        own if own.starts_with(['b', 'h', 's', 'q', 'v']) && own != "sp" => {
            format!("d{}", own[1..].split('.').next().unwrap())
        }
        own => own.into(),
    }
}

impl Frame {
    fn depth(&self, base: &str, offset: i64) -> Option<i64> {
        match base {
            "%rsp" | "sp" => Some(self.sp? - offset),
            "%rbp" | "x29" => Some(self.fp? - offset),
            _ => None,
        }
    }

    fn store(&mut self, name: &str, depth: Option<i64>) {
        if let Some(depth) = depth.filter(|_| !self.changed.contains(&widest(name))) {
            self.saved.entry(widest(name)).or_insert(depth);
        }
    }

    fn set(&mut self, name: &str, depth: Option<i64>) {
        match &widest(name)[..] {
            "rsp" | "sp" => self.sp = depth,
            "rbp" | "x29" => self.fp = depth,
            _ => {}
        }
        self.changed.insert(widest(name));
    }

    fn step_x86_64(&mut self, mnemonic: &str, operands: &[&str]) {
        let address = |frame: &Frame, operand: &str| {
            let (offset, base) = operand.trim_end_matches(')').split_once('(')?;
            frame.depth(base, number(offset).unwrap_or(0))
        };
        match (mnemonic, operands) {
            ("pushq", [source]) => {
                self.sp = self.depth("%rsp", -8);
                self.store(source, self.sp);
            }
            ("popq", [to]) => {
                self.sp = self.depth("%rsp", 8);
                self.set(to, None);
            }
            ("movl" | "movq", [size, "%eax" | "%rax"]) => self.rax = number(size),
            ("subq", ["%rax", "%rsp"]) => {
                self.sp = self.rax.take().and_then(|size| self.depth("%rsp", -size))
            }
            ("subq", [size, "%rsp"]) => self.sp = number(size).and_then(|size| self.depth("%rsp", -size)),
            ("addq", [size, "%rsp"]) => self.sp = number(size).and_then(|size| self.depth("%rsp", size)),
            ("leaq", [from, to]) => self.set(to, address(self, from)),
            ("movq" | "movaps" | "movups" | "vmovaps" | "vmovups", [from, to]) if to.ends_with(')') => {
                self.store(from, address(self, to))
            }
            ("movq", [from, to]) => self.set(to, self.depth(from, 0)),
            _ if ["cmp", "test", "ucomi", "call", "jmp", "bt"]
                .iter()
                .any(|start| mnemonic.starts_with(start)) => {}
            (_, [.., to]) if to.starts_with('%') && !to.ends_with(')') => self.set(to, None),
            _ => {}
        }
    }

    fn step_aarch64(&mut self, mnemonic: &str, operands: &[&str]) {
        assert!(
            !operands.iter().any(|name| matches!(name.trim_matches(['[', ']']), "x18" | "w18")),
            "x18 is the system's"
        );
        let values =
            operands.iter().position(|operand| operand.starts_with('[')).unwrap_or(operands.len().min(1));
        match (mnemonic, operands) {
            ("stp" | "str" | "stur", _) => {
                let offset = operands.get(values + 1).map_or(Some(0), |offset| number(offset));
                let depth =
                    offset.and_then(|offset| self.depth(operands[values].trim_matches(['[', ']']), offset));
                (0..values).for_each(|at| self.store(operands[at], depth.map(|depth| depth - 8 * at as i64)));
                if operands[values] == "[sp" && operands[values + 1].ends_with('!') {
                    self.sp = depth;
                }
            }
            ("add" | "sub", [to, from, size, shift @ ..]) => {
                let sign = if mnemonic == "add" { 1 } else { -1 };
                self.set(
                    to,
                    number(size).and_then(|size| self.depth(from, sign * (size << (12 * shift.len())))),
                );
            }
            ("mov", [to, from]) => self.set(to, self.depth(from, 0)),
            _ if ["st", "cm", "ccm", "fcm", "tst", "cb", "tb", "b.", "br", "bl"]
                .iter()
                .any(|start| mnemonic.starts_with(start)) => {}
            _ => operands[..values].iter().for_each(|to| self.set(to, None)),
        }
    }
}

/// The frame at each call of a function, by the address of the call. The lines are those of `llvm-objdump`.
pub fn at_calls(lines: &str, is_x86: bool) -> Vec<(u64, Frame)> {
    let entry = Frame { sp: Some(if is_x86 { 8 } else { 0 }), ..Frame::default() };
    // Code that no earlier branch leads to is a loop, a landing pad or in a jump table, and so inside the frame.
    let (mut current, mut inside) = (Some(entry.clone()), entry);
    let (mut at_targets, mut calls) = (HashMap::new(), Vec::new());
    for (address, text) in lines.lines().filter_map(|line| line.split_once(':')) {
        let text =
            text.split(if is_x86 { '#' } else { ';' }).next().unwrap().split('<').next().unwrap().trim();
        let (mnemonic, operands) = text.split_once('\t').unwrap_or((text, ""));
        let operands: Vec<_> = operands.split(", ").filter(|operand| !operand.is_empty()).collect();
        let address = hexadecimal(address);
        let mut frame = at_targets.remove(&address).or(current).unwrap_or_else(|| inside.clone());
        if matches!(mnemonic, "callq" | "bl" | "blr") {
            calls.push((address, frame.clone()));
        } else if let Some(target) = operands
            .last()
            .filter(|last| last.starts_with("0x") && !last.contains('(') && !mnemonic.starts_with("adr"))
        {
            at_targets.entry(hexadecimal(target)).or_insert(frame.clone());
        } else if is_x86 {
            frame.step_x86_64(mnemonic, &operands);
        } else {
            frame.step_aarch64(mnemonic, &operands);
        }
        if (frame.fp.is_some(), frame.saved.len(), frame.sp)
            >= (inside.fp.is_some(), inside.saved.len(), inside.sp)
        {
            inside = frame.clone();
        }
        current =
            (!matches!(mnemonic, "retq" | "ret" | "jmp" | "jmpq" | "b" | "br" | "ud2" | "brk" | "int3"))
                .then_some(frame);
    }
    calls
}
