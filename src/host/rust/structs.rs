//! A pass's buffer structs as `#[repr(C)]` Rust, with explicit padding and asserted offsets.

use std::collections::BTreeMap;

use super::names::Identifiers;
use crate::host::{Pass, Scalar, Stage, Struct, Type};

/// What the generated code, bytemuck's included, names in a pass's module, and a struct would hide.
const IN_USE: &str =
    "binding bytemuck core wgpu Default TypeWithoutPadding str u8 u16 u32 i32 f32 usize";

/// The Rust name of each struct, by its name in the description.
type StructNames<'a> = BTreeMap<&'a str, String>;

pub fn definitions(pass: &Pass) -> String {
    let in_targets = (pass.stage != Stage::Compute).then_some("Option");
    let mut scope = Identifiers::with(IN_USE.split(' ').chain(in_targets));
    let names: StructNames<'_> = (pass.structs.iter())
        .map(|layout| (layout.name.as_str(), scope.take(&layout.name)))
        .collect();
    (pass.structs.iter().filter(|layout| layout.size > 0))
        .map(|layout| definition(layout, &names))
        .collect()
}

fn definition(layout: &Struct, names: &StructNames<'_>) -> String {
    let (name, size) = (&names[layout.name.as_str()], layout.size);
    let (mut fields, mut assertions, mut end) = (String::new(), String::new(), 0);
    let mut scope = Identifiers::default();
    for member in layout.members.iter().filter(|own| !own.data_type.is_open()) {
        let (offset, ty) = (member.offset, rust_type(&member.data_type, names));
        fields += &padding(end, offset, &mut scope);
        let field = scope.take(&member.name);
        fields += &format!("    pub {field}: {ty},\n");
        assertions +=
            &format!("    assert!(core::mem::offset_of!({name}, {field}) == {offset});\n");
        end = offset + member.size;
    }
    fields += &padding(end, size, &mut scope);
    format!(
        "
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct {name} {{
{fields}}}

impl Default for {name} {{
    fn default() -> Self {{
        bytemuck::Zeroable::zeroed()
    }}
}}

const _: () = {{
    assert!(size_of::<{name}>() == {size});
{assertions}}};
"
    )
}

fn padding(from: u32, to: u32, scope: &mut Identifiers) -> String {
    let ty = match to - from {
        0 => return String::new(),
        bytes if bytes.is_multiple_of(4) && from.is_multiple_of(4) => {
            format!("[u32; {}]", bytes / 4)
        }
        bytes => format!("[u8; {bytes}]"),
    };
    let name = scope.take(&format!("_padding_{from}"));
    format!("    pub {name}: {ty},\n")
}

/// Three components take the room of four in a matrix or an array.
fn rust_type(ty: &Type, names: &StructNames<'_>) -> String {
    let padded =
        |scalar: &Scalar, size: u32| format!("[{}; {}]", number(*scalar), size.next_power_of_two());
    match ty {
        Type::Scalar { scalar } => number(*scalar).to_owned(),
        Type::Vector { scalar, size } => format!("[{}; {size}]", number(*scalar)),
        Type::Matrix {
            scalar,
            columns,
            rows,
        } => format!("[{}; {columns}]", padded(scalar, *rows)),
        Type::Array {
            element, length, ..
        } => {
            let element = match &**element {
                Type::Vector { scalar, size } => padded(scalar, *size),
                other => rust_type(other, names),
            };
            format!("[{element}; {}]", length.unwrap_or(0))
        }
        Type::Struct { name } => names[name.as_str()].clone(),
    }
}

fn number(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F16 => "u16",
        Scalar::F32 => "f32",
        Scalar::I32 => "i32",
        Scalar::U32 => "u32",
    }
}
