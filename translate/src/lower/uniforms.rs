//! Gathers the loose uniforms of a pipeline into one std140 block.
//!
//! Each stage declares only its own, at the offsets that they have in the whole block.

use super::Shader;
use super::support::{items, layout};
use crate::diagnostic::Problem;
use crate::tree::*;
use rustc_hash::FxHashMap;

pub(super) fn run(shaders: &mut [Shader], _: &crate::Options) {
    let mut places: FxHashMap<SmolStr, (u32, String)> = FxHashMap::default();
    let mut end: u32 = 0;
    for Shader { module, problems } in shaders {
        let mut gathered = items::gather(module, |variable| variable.class == Class::LooseUniform);
        let Some(first) = gathered
            .members
            .first()
            .map(|member| module[member.0].clone())
        else {
            continue;
        };
        for (id, ..) in &gathered.members {
            let Variable {
                name, ty, origin, ..
            } = &module[*id];
            let (_, declared) = places.entry(name.clone()).or_insert_with(|| {
                let measure = layout::measure(module, ty, Packing::Std140, false);
                let offset = end.next_multiple_of(measure.align);
                end = offset.saturating_add(measure.size).min(layout::LARGEST);
                (offset, ty.spelling(module))
            });
            if *declared != ty.spelling(module) {
                problems.push(Problem::error(
                    origin.span,
                    format!("the uniform `{name}` is `{declared}` in another stage"),
                ));
            }
        }
        gathered
            .members
            .sort_by_key(|member| places[&module[member.0].name].0);

        let mut block = Struct {
            name: "Uniforms".into(),
            origin: first.origin,
            ..Struct::default()
        };
        let mut fields = FxHashMap::default();
        for (id, above, trailing) in gathered.members {
            let own = &module[id];
            fields.insert(id, block.fields.len() as u32);
            let mut field = Field::new(own.name.clone(), own.ty.clone(), own.origin);
            field.offset = Some(places[&own.name].0);
            items::push_field(&mut block, field, above, trailing);
        }
        let block = module.add_struct(block);
        let variable = Variable::invented(
            "uniforms",
            Type::Struct(block),
            Class::Block(Space::Uniform, Packing::Std140),
        );
        let variable = module.add_var(Variable {
            origin: first.origin,
            ..variable
        });
        module.items.splice(
            gathered.place..gathered.place,
            [Item::Struct(block), Item::Var(variable)],
        );
        module.each_expr_mut(|module, expr| {
            if let Some(&field) = expr.as_var().and_then(|id| fields.get(&id)) {
                expr.replace(module.member(module.var(variable), field));
            }
        });
    }
}
