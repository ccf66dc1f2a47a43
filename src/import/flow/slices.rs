//! Following a function that the translator cut into slices, as if it were whole.

use std::collections::HashMap;

use naga::{Function, Module};

use super::value::Value;

/// By the name of the function that they were cut from, in running order.
pub fn of(module: &Module) -> HashMap<&str, Vec<&Function>> {
    let slices = module.functions.iter().filter_map(|(_, function)| {
        let (whole, to_go) = function.name.as_ref()?.split_once('·')?;
        Some((whole, to_go.parse::<usize>().ok()?, function))
    });
    let mut slices: Vec<_> = slices.collect();
    slices.sort_by_key(|(_, to_go, _)| std::cmp::Reverse(*to_go));
    let mut by_whole = HashMap::<_, Vec<_>>::new();
    for (whole, _, function) in slices {
        by_whole.entry(whole).or_default().push(function);
    }
    by_whole
}

/// The values that earlier slices left, by name. A later slice declares again those that it uses.
#[derive(Default)]
pub struct Carried<'a>(HashMap<&'a str, Value>);

impl<'a> Carried<'a> {
    pub fn get(&self, name: Option<&str>) -> Option<Value> {
        self.0.get(name?).cloned()
    }

    pub fn keep(&mut self, name: Option<&'a str>, value: &Value) {
        // A pointer would outlive its slot.
        if let Some(name) = name.filter(|_| !matches!(value, Value::Pointer(_))) {
            self.0.insert(name, value.clone());
        }
    }
}
