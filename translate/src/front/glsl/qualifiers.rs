//! Reads the qualifiers of a declaration.

use super::*;

use crate::limits;
use ast::StorageQualifierData as S;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Keyword {
    #[default]
    None,
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
}

#[derive(Clone, Default)]
pub(super) struct Qualifiers {
    pub keyword: Keyword,
    pub constant: bool,
    pub read_only: bool,
    pub coherent: bool,
    pub precise: bool,
    pub varying: Varying,
    pub binding: Binding,
    pub offset: Option<u32>,
    pub align: Option<u32>,
    pub packing: Option<Packing>,
    pub row_major: Option<bool>,
    pub push_constant: bool,
    pub constant_id: Option<u32>,
    pub format: Option<&'static str>,
}

/// What `layout(..) uniform;` and `layout(..) buffer;` have said.
#[derive(Default)]
pub(super) struct BlockDefaults {
    pub uniform: Qualifiers,
    pub buffer: Qualifiers,
}

const AXES: [&str; 3] = ["x", "y", "z"];

impl Checker<'_> {
    pub fn qualifiers(&mut self, source: Option<&ast::TypeQualifier>) -> Checked<Qualifiers> {
        let mut found = Qualifiers::default();
        for qualifier in source.iter().flat_map(|source| &source.qualifiers) {
            match &qualifier.content {
                ast::TypeQualifierSpecData::Storage(storage) => {
                    self.storage(storage, &mut found)?
                }
                ast::TypeQualifierSpecData::Layout(layout) => {
                    for id in &layout.ids {
                        if let ast::LayoutQualifierSpecData::Identifier(name, value) = &id.content {
                            self.layout(name, value.as_deref(), &mut found)?;
                        }
                    }
                }
                ast::TypeQualifierSpecData::Interpolation(interpolation) => {
                    found.varying.interpolation = match interpolation.content {
                        ast::InterpolationQualifierData::Smooth => Interpolation::Smooth,
                        ast::InterpolationQualifierData::Flat => Interpolation::Flat,
                        ast::InterpolationQualifierData::NoPerspective => Interpolation::Linear,
                    }
                }
                ast::TypeQualifierSpecData::Precise => found.precise = true,
                _ => {}
            }
        }
        Ok(found)
    }

    /// Checks `precise x, y;`, which qualifies variables that are already declared. False for any other list.
    pub fn redeclares_precise(
        &mut self,
        list: &ast::InitDeclaratorList,
        qualifiers: &Qualifiers,
    ) -> Checked<bool> {
        let ast::TypeSpecifierNonArrayData::TypeName(first) = &list.head.ty.ty.ty.content else {
            return Ok(false);
        };
        if !qualifiers.precise || list.head.name.is_some() {
            return Ok(false);
        }
        self.make_precise(&first.0, &tokens_of(first))?;
        for next in &list.tail {
            self.make_precise(&next.ident.ident.0, &tokens_of(&next.ident.ident))?;
        }
        Ok(true)
    }

    pub fn make_precise(&mut self, name: &SmolStr, range: &Tokens) -> Checked<()> {
        let named = self.variable(name, range)?;
        if let Some((id, field)) = named.as_field() {
            self.module[id].fields[field].precise = true;
        } else if let Some(id) = named.as_var() {
            self.module[id].precise = true;
        }
        Ok(())
    }

    fn storage(&mut self, storage: &ast::StorageQualifier, found: &mut Qualifiers) -> Checked<()> {
        match (&storage.content, found.keyword) {
            (S::Const, _) => found.constant = true,
            (S::InOut, _) | (S::In, Keyword::Out) | (S::Out, Keyword::In) => {
                found.keyword = Keyword::InOut
            }
            (S::Varying, _) if self.module.stage == crate::Stage::Vertex => {
                found.keyword = Keyword::Out
            }
            (S::In | S::Attribute | S::Varying, _) => found.keyword = Keyword::In,
            (S::Out, _) => found.keyword = Keyword::Out,
            (S::Uniform, _) => found.keyword = Keyword::Uniform,
            (S::Buffer, _) => found.keyword = Keyword::Buffer,
            (S::Shared, _) => found.keyword = Keyword::Shared,
            (S::Centroid, _) => found.varying.sampling = Some(Sampling::Centroid),
            (S::Sample, _) => found.varying.sampling = Some(Sampling::Sample),
            (S::ReadOnly, _) => found.read_only = true,
            (S::Coherent | S::Volatile, _) => found.coherent = true,
            (S::Patch, _) => return self.lacks(&tokens_of(storage), "tessellation"),
            (S::Subroutine(_), _) => return self.lacks(&tokens_of(storage), "subroutines"),
            _ => {}
        }
        Ok(())
    }

    fn layout(
        &mut self,
        id: &ast::Identifier,
        value: Option<&ast::Expr>,
        found: &mut Qualifiers,
    ) -> Checked<()> {
        let (range, name) = (tokens_of(id), id.0.to_ascii_lowercase());
        let Some(value) = value else {
            return self.layout_word(&name, &range, found);
        };
        let (number, expr) = self.constant_integer(value)?;
        if !(0..=i64::from(i32::MAX >> 1)).contains(&number) {
            return self.error(&tokens_of(value), format!("`{name}` cannot be {number}"));
        }
        let number = number as u32;
        let axis = |suffix: &str| {
            let letter = name.strip_prefix("local_size_")?.strip_suffix(suffix)?;
            AXES.iter().position(|axis| *axis == letter)
        };
        match (name.as_str(), axis(""), axis("_id")) {
            ("location", ..) => found.varying.location = Some(number),
            ("index", ..) => found.varying.blend_source = Some(number),
            ("binding", ..) => found.binding.declared = Some(number),
            ("set", ..) => found.binding.group = number,
            ("offset", ..) => found.offset = Some(number),
            ("align", ..) if number.is_power_of_two() => found.align = Some(number),
            ("constant_id", ..) if number <= u16::MAX.into() => found.constant_id = Some(number),
            ("input_attachment_index", ..) => {}
            ("component", ..) if number == 0 => {}
            ("num_views", ..) => return self.require(Feature::Multiview, &range, "multiview"),
            ("xfb_buffer" | "xfb_offset" | "xfb_stride", ..) => {
                return self.lacks(&range, "transform feedback");
            }
            ("component", ..) => return self.lacks(&range, "varyings that share a location"),
            (_, Some(axis), _) if number > 0 => {
                self.limit(
                    &range,
                    "the workgroup size",
                    number as usize,
                    limits::WORKGROUP_SIDE,
                )?;
                match (self.module.workgroup_size[axis].as_ref()).and_then(Expr::as_var) {
                    Some(id) if matches!(self.module[id].class, Class::Override(_)) => {
                        self.module[id].value = Some([Number::Uint(number)].into());
                        self.module[id].init = Some(expr.cast(Scalar::Uint));
                    }
                    _ => self.module.workgroup_size[axis] = Some(expr),
                }
            }
            (_, _, Some(axis)) => {
                let default = self.module.workgroup_size[axis]
                    .take()
                    .unwrap_or(Expr::int(1))
                    .cast(Scalar::Uint);
                let variable =
                    self.constant_variable(&format!("local_size_{}", AXES[axis]).into(), default);
                let id = self.module.add_var(Variable {
                    class: Class::Override(Some(number)),
                    invented: true,
                    ..variable
                });
                self.add_unplaced(id);
                self.module.workgroup_size[axis] = Some(self.module.var(id));
            }
            _ => {
                return self.lacks(
                    &range,
                    &format!("counterpart of `layout({name} = {number})`"),
                );
            }
        }
        Ok(())
    }

    fn layout_word(&mut self, name: &str, range: &Tokens, found: &mut Qualifiers) -> Checked<()> {
        match name {
            "std140" | "shared" | "packed" => found.packing = Some(Packing::Std140),
            "std430" => found.packing = Some(Packing::Std430),
            "row_major" | "column_major" => found.row_major = Some(name == "row_major"),
            "push_constant" => found.push_constant = true,
            "origin_upper_left" => self.module.upper_left_origin = Some(self.span(range)),
            "early_fragment_tests" => self.module.early_fragment_tests = Some(self.span(range)),
            "depth_any" | "depth_greater" | "depth_less" | "depth_unchanged" => {}
            "scalar" => found.packing = Some(Packing::Scalar),
            "descriptor_heap" => return self.lacks(range, "descriptor heaps"),
            "buffer_reference" => return self.lacks(range, "buffer references"),
            _ => match Storage::format_named(name) {
                Some(format) => found.format = Some(format),
                None => return self.lacks(range, &format!("counterpart of `layout({name})`")),
            },
        }
        Ok(())
    }
}
