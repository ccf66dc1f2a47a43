//! Following a function that the translator cut into slices, as if it were whole.

use std::collections::HashMap;

use naga::{Expression, Function, Module, Span, Statement};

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

/// Makes the entry point call its slices, so that it uses all that it did when whole.
/// `None` if another function was cut too.
pub fn joined(mut module: Module) -> Option<Module> {
    let entry = module.entry_points.first_mut()?;
    for (function, slice) in module.functions.iter() {
        let Some((whole, _)) = slice.name.as_ref().and_then(|name| name.split_once('·')) else {
            continue;
        };
        if whole != entry.name {
            return None;
        }
        let Function {
            expressions, body, ..
        } = &mut entry.function;
        let result = (slice.result.as_ref())
            .map(|_| expressions.append(Expression::CallResult(function), Span::UNDEFINED));
        let call = Statement::Call {
            function,
            arguments: Vec::new(),
            result,
        };
        body.splice(0..0, naga::Block::from_vec(vec![call]));
    }
    Some(module)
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
