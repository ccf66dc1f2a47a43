//! The types that upstream declares its uniforms with.

use std::collections::HashMap;

use shaderport_plan::interface::{MemberType, Number};

use super::editor::{Editor, Type};
use crate::upstream::shim::Shader;

/// By the name of each member of a block or a struct. An array has the type of its elements.
pub(crate) fn types(editor: &Editor, shader: &Shader) -> HashMap<String, MemberType> {
    // In a block, SPIR-V has an integer for a `bool`.
    let (bools, integers) = match editor.is_hlsl {
        true => (
            "bool bool2 bool3 bool4",
            "int int2 int3 int4 uint uint2 uint3 uint4",
        ),
        false => ("bool bvec2 bvec3 bvec4", "uint uvec2 uvec3 uvec4"),
    };
    let [bools, integers] =
        [bools, integers].map(|it| shader.declared_as(&Vec::from_iter(it.split(' '))));
    let mut found = HashMap::new();
    for declared in (editor.raw.types_global_values.iter()).filter_map(|found| found.result_id) {
        let Type::Struct(members) = editor.ty(declared) else {
            continue;
        };
        for (index, ty) in (0..).zip(members) {
            let ty = editor.innermost(ty);
            let name = editor.name((declared, index));
            let is_bool = bools.contains(name) && !integers.contains(name);
            let member = match (editor.ty(ty), editor.vector(ty)) {
                (_, Some((Number::Uint | Number::Sint, _))) if is_bool => MemberType::Bool,
                (_, Some((Number::Float, size @ 2..))) => MemberType::Vector(size as usize),
                (Type::Matrix(column, columns), _) => MemberType::Matrix {
                    columns: columns as usize,
                    rows: editor.vector(column).map_or(1, |(_, rows)| rows as usize),
                },
                _ => continue,
            };
            found.insert(shader.original_name(name).to_owned(), member);
        }
    }
    found
}
