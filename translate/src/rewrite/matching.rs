//! Matches patterns against the typed tree, whatever the spacing, parentheses and spelling of literals.

use super::rewriter::Rewriter;
use crate::front::{Pattern, PatternKind, Scope, Unit};
use crate::source::Span;
use crate::tree::effects::{self, Effects};
use crate::tree::*;

/// What each hole matched, in the order of evaluation.
pub(super) type Holes<'e> = Vec<(SmolStr, &'e Expr)>;

pub(super) struct Matcher<'m> {
    module: &'m Module,
    effects: &'m Effects,
}

/// Whether the author wrote only its operand: it is a conversion, or cuts a texel down to its declared channels.
fn is_implied(pattern: &Pattern, expr: &Expr) -> bool {
    match (&expr.op, &pattern.kind) {
        (Op::Convert, _) => true,
        (_, PatternKind::Field(_)) => false,
        (Op::Swizzle(_), _) => expr.is_texel(),
        _ => false,
    }
}

fn as_written<'e>(pattern: &Pattern, expr: &'e Expr) -> &'e Expr {
    match is_implied(pattern, expr) {
        true => as_written(pattern, &expr.args[0]),
        false => expr,
    }
}

impl<'m> Matcher<'m> {
    pub fn new(rewriter: &'m Rewriter, effects: &'m Effects) -> Self {
        Self {
            module: rewriter.module,
            effects,
        }
    }

    pub fn holes<'e>(&self, pattern: &Pattern, expr: &'e Expr) -> Option<Holes<'e>> {
        let mut holes = Vec::new();
        (expr.op != Op::Convert && self.fits(pattern, expr, &mut holes)).then_some(holes)
    }

    fn fits<'e>(&self, pattern: &Pattern, expr: &'e Expr, holes: &mut Holes<'e>) -> bool {
        if let PatternKind::Hole(name) = &pattern.kind {
            if let Some((_, earlier)) = holes.iter().find(|(hole, _)| hole == name) {
                return earlier.same(expr) && self.effects.writes(self.module, expr).is_empty();
            }
            holes.push((name.clone(), expr));
            return true;
        }
        let expr = as_written(pattern, expr);
        self.same_node(pattern, expr)
            && (pattern.args.len() == expr.args.len()
                || matches!(pattern.kind, PatternKind::Name(_)))
            && pattern
                .args
                .iter()
                .zip(&expr.args)
                .all(|(pattern, expr)| self.fits(pattern, expr, holes))
    }

    fn same_node(&self, pattern: &Pattern, expr: &Expr) -> bool {
        let module = self.module;
        match (&pattern.kind, &expr.op) {
            (PatternKind::Name(name), Op::Var(id)) => module[*id].name == *name,
            (PatternKind::Name(name), Op::Member(field)) => {
                match (module.globals.get(name), &expr.args[0].op) {
                    (Some(Symbol::Member(block, member)), Op::Var(id)) => {
                        block == id && member == field
                    }
                    (Some(Symbol::Var(buffer)), Op::Var(id)) => {
                        buffer == id && module[*id].ty.buffer_kind(module).is_some()
                    }
                    _ => false,
                }
            }
            // `2` stands for `2.0` as it does in GLSL. `$a / 2.0` must not match an integer division.
            (
                PatternKind::Number(wanted @ (Number::Bool(_) | Number::Float(_))),
                Op::Literal(found, _),
            ) => found == wanted,
            (PatternKind::Number(wanted), Op::Literal(found, _)) => {
                !matches!(found, Number::Bool(_)) && wanted.as_f64() == found.as_f64()
            }
            (PatternKind::Op(Op::Index), Op::Texture(_)) => {
                module.language.is_call_of(module, "[]", expr)
            }
            (PatternKind::Op(wanted), found) => wanted == found,
            (PatternKind::Field(name), Op::Member(field)) => {
                matches!(expr.args[0].ty, Type::Struct(id) if module[id].fields[*field as usize].name == *name)
            }
            (PatternKind::Field(name), Op::Swizzle(swizzle)) => {
                components(name).is_some_and(|wanted| wanted == swizzle.components())
            }
            (PatternKind::Call(name), Op::Call(id)) if module[*id].name == *name => true,
            (PatternKind::Call(name), _) => module.language.is_call_of(module, name, expr),
            _ => false,
        }
    }

    /// How many of the pattern's nodes agree with `expr`, with two operands taken in either order.
    fn likeness(&self, pattern: &Pattern, expr: &Expr, depth: u8) -> f32 {
        let expr = as_written(pattern, expr);
        let name = match &expr.op {
            Op::Var(id) => self.module[*id].name.as_str(),
            Op::Call(id) => self.module[*id].name.as_str(),
            _ => "",
        };
        let own = match (&pattern.kind, &expr.op) {
            (PatternKind::Hole(_), _) => return 0.0,
            _ if self.same_node(pattern, expr) => 1.0,
            (PatternKind::Name(wanted), Op::Var(_)) | (PatternKind::Call(wanted), Op::Call(_)) => {
                strsim::normalized_damerau_levenshtein(wanted, name) as f32 * 0.9
            }
            (PatternKind::Op(Op::Binary(_)), Op::Binary(_))
            | (PatternKind::Number(_), Op::Literal(..)) => 0.3,
            _ => 0.0,
        };
        let pair = |(pattern, expr): (&Pattern, &Expr)| self.likeness(pattern, expr, depth + 1);
        let straight: f32 = pattern.args.iter().zip(&expr.args).map(pair).sum();
        if depth >= 2 || !matches!(expr.op, Op::Binary(_)) {
            return own + straight;
        }
        let swapped = pattern.args.iter().zip(expr.args.iter().rev());
        own + straight.max(swapped.map(pair).sum())
    }
}

