//! `invariant` makes an output come out the same in every shader that computes it in the same way.
//! WGSL promises that only of the position.

use crate::Loss;
use crate::diagnostic::Problem;
use crate::front::preprocess::{Preprocessed, Token, TokenKind};
use crate::source::Span;
use crate::tree::*;
use rustc_hash::FxHashMap;

pub(super) fn check(unit: &Preprocessed, module: &mut Module, problems: &mut Vec<Problem>) {
    let qualified = qualified_words(&unit.tokens);
    let find = |name: &str| qualified.get(name).copied();
    module.invariant_position |=
        unit.all_invariant || find("gl_Position").or(find("gl_PerVertex")).is_some();
    for variable in module.vars.iter() {
        let Class::Output(varying) = variable.class else {
            continue;
        };
        if varying.builtin == Some(BuiltinValue::Position) {
            continue;
        }
        let mut names = vec![&variable.name];
        if let Type::Struct(id) = *variable.ty.innermost() {
            names.push(&module[id].name);
            names.extend(module[id].fields.iter().map(|field| &field.name));
        }
        let named = names.into_iter().find_map(|name| Some((name, find(name)?)));
        let by_pragma = (unit.all_invariant).then_some((&variable.name, variable.origin.span));
        if let Some((name, span)) = named.or(by_pragma) {
            let message = format!("WGSL can make only the position invariant, and not `{name}`");
            let help = "nothing is lost unless another shader must compute exactly the same value";
            problems.push(Problem::loss(span, Loss::Invariant, message).help(help));
        }
    }
}

/// The words between each `invariant` and the next `;`, with their places. The grammar never sees that qualifier.
fn qualified_words(tokens: &[Token]) -> FxHashMap<&str, Span> {
    let is_word = |token: &Token| token.kind == TokenKind::Word;
    let statements = tokens.split(|token| token.text == ";");
    let qualified = statements.filter_map(|statement| {
        // Old GLSL allows `invariant` as a name, which no word follows.
        let is_qualifier = |pair: &[Token]| pair[0].text == "invariant" && is_word(&pair[1]);
        Some(&statement[statement.windows(2).position(is_qualifier)? + 1..])
    });
    let words = qualified.flatten().filter(|token| is_word(token));
    words.map(|word| (word.text.as_str(), word.site)).collect()
}
