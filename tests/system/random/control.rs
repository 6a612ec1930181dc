//! Statements with unstructured control flow, and scopes of stack objects.

use super::generator::{Generator, HELPER, Statement};

/// The bytes that a `jmp_buf` takes on any target.
pub const JUMP_BUFFER: u32 = 512;

impl Generator {
    /// A block that structured statements do not number.
    pub fn block(&mut self) -> String {
        self.temporaries += 1;
        format!("bb.{}", 1000 + self.temporaries)
    }

    /// The lines so far and `more`, to be followed by `statements`.
    fn piece(&mut self, more: &str, depth: Option<u32>) -> (String, Vec<Statement>) {
        let lines = std::mem::take(&mut self.lines) + more;
        (lines, depth.map_or(Vec::new(), |depth| self.statements(depth)))
    }

    /// Blocks that jump among each other while their fuel lasts, with two ways in. Most such graphs are irreducible.
    pub fn graph(&mut self, depth: u32) -> Statement {
        let count = self.random.usize(2..5);
        let blocks: Vec<_> = (0..=count).map(|_| self.block()).collect();
        // A function that has labels is not inlined.
        let is_indirect = !self.is_helper && self.random.u8(..4) == 0;
        let label = |block: &str| format!("@OWN_{}", &block[3..]);
        let heading = |block: &str| match is_indirect {
            true => format!("{block} (address-taken {}):\n", label(block)),
            false => format!("{block}:\n"),
        };
        let fuel = format!("%fuel{}", self.temporaries);
        let amount = self.random.u128(2..9);
        let amount = self.constant(8, amount);
        let condition = self.condition();
        let side = &blocks[self.random.usize(1..count)];
        let mut more = format!("{fuel}:_(s8) = COPY {amount}\nG_BRCOND {condition}, %{side}\n");
        let mut pieces = Vec::new();
        for (index, block) in blocks[..count].iter().enumerate() {
            let inner = if self.random.u8(..8) == 0 { depth - 1 } else { 0 };
            pieces.push(self.piece(&(more + &heading(block)), Some(inner)));
            let other =
                self.random.choice((0..count).filter(|&other| other != index + 1).collect::<Vec<_>>());
            let other = &blocks[other.unwrap()];
            let next = &blocks[index + 1];
            let left = self.with_constant(8, "G_SUB", &fuel, 1);
            let zero = self.constant(8, 0);
            let mut leaps = self.scalar(1, format!("G_ICMP intpred(sgt), {left}, {zero}"));
            if self.random.bool() {
                let condition = self.condition();
                leaps = self.scalar(1, format!("G_AND {leaps}, {condition}"));
            }
            let branch = if is_indirect && self.random.bool() {
                let [yes, no] =
                    [other, next].map(|to| self.emit("p0", format!("G_GLOBAL_VALUE {}", label(to))));
                let address = self.emit("p0", format!("G_SELECT {leaps}, {yes}, {no}"));
                format!("G_BRINDIRECT {address}, %{other}, %{next}")
            } else {
                format!("G_BRCOND {leaps}, %{other}")
            };
            more = format!("{fuel} = COPY {left}\n{branch}\n");
        }
        pieces.push(self.piece(&(more + &heading(&blocks[count])), None));
        Statement::Blocks(pieces)
    }

