//! The values of all variables, cheap to copy and to merge at each branch.

use std::rc::Rc;

use super::value::Value;

const CHUNK: usize = 128;

/// A branch changes few variables, so its two sides share the chunks that it leaves alone.
#[derive(Clone, Default)]
pub struct Slots(Vec<Rc<Vec<Value>>>);

impl Slots {
    pub fn get(&self, slot: usize) -> &Value {
        &self.0[slot / CHUNK][slot % CHUNK]
    }

    pub fn set(&mut self, slot: usize, value: Value) {
        Rc::make_mut(&mut self.0[slot / CHUNK])[slot % CHUNK] = value;
    }

    pub fn push(&mut self, value: Value) {
        match self.0.last_mut() {
            Some(last) if last.len() < CHUNK => Rc::make_mut(last).push(value),
            _ => self.0.push(Rc::new(vec![value])),
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length.div_ceil(CHUNK));
        if let Some(last) = self.0.get_mut(length / CHUNK) {
            Rc::make_mut(last).truncate(length % CHUNK);
        }
    }

    /// Each variable that both have, with its value in one or the other.
    pub fn either(&self, other: &Self) -> Self {
        let merge =
            |(ours, theirs): (&Rc<Vec<Value>>, &Rc<Vec<Value>>)| match Rc::ptr_eq(ours, theirs) {
                true => ours.clone(),
                false => Rc::new(
                    ours.iter()
                        .zip(&**theirs)
                        .map(|(a, b)| a.either(b))
                        .collect(),
                ),
            };
        Self(self.0.iter().zip(&other.0).map(merge).collect())
    }

    pub fn roughened(&self) -> Self {
        let roughen =
            |chunk: &Rc<Vec<Value>>| Rc::new(chunk.iter().map(Value::roughened).collect());
        Self(self.0.iter().map(roughen).collect())
    }
}