/// The components that a swizzle's letters choose.
pub(super) fn components(letters: &str) -> Option<Vec<u8>> {
    let in_set = |set: &&str| {
        letters
            .chars()
            .map(|letter| set.find(letter).map(|at| at as u8))
            .collect()
    };
    ["rgba", "xyzw", "stpq"].iter().find_map(in_set)
}

/// How many of its nodes are not holes.
fn weight(pattern: &Pattern) -> usize {
    usize::from(!matches!(pattern.kind, PatternKind::Hole(_)))
        + pattern.args.iter().map(weight).sum::<usize>()
}

/// Notes the near misses of `pattern`, and says whether it matches anywhere.
pub(super) fn survey(rewriter: &mut Rewriter, pattern: &Pattern, effects: &Effects) -> bool {
    let (matcher, weight) = (Matcher::new(rewriter, effects), weight(pattern) as f32);
    let (mut found, mut near): (bool, Vec<(f32, Span)>) = (false, Vec::new());
    rewriter.each_expr(|expr| {
        if matcher.holes(pattern, expr).is_some() {
            found = true;
        } else if expr.op != Op::Convert {
            let likeness = matcher.likeness(pattern, expr, 0);
            near.extend((likeness >= 0.5 * weight).then_some((likeness, expr.origin.span)));
        }
    });
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    rewriter.near = near.into_iter().map(|(_, span)| span).collect();
    found
}

/// How the expression around a node uses it.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Written,
    Both,
}

/// Offers each match of `pattern` to `change`, inner ones first. A node that is only assigned to is no match.
pub(super) fn each_match<'a>(
    rewriter: &mut Rewriter<'a>,
    pattern: &Pattern,
    effects: &Effects,
    snippet: Option<&Unit>,
    mut change: impl FnMut(&mut Rewriter<'a>, &Expr, Holes, &Scope) -> Option<Expr>,
) {
    rewriter.each_root(snippet, |rewriter, root, scope| {
        let mut search = Search {
            pattern,
            effects,
            scope,
            change: &mut change,
        };
        search.visit(rewriter, root, Access::Read);
    });
}

struct Search<'s, F> {
    pattern: &'s Pattern,
    effects: &'s Effects,
    scope: &'s Scope,
    change: &'s mut F,
}

impl<'a, F: FnMut(&mut Rewriter<'a>, &Expr, Holes, &Scope) -> Option<Expr>> Search<'_, F> {
    fn visit(&mut self, rewriter: &mut Rewriter<'a>, expr: &mut Expr, usage: Access) {
        // Judged before its operands change, so that a replacement never makes a new site.
        if Matcher::new(rewriter, self.effects)
            .holes(self.pattern, expr)
            .is_none()
        {
            return self.operands(rewriter, expr, usage, None);
        }
        self.operands(rewriter, expr, usage, Some(self.pattern));
        let span = expr.origin.span;
        if usage == Access::Both {
            let problem = rewriter.error(span, "this matches, but is written as well as read");
            rewriter.report::<()>(problem.help("match the whole assignment or call instead"));
        } else if usage == Access::Read && rewriter.claim(span) {
            let mut holes = Vec::new();
            collect_holes(self.pattern, expr, &mut holes);
            if let Some(new) = (self.change)(rewriter, expr, holes, self.scope) {
                rewriter.put(expr, new);
            }
        }
    }

    /// Inside a match, only what its holes matched is searched further.
    fn operands(
        &mut self,
        rewriter: &mut Rewriter<'a>,
        expr: &mut Expr,
        usage: Access,
        matched: Option<&Pattern>,
    ) {
        for index in 0..expr.args.len() {
            let usage = match expr.op {
                Op::Assign(None) if index == 0 => Access::Written,
                Op::Assign(_) | Op::Step { .. } if index == 0 => Access::Both,
                _ if expr.is_access() && index == 0 => usage,
                _ => match effects::direction(rewriter.module, expr, index) {
                    Direction::In => Access::Read,
                    Direction::Out => Access::Written,
                    Direction::InOut => Access::Both,
                },
            };
            let part = match matched {
                Some(pattern) if !is_implied(pattern, expr) => pattern.args.get(index),
                other => other,
            };
            let arg = &mut expr.args[index];
            match part {
                None if matched.is_some() => {}
                None
                | Some(Pattern {
                    kind: PatternKind::Hole(_),
                    ..
                }) => self.visit(rewriter, arg, usage),
                Some(part) => self.operands(rewriter, arg, usage, Some(part)),
            }
        }
    }
}

fn collect_holes<'e>(pattern: &Pattern, expr: &'e Expr, holes: &mut Holes<'e>) {
    match &pattern.kind {
        PatternKind::Hole(name) if holes.iter().any(|(hole, _)| hole == name) => {}
        PatternKind::Hole(name) => holes.push((name.clone(), expr)),
        _ => (pattern.args.iter().zip(&as_written(pattern, expr).args))
            .for_each(|(part, arg)| collect_holes(part, arg, holes)),
    }
}