    /// `setjmp`, and perhaps a `longjmp` back to it. A variable that changed between the two has no certain value,
    /// so the second return sets each to what it was before the first.
    pub fn nonlocal_jump(&mut self, depth: u32) -> Statement {
        let [first, jump, stay, second, join] = [(); 5].map(|()| self.block());
        let mut restore = String::new();
        for (index, bits) in self.widths.clone().into_iter().enumerate() {
            let saved = self.scalar(bits, format!("COPY %v{index}"));
            restore += &format!("%v{index} = COPY {saved}\n");
        }
        let buffers = self.emit("p0", "G_FRAME_INDEX %stack.3".to_owned());
        let offset = self.constant(self.word, (JUMP_BUFFER * (depth - 1)).into());
        let buffer = self.emit("p0", format!("G_PTR_ADD {buffers}, {offset}"));
        let code = self.scalar(32, format!("G_CALL @_setjmp, (ptr) -> (i32), {buffer}"));
        let zero = self.constant(32, 0);
        let is_back = self.scalar(1, format!("G_ICMP intpred(ne), {code}, {zero}"));
        let start = self.piece(&format!("G_BRCOND {is_back}, %{second}\n{first}:\n"), Some(depth - 1));
        let condition = self.condition();
        let one = self.constant(32, 1);
        let leave = format!(
            "G_BRCOND {condition}, %{stay}\n{jump}:\nG_CALL @longjmp, (ptr, i32) -> (), {buffer}, {one}\n\
             UNREACHABLE\n{stay}:\n"
        );
        Statement::Blocks(vec![
            start,
            self.piece(&leave, Some(0)),
            self.piece(&format!("G_BR %{join}\n{second}:\n{restore}"), Some(0)),
            self.piece(&format!("{join}:\n"), None),
        ])
    }

    /// Calls that may throw, and the landing pad that they share.
    pub fn try_and_catch(&mut self, depth: u32) -> Statement {
        let [pad, join] = [(); 2].map(|()| self.block());
        let mut pieces = Vec::new();
        for _ in 0..self.random.u8(1..3) {
            let next = self.block();
            let condition = self.condition();
            let throws = self.scalar(32, format!("G_ZEXT {condition}"));
            let unwind = format!("UNWIND %{pad}, @__gcc_personality_v0, 0\nG_BR %{next}\n{next}:\n");
            if self.is_helper || self.random.bool() {
                self.lines += &format!("G_CALL @raise_if, (i32) -> (), {throws}\n{unwind}");
            } else {
                let args = [(); 3].map(|()| self.operand(self.wide)).join(", ");
                let result =
                    self.scalar(self.wide, format!("G_CALL @HELPER, {HELPER}, %object2, {args}, {throws}"));
                self.lines += &unwind;
                let index = self.variable();
                let value = self.resize(&result, self.wide, self.widths[index]);
                self.lines += &format!("%v{index} = COPY {value}\n");
            }
            pieces.push(self.piece("", Some(depth - 1)));
        }
        self.lines += &format!("G_BR %{join}\n{pad}:\n");
        if self.random.bool() {
            self.lines += &format!("%exception{}:_(p0), ", self.temporaries);
            self.scalar(32, "G_LANDINGPAD".to_owned());
        }
        pieces.push(self.piece("", Some(0)));
        pieces.push(self.piece(&format!("{join}:\n"), None));
        Statement::Blocks(pieces)
    }

    /// A stack object that lives only while some statements run. A volatile access keeps it in memory.
    pub fn scope(&mut self, depth: u32) -> Statement {
        let object = format!("%stack.{}", 2 + 2 * depth + self.random.u32(..2));
        let volatile = if self.random.bool() { "volatile " } else { "" };
        let value = self.operand(64);
        let address = self.emit("p0", format!("G_FRAME_INDEX {object}"));
        let start = format!("LIFETIME_START {object}\nG_STORE {value}, {address} :: (store (s64))\n");
        let first = self.piece(&start, Some(depth - 1));
        let index = self.variable();
        let kept = self.scalar(64, format!("G_LOAD {address} :: ({volatile}load (s64))"));
        let kept = self.resize(&kept, 64, self.widths[index]);
        let end = format!("LIFETIME_END {object}\n%v{index} = COPY {kept}\n");
        Statement::Blocks(vec![first, self.piece(&end, None)])
    }

    /// Now and then, a return of what a tail call gives.
    pub fn tail_call(&mut self) -> Statement {
        let [call, stay] = [(); 2].map(|()| self.block());
        let [a, b] = [(); 2].map(|()| self.condition());
        let either = self.scalar(1, format!("G_OR {a}, {b}"));
        self.lines += &format!("G_BRCOND {either}, %{stay}\n{call}:\n");
        let argument = self.operand(self.wide);
        let result =
            self.scalar(self.wide, format!("tail G_CALL @squareWIDE, (iWIDE) -> (iWIDE), {argument}"));
        Statement::Blocks(vec![self.piece(&format!("G_RETURN {result}\n{stay}:\n"), None)])
    }
}
