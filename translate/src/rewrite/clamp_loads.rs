//! `clamp-loads`: makes each load past the edge of a texture give the nearest texel inside.

use std::rc::Rc;

use super::resource;
use super::rewriter::Rewriter;

use crate::tree::*;

pub(super) fn run(rewriter: &mut Rewriter, names: &[String]) -> Option<()> {
    let resources: Vec<_> = names
        .iter()
        .filter_map(|name| resource::find(rewriter, name))
        .collect();
    for found in &resources {
        resource::require_texture(rewriter, found, "clamp-loads")?;
    }
    let is_load = |call: &TextureCall| {
        call.action == TextureAction::Load && call.index_of(Role::Position).is_some()
    };
    let aliases = resource::follow(rewriter, &resources, is_load)?;
    let mut others = Vec::new();
    rewriter.each_root(None, |rewriter, root, _| {
        root.walk_mut(&mut |expr| match &expr.op {
            _ if aliases.call(expr).is_some_and(is_load) => {
                let is_ours = rewriter.claim(expr.origin.span);
                if let (true, Op::Texture(call)) = (is_ours, &mut expr.op) {
                    Rc::make_mut(call).clamped = true;
                    expr.origin.cause = rewriter.cause;
                }
            }
            Op::Texture(call) if is_load(call) => others.push(expr.origin.span),
            _ => {}
        });
    });
    rewriter.near.append(&mut others);
    Some(())
}
