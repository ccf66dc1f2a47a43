//! Gathers whose offset comes from a small table. WGSL takes only constant offsets, so each gets its own gather.
//!
//! Once a driver has unrolled the loop around it, that is upstream's code. Moving the UV costs a size query and a division.

use super::Call;
use crate::lower::support::helpers::helper;
use crate::tree::*;
use crate::wgsl::type_name;
use rustc_hash::FxHashMap;

const MOST_OFFSETS: usize = 9;

/// The initial value of each local array of offsets that nothing writes to.
pub(super) struct Tables(FxHashMap<VarId, Vec<Number>>);

impl Tables {
    pub fn of(module: &Module) -> Self {
        let mut tables = FxHashMap::default();
        for (id, init) in module.initialised_locals() {
            if matches!(init.ty.element(), Some((Type::Vector(Scalar::Int, 2), _))) {
                tables.extend(fold::value(module, init).map(|value| (id, value)));
            }
        }
        if !tables.is_empty() {
            module.each_expr(|_, expr| {
                for id in effects::targets(module, expr).filter_map(Expr::root) {
                    tables.remove(&id);
                }
            });
        }
        Self(tables)
    }

    /// Every value that `offset` can have, if those are few and WGSL takes each.
    pub fn choices(&self, module: &Module, offset: &Expr) -> Option<Vec<[i32; 2]>> {
        let table = offset.args.first().filter(|_| offset.op == Op::Index)?;
        let numbers = match table.op {
            Op::Var(id) if self.0.contains_key(&id) => self.0[&id].clone(),
            _ => fold::value(module, table)?,
        };
        let mut choices = Vec::new();
        for pair in numbers.chunks_exact(2) {
            let choice = [0, 1].map(|axis| pair[axis].as_f64() as i32);
            choices.extend((!choices.contains(&choice)).then_some(choice));
        }
        let fits = choices.iter().flatten().all(|part| (-8..=7).contains(part));
        (fits && (1..=MOST_OFFSETS).contains(&choices.len())).then_some(choices)
    }
}

/// `position` is the UV, and the layer if there is one.
pub(super) fn gather(
    module: &mut Module,
    call: &Call,
    channel: i32,
    position: Vec<Expr>,
    offset: Expr,
    choices: &[[i32; 2]],
) -> Expr {
    let result = Type::Vector(call.ty.scalar, 4);
    let (layer, layer_parameter) = match position.get(1) {
        Some(layer) => (
            ", layer",
            format!(", layer: {}", type_name(module, &layer.ty)),
        ),
        None => ("", String::new()),
    };
    let mut body = String::new();
    for (at, [x, y]) in choices.iter().enumerate() {
        let constant = format!("vec2i({x}, {y})");
        let read = format!("return textureGather({channel}, image, how, uv{layer}, {constant});");
        body += &match at + 1 < choices.len() {
            true => format!("    if all(offset == {constant}) {{\n        {read}\n    }}\n"),
            false => format!("    {read}\n"),
        };
    }
    let text = format!(
        "// WGSL takes only constant offsets, so each of the table's has its own gather.
fn $name(image: {}, how: sampler, uv: vec2f{layer_parameter}, offset: vec2i) -> {} {{\n{body}}}",
        type_name(module, &Type::Texture(call.declared)),
        type_name(module, &result),
    );
    let numbered = (2..).map(|number| format!("gather_offset_{number}"));
    let is_free = |name: &String| {
        let mut same = module.helpers.iter().filter(|known| known.name == *name);
        same.all(|known| known.text == text.replace("$name", name))
    };
    let mut names = ["gather_offset".to_owned()].into_iter().chain(numbered);
    let name = names.find(is_free).unwrap_or_default();
    let handles = [call.texture.clone()]
        .into_iter()
        .chain(call.sampler.clone());
    let args = handles.chain(position).chain([offset]).collect();
    Expr::native(helper(module, &name, || text), args, result)
}
