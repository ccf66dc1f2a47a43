//! Loads, stores and atomics, on variables, buffers and storage images.

use shaderport_manifest::{Format, Scalar};

use super::graph::What;
use super::inputs::{Bound, Cell, Contents};
use super::invocation::Invocation;
use super::races::{Access, Location};
use super::{Outcomes, Run, Value};
use crate::code::op::{Kind, Op, Undefined};
use crate::code::{Address, Atomic, BUFFER_SPAN, Modelled, Space};
use crate::texel::{self, unit_in_last_place};

/// What a load gives that leaves its array, buffer or texture.
const OUTSIDE: Value = Value {
    number: 0.0,
    node: 0,
    undefined: Some(Undefined::Outside),
};

impl Run<'_> {
    /// An index past its array is clamped, as in WGSL.
    pub(super) fn index(
        &mut self,
        base: Value,
        offset: u32,
        index: Value,
        stride: u32,
        count: u32,
    ) -> Value {
        let last = match count {
            0 => (BUFFER_SPAN / 2 / u64::from(stride.max(1))) as f64,
            _ => f64::from(count - 1),
        };
        let inside = if index.number < 0.0 && self.outcomes != Outcomes::Nearest {
            last
        } else {
            index.number.clamp(0.0, last)
        };
        let number = base.number + f64::from(offset) + inside * f64::from(stride);
        if index.node == 0 && base.node == 0 && self.graph.is_some() && inside == index.number {
            return Value { number, ..base };
        }
        // The node holds the index, which means the same on both sides. An address does not.
        let mut address = self.make(What::Address, index.number, false, &[index, base]);
        address.number = number;
        if inside != index.number {
            address.undefined = OUTSIDE.undefined;
        }
        address
    }

    pub(super) fn bound(&self, it: &Invocation, binding: usize) -> Bound {
        let bound = &self.inputs.stages[it.stage].bound;
        bound.get(binding).copied().unwrap_or(Bound::Nothing)
    }

    /// The word at a buffer's address, and which of its halves.
    fn word(&self, it: &Invocation, address: u64) -> Modelled<(Cell, bool)> {
        let Bound::Memory(memory) = self.bound(it, (address / BUFFER_SPAN) as usize) else {
            return Err("a buffer that is not bound".into());
        };
        let cell = Cell::new(memory, [(address % BUFFER_SPAN / 4) as u32, 0, 0], 0);
        Ok((cell, !address.is_multiple_of(4)))
    }

    /// What a cell held before the pass, if it lies inside its memory.
    pub(super) fn initial(&self, cell: Cell, kind: Kind) -> Option<f64> {
        match &self.inputs.memories[cell.memory].contents {
            Contents::Bytes(bytes) => {
                let word = bytes.as_chunks().0.get(cell.at[0] as usize)?;
                Some(kind.number(u32::from_le_bytes(*word)))
            }
            Contents::Words(count, word) => {
                (cell.at[0] < *count).then(|| kind.number(word(cell.at[0])))
            }
            Contents::Image(image) => {
                let is_inside = (0..3).all(|axis| cell.at[axis] < image.size[axis]);
                is_inside.then(|| (image.texel)(0, cell.at)[cell.channel])
            }
        }
    }

    /// A number as it enters from a memory.
    pub(super) fn entering(&mut self, memory: usize, number: f64) -> f64 {
        let format = self.inputs.format(memory);
        if let Some(format) = format.filter(|_| self.inputs.memories[memory].is_converted) {
            let step = unit_in_last_place(number, format);
            return self.arithmetic.converted(number, step);
        }
        let normalised = format.filter(|it| matches!(it.scalar(), Scalar::Unorm | Scalar::Snorm));
        let top = normalised.map(texel::largest);
        let number = top.map_or(number, |top| self.arithmetic.fraction(number, top));
        self.arithmetic.settle(Kind::Float, number, 0.0)
    }

    /// `place` is what the shader computed to find the cell.
    pub(super) fn read(&mut self, cell: Cell, kind: Kind, place: &[Value]) -> Value {
        let recorded = |run: &mut Self, number, is_outside| {
            let what = What::Read { cell, is_outside };
            run.make(what, number, kind.is_float(), place)
        };
        if self.inputs.memories[cell.memory].is_written && self.written.contains_key(&cell) {
            let mut held = self.holds(cell, kind);
            if let Some(format) = self.inputs.format(cell.memory).filter(|it| it.bits() < 32) {
                held.number = self.narrowed(held.number, format, cell.channel);
            }
            return match held.node {
                // Written before this run's record began.
                0 => recorded(self, held.number, false).after(held.undefined),
                _ => held,
            };
        }
        let found = self.initial(cell, kind);
        let number = match found {
            Some(number) if kind.is_float() => self.entering(cell.memory, number),
            Some(number) => number,
            None => self.open_number(Undefined::Outside, kind, 0.0),
        };
        let mut value = recorded(self, number, found.is_none());
        if found.is_none() {
            value.undefined = OUTSIDE.undefined;
        }
        value
    }

    /// What a channel of fewer than 32 bits keeps of a number.
    fn narrowed(&mut self, number: f64, format: Format, channel: usize) -> f64 {
        let mut stored = texel::stored(number, format, channel);
        let given = f64::from(number as f32);
        // Floats are cut towards zero, as in a lowered image.
        if format.scalar() == Scalar::Float && stored.is_finite() && stored.abs() > given.abs() {
            // A packed format's unit is that of its coarsest channel, the last.
            let bits = format.channel_bits();
            let finer = bits.get(channel).map_or(0, |it| it - bits[bits.len() - 1]);
            stored -= (unit_in_last_place(given, format) / f64::from(1 << finer)).copysign(stored);
        }
        // A GPU may round either way.
        let unit = unit_in_last_place(stored, format);
        stored + self.arithmetic.random_error(unit)
    }

    pub(super) fn write(
        &mut self,
        it: &Invocation,
        cell: Cell,
        kind: Kind,
        value: Value,
        place: &[Value],
    ) {
        let misplaced = place.iter().filter_map(|along| along.undefined).max();
        self.undefined_steering = self.undefined_steering.max(misplaced);
        if it.is_helper || self.initial(cell, kind).is_none() {
            return;
        }
        let args = [&[value], place].concat();
        let output = self.make(What::Output(cell.channel), value.number, false, &args);
        self.written
            .insert(cell, (output.after(it.undefined), kind));
    }

    pub(super) fn watch(&mut self, it: &Invocation, location: Location, access: Access) {
        if self.races.is_none()
            || matches!(location, Location::Buffer(cell) | Location::Image(cell) if !self.inputs.memories[cell.memory].is_written)
        {
            return;
        }
        let site = self.site();
        if let Some(races) = &mut self.races {
            races.access(it.index, location, access, site);
        }
    }

    fn found_at(&mut self, value: Value, base: Value) -> Value {
        match base.node {
            0 => value.after(base.undefined),
            _ => self.make(What::Element, value.number, false, &[value, base]),
        }
    }

    pub(super) fn load(&mut self, it: &Invocation, at: Address, kind: Kind) -> Modelled<Value> {
        let (base, address) = resolve(it, at);
        let value = match at.space {
            Space::Buffer => {
                let (cell, is_high) = self.word(it, address)?;
                self.watch(it, half_of(cell, is_high), Access::Read);
                if kind != Kind::Half {
                    return Ok(self.read(cell, kind, &[base]));
                }
                let word = self.read(cell, Kind::Uint, &[base]);
                let number = kind.number(word.number as u32 >> (16 * u32::from(is_high)));
                return Ok(self.make(What::Op(Op::Bitcast(Kind::Uint)), number, true, &[word]));
            }
            Space::Workgroup => {
                self.watch(it, Location::Workgroup(address), Access::Read);
                self.shared.get(address as usize)
            }
            _ => it.registers.get(address as usize),
        };
        let mut value = value.copied().unwrap_or(OUTSIDE);
        if base.undefined == OUTSIDE.undefined {
            value.number = self.open_number(Undefined::Outside, kind, value.number);
        }
        Ok(self.found_at(value, base))
    }

    pub(super) fn store(
        &mut self,
        it: &mut Invocation,
        at: Address,
        kind: Kind,
        value: Value,
    ) -> Modelled<()> {
        let (base, address) = resolve(it, at);
        let access = Access::Write(value.number);
        // A port may leave out a store that leaves its array.
        if base.undefined == OUTSIDE.undefined
            && self.open_number(Undefined::Outside, Kind::Bool, 1.0) == 0.0
        {
            return Ok(());
        }
        if at.space == Space::Buffer {
            let (cell, is_high) = self.word(it, address)?;
            self.watch(it, half_of(cell, is_high), access);
            let (kind, value) = match kind {
                Kind::Half => (Kind::Uint, self.with_half(cell, is_high, value, base)),
                _ => (kind, value),
            };
            self.write(it, cell, kind, value, &[base]);
            return Ok(());
        }
        let value = self.found_at(value, base);
        let slot = match at.space {
            Space::Workgroup => {
                self.watch(it, Location::Workgroup(address), access);
                self.shared.get_mut(address as usize)
            }
            _ => it.registers.get_mut(address as usize),
        };
        *slot.ok_or("a store outside every variable")? = value;
        Ok(())
    }

    /// A buffer's word once `half` is stored in it. Another invocation may store the other half.
    fn with_half(&mut self, cell: Cell, is_high: bool, half: Value, base: Value) -> Value {
        self.updated.insert(cell.memory);
        let word = self.read(cell, Kind::Uint, &[base]);
        let shift = 16 * u32::from(is_high);
        let bits = word.number as u32 & !(0xffff << shift) | Kind::Half.bits(half.number) << shift;
        self.make(What::Op(Op::InsertBits), bits.into(), false, &[word, half])
    }

    pub(super) fn atomic(
        &mut self,
        it: &mut Invocation,
        at: Address,
        kind: Kind,
        atomic: Atomic,
    ) -> Modelled<Value> {
        let (_, address) = resolve(it, at);
        let location = match at.space {
            Space::Buffer => Location::Buffer(self.word(it, address)?.0),
            _ => Location::Workgroup(address),
        };
        self.watch(it, location, Access::Atomic);
        if let Location::Buffer(cell) = location {
            self.updated.insert(cell.memory);
        }
        let races = self.races.take();
        let old = self.load(it, at, kind)?;
        let new = self.updated(it, old, kind, atomic);
        self.store(it, at, kind, new)?;
        self.races = races;
        Ok(old)
    }

    /// What an atomic operation leaves where it found `old`.
    pub(super) fn updated(
        &mut self,
        it: &Invocation,
        old: Value,
        kind: Kind,
        atomic: Atomic,
    ) -> Value {
        let value = it.registers[atomic.value as usize];
        match (atomic.op, atomic.expected) {
            (Some(op), _) => self.compute(op, kind, &[old, value]),
            (None, None) => value,
            (None, Some(expected)) => {
                let expected = it.registers[expected as usize];
                let matches = self.compute(Op::Equal, Kind::Bool, &[old, expected]);
                self.compute(Op::Select, kind, &[matches, value, old])
            }
        }
    }

    pub(super) fn array_length(
        &mut self,
        it: &Invocation,
        of: Address,
        stride: u32,
    ) -> Modelled<Value> {
        let (start, _) = self.word(it, resolve(it, of).1)?;
        let bytes = match &self.inputs.memories[start.memory].contents {
            Contents::Bytes(bytes) => bytes.len(),
            Contents::Words(count, _) => 4 * *count as usize,
            Contents::Image(_) => return Err("a buffer that is bound to a texture".into()),
        };
        let length = bytes.saturating_sub(4 * start.at[0] as usize) / stride.max(1) as usize;
        Ok(self.make(What::Given, length as f64, false, &[]))
    }
}

/// The two halves of a word do not race with each other.
fn half_of(cell: Cell, is_high: bool) -> Location {
    let channel = is_high.into();
    Location::Buffer(Cell { channel, ..cell })
}

fn resolve(it: &Invocation, at: Address) -> (Value, u64) {
    let base = it.registers[at.base as usize];
    (base, base.number as u64 + u64::from(at.offset))
}
