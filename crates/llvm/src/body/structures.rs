//! The target's intrinsics that move lanes to and from memory, or take several tables. Generic instructions say what each does.

use super::Body;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, IntPredicate, MemAccess, Operand, Reg, Type, operands};

impl Body<'_, '_> {
    /// A vector with the lanes that `source` numbers, counting through those of all `vectors`, which have its type.
    fn draw(&mut self, vectors: &[Reg], source: impl Fn(u32) -> u32) -> Reg {
        let ty = self.ty(vectors[0]);
        let count = ty.lanes();
        let mut drawn = vectors[0];
        for (index, &next) in (0..).zip(vectors).skip(1) {
            let lane = |place: u32| match (source(place) / count, source(place) % count) {
                (from, lane) if from == index => count + lane,
                (0, lane) if index == 1 => lane,
                _ => place,
            };
            let mask = self.func.add_words((0..count).map(|place| lane(place).into()));
            drawn = self.value(G_SHUFFLE_VECTOR, ty, operands![drawn, next, Operand::Shuffle(mask)]);
        }
        drawn
    }

    /// One of NEON's, named without `aarch64.neon.`. `None` if it is not known with these types.
    pub(super) fn structure_intrinsic(
        &mut self,
        name: &str,
        results: &[Type],
        args: &[Reg],
    ) -> Option<Vec<Reg>> {
        if let (Some((stem @ ("sqdmulh" | "sqrdmulh"), "lane" | "laneq")), &[a, b, lane]) =
            (name.split_once('.'), args)
        {
            let (ty, index) = (self.ty(a), self.func.isa.find_intrinsic(&format!("aarch64.neon.{stem}"))?);
            let factor = self.value(G_EXTRACT_VECTOR_ELT, ty.element(), operands![b, lane]);
            let factors = self.splat(ty, factor);
            return Some(vec![self.target_intrinsic(index, &[a, factors])]);
        }
        let (kind, rest) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
        let (count, manner) = match rest.as_bytes() {
            [b'1', b'x', count @ b'2'..=b'4'] => (u32::from(count - b'0'), "apart"),
            [count @ b'2'..=b'4', ..] => (u32::from(count - b'0'), &rest[1..]),
            _ => return None,
        };
        let (&last, others) = args.split_last()?;
        if let ("tbl" | "tbx", "", &[ty]) = (kind, manner, results) {
            let (mut found, tables) = match kind {
                "tbl" => (self.splat_constant(ty, 0), others),
                _ => (*others.first()?, &others[1..]),
            };
            let extend = self.func.isa.find_intrinsic("aarch64.neon.tbx1")?;
            for (&table, first) in tables.iter().zip((0..).step_by(16)) {
                let first = self.splat_constant(ty, first);
                let indices = self.binary(G_SUB, last, first);
                found = self.target_intrinsic(extend, &[found, table, indices]);
            }
            return (tables.len() == count as usize).then(|| vec![found]);
        }
        let ty = results
            .first()
            .copied()
            .or(others.first().map(|&first| self.ty(first)))
            .filter(|ty| ty.is_vector())?;
        let (lanes, element) = (ty.lanes(), ty.element());
        let load = |body: &mut Self, ty: Type, index: u32| {
            body.load_part(ty, last, (index * ty.bytes()).into(), MemAccess::load(ty, 1))
        };
        let store = |body: &mut Self, values: Vec<Reg>, ty: Type| {
            for (index, value) in (0..).zip(values) {
                body.store_part(value, last, index * u64::from(ty.bytes()), MemAccess::store(ty, 1));
            }
            Vec::new()
        };
        let (given, lane) =
            others.split_at_checked(if kind == "ld" && manner != "lane" { 0 } else { count as usize })?;
        Some(match (kind, manner, lane) {
            ("ld", "apart", []) => (0..count).map(|index| load(self, ty, index)).collect(),
            ("ld", "", []) => {
                let whole: Vec<_> = (0..count).map(|index| load(self, ty, index)).collect();
                (0..count).map(|member| self.draw(&whole, |lane| lane * count + member)).collect()
            }
            ("ld", "r", []) => {
                let members: Vec<_> = (0..count).map(|index| load(self, element, index)).collect();
                members.into_iter().map(|member| self.splat(ty, member)).collect()
            }
            ("ld", "lane", &[lane]) => {
                let insert = |(index, &vector): (u32, &Reg)| {
                    let member = load(self, element, index);
                    self.value(G_INSERT_VECTOR_ELT, ty, operands![vector, member, lane])
                };
                (0..).zip(given).map(insert).collect()
            }
            ("st", "apart", []) => store(self, given.to_vec(), ty),
            ("st", "", []) => {
                let source = |place: u32| place % count * lanes + place / count;
                let whole =
                    (0..count).map(|index| self.draw(given, |lane| source(index * lanes + lane))).collect();
                store(self, whole, ty)
            }
            ("st", "lane", &[lane]) => {
                let members = given
                    .iter()
                    .map(|&vector| self.value(G_EXTRACT_VECTOR_ELT, element, operands![vector, lane]))
                    .collect();
                store(self, members, element)
            }
            _ => return None,
        })
    }

    /// The first `count` lanes of a vector.
    fn first_lanes(&mut self, vector: Reg, count: u32) -> Reg {
        let ty = Type::vector(count, self.ty(vector).element());
        self.permute(ty, [vector; 2], |lane| lane)
    }

    fn top_bits(&mut self, mask: Reg) -> Option<Reg> {
        let ty = Some(self.ty(mask)).filter(|ty| ty.is_vector())?;
        let zeros = self.splat_constant(ty, 0);
        Some(self.value(G_ICMP, ty.with_element(Type::S1), operands![IntPredicate::Slt, mask, zeros]))
    }

    /// AVX's masked loads and stores, and its gathers. A lane is on if the top bit of its mask is.
    pub(super) fn masked_by_top_bits(&mut self, name: &str, result: Ty, args: &[Reg]) -> Option<Vec<Reg>> {
        let loaded = match (name.split('.').nth(2)?, args) {
            ("maskload", &[pointer, mask]) => {
                let zeros = self.splat_constant(result.reg().ok().filter(|ty| ty.is_vector())?, 0);
                let mask = self.top_bits(mask)?;
                self.masked("load", result, &[pointer, mask, zeros])?
            }
            ("maskstore", &[pointer, mask, value]) => {
                let mask = self.top_bits(mask)?;
                self.masked("store", result, &[value, pointer, mask])?
            }
            ("gather", &[otherwise, base, indices, mask, scale])
                if self.ty(otherwise).is_vector() && self.ty(indices).is_vector() =>
            {
                let ty = self.ty(otherwise);
                let count = ty.lanes().min(self.ty(indices).lanes());
                let mask = self.top_bits(mask)?;
                let [otherwise, indices, mask] =
                    [otherwise, indices, mask].map(|vector| self.first_lanes(vector, count));
                let words = Type::vector(count, self.func.isa.word());
                let indices = self.resize(G_SEXT, indices, words);
                let scale = self.splat_constant(words, self.func.constant_value(scale)?);
                let offsets = self.binary(G_MUL, indices, scale);
                let bases = self.splat(Type::vector(count, self.func.isa.pointer()), base);
                let pointers = self.binary(G_PTR_ADD, bases, offsets);
                let gathered = self.masked("gather", result, &[pointers, mask, otherwise])??;
                let zeros = self.splat_constant(self.func.ty(gathered), 0);
                Some(self.permute(ty, [gathered, zeros], |lane| lane.min(count)))
            }
            _ => return None,
        };
        Some(Vec::from_iter(loaded))
    }
}
