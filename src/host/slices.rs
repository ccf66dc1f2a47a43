//! Parses a translation quickly for its interface. naga is slow on a very long function, so the translator cuts one into slices.

use naga::{Expression, Function, Module, Span, Statement};
use shaderport_translate::Translation;

/// It uses all that the WGSL does, but may not compute the same.
pub fn parse(translation: &Translation) -> Module {
    let parse = |wgsl: &str| {
        naga::front::wgsl::parse_str(wgsl).expect("the translator validates its output")
    };
    let sliced = translation.sliced_wgsl.as_deref().map(parse);
    sliced
        .and_then(joined)
        .unwrap_or_else(|| parse(&translation.wgsl))
}

/// Makes the entry point call its slices, so that it uses all that it did when whole.
/// `None` if another function was cut too.
fn joined(mut module: Module) -> Option<Module> {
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
