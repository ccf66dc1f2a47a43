//! Prints the top level: directives, structs, globals, functions and helpers.

use super::{Printer, type_name};
use crate::tree::*;
use crate::{Feature, Stage};

/// A signature longer than this gets a line for each parameter.
const WIDEST_SIGNATURE: usize = 100;

/// The `@interpolate` attribute with a space after it, or nothing.
pub(crate) fn interpolation(varying: &Varying) -> String {
    let sampling = varying.sampling.map(|sampling| match sampling {
        Sampling::Centroid => "centroid",
        Sampling::Sample => "sample",
    });
    match (varying.interpolation, sampling) {
        (Interpolation::Flat, _) => "@interpolate(flat) ".into(),
        (Interpolation::Smooth, None) => String::new(),
        (Interpolation::Smooth, Some(sampling)) => {
            format!("@interpolate(perspective, {sampling}) ")
        }
        (Interpolation::Linear, None) => "@interpolate(linear) ".into(),
        (Interpolation::Linear, Some(sampling)) => format!("@interpolate(linear, {sampling}) "),
    }
}

impl Printer<'_> {
    pub fn items(&mut self) {
        let items = &self.module.items;
        // The licence header stays on top.
        let first_code = items.iter().map_while(Item::note).count();
        let (header, rest) = items.split_at(attached_start(items, first_code));
        header.iter().for_each(|item| self.item(item, None));
        self.directives();
        for (index, item) in rest.iter().enumerate() {
            self.item(item, index.checked_sub(1).map(|before| &rest[before]));
        }
        for helper in &self.module.helpers {
            self.out.blank();
            self.out.line(Origin::default());
            self.out.text(&helper.text);
        }
    }

    fn directives(&mut self) {
        let enabled = [
            (Feature::F16, "enable f16;"),
            (
                Feature::Subgroups,
                shaderport_webgpu::subgroups::DIRECTIVES_AS_COMMENT,
            ),
            (Feature::BindingArrays, "enable wgpu_binding_array;"),
        ];
        let mut lines = self.module.directives.clone();
        let is_used = |feature| self.module.features_used.contains(&feature);
        lines.extend(enabled.iter().filter(|own| is_used(own.0)).map(|own| own.1));
        lines.sort_unstable_by(|a, b| b.cmp(a));
        lines.dedup();
        if !lines.is_empty() {
            self.out.blank();
            for line in lines {
                self.out.line(Origin::default());
                self.out.push(line);
            }
            self.out.blank();
        }
    }

    fn item(&mut self, item: &Item, previous: Option<&Item>) {
        let is_large = |item: &Item| matches!(item, Item::Struct(_) | Item::Function(_));
        let is_code = |item: &Item| !matches!(item, Item::Note(_)) || item.is_trailing();
        if previous.is_some_and(|previous| {
            (is_large(item) && is_code(previous))
                || (matches!(previous, Item::Function(_)) && !item.is_trailing())
        }) {
            self.out.blank();
        }
        match *item {
            Item::Note(ref note) => self.out.note(note),
            Item::Var(id) => self.global(&self.module[id]),
            Item::Struct(id) => self.structure(&self.module[id]),
            Item::Function(id) => self.function(id),
        }
    }

    fn global(&mut self, variable: &Variable) {
        self.out.line(variable.origin);
        let Binding { group, number, .. } = variable.binding;
        let is_immediate = (group, number) == shaderport_webgpu::layout::IMMEDIATES
            && matches!(variable.class, Class::Block(Space::PushConstant, _))
            && self
                .module
                .features_used
                .contains(&crate::Feature::Immediates);
        if variable.class.is_resource() && !is_immediate {
            write!(self.out, "@group({group}) @binding({number}) ");
        }
        if let Class::Override(Some(id)) = variable.class {
            write!(self.out, "@id({id}) ");
        }
        self.out.push(match variable.class {
            Class::Constant => "const ",
            Class::Override(_) => "override ",
            Class::Shared => "var<workgroup> ",
            Class::Handle => "var ",
            _ if is_immediate => "var<immediate> ",
            Class::Block(Space::Uniform | Space::PushConstant, _) => "var<uniform> ",
            Class::Block(Space::Storage { written: false }, _) => "var<storage, read> ",
            Class::Block(Space::Storage { written: true }, _) => "var<storage, read_write> ",
            _ => "var<private> ",
        });
        let init = variable.init.as_ref();
        let says_its_type =
            variable.from_macro || init.is_some_and(|init| init.op == Op::Construct);
        let typed = variable.class != Class::Constant || !says_its_type;
        self.declarator(variable, typed, init);
        self.out.push(";");
    }

    fn wiring(&self, varying: Option<Varying>) -> String {
        let Some(varying) = varying else {
            return String::new();
        };
        let location = varying.location.unwrap_or(0);
        let is_invariant = self.module.invariant_position && self.module.stage == Stage::Vertex;
        match (varying.builtin, varying.blend_source) {
            (Some(BuiltinValue::Position), _) if is_invariant => {
                "@builtin(position) @invariant ".into()
            }
            (Some(builtin), _) => format!("@builtin({}) ", builtin.wgsl()),
            (_, Some(source)) => format!("@location({location}) @blend_src({source}) "),
            (_, None) => format!("@location({location}) {}", interpolation(&varying)),
        }
    }

    fn structure(&mut self, definition: &Struct) {
        self.out.line(definition.origin);
        write!(self.out, "struct {}", definition.name);
        self.out.open();
        let first = definition.fields.iter().find(|field| !field.removed);
        if let Some(gap @ 1..) = first.and_then(|first| first.offset) {
            self.out.line(Origin::default());
            write!(self.out, "@size({gap}) _padding: u32,");
        }
        for field in &definition.fields {
            self.out.notes(&field.notes);
            if !field.removed {
                self.out.line(field.origin);
                let wiring = self.wiring(field.varying.filter(|_| definition.is_interface));
                let size = (field.size).map_or(String::new(), |size| format!("@size({size}) "));
                let (name, ty) = (&field.name, type_name(self.module, &field.ty));
                write!(self.out, "{wiring}{size}{name}: {ty},");
            }
        }
        self.out.notes(&definition.closing);
        self.out.close();
    }

    fn stage_attributes(&mut self) {
        write!(self.out, "@{}", self.module.stage);
        if self.module.stage == Stage::Compute {
            let sizes = &self.module.workgroup_size;
            let given = sizes.iter().rposition(Option::is_some).unwrap_or(0);
            let mixes_types = sizes.iter().flatten().any(|size| size.ty == Type::UINT)
                && sizes.iter().flatten().any(|size| size.ty == Type::INT);
            self.out.push(" @workgroup_size(");
            for (axis, size) in sizes[..=given].iter().enumerate() {
                self.out.push(if axis > 0 { ", " } else { "" });
                match size {
                    Some(size) if mixes_types => self.expr(&size.clone().cast(Scalar::Uint)),
                    Some(size) => self.expr(size),
                    None => self.out.push("1"),
                }
            }
            self.out.push(")");
        }
    }

    fn function(&mut self, id: FunctionId) {
        let (module, function) = (self.module, &self.module[id]);
        if Some(id) == module.entry {
            self.out.line(function.origin);
            self.stage_attributes();
        }
        if function.allows_divergence {
            self.out.line(function.origin);
            self.out.push("@diagnostic(off, derivative_uniformity)");
        }
        let parameter = |&param: &VarId| {
            let variable = &module[param];
            let (name, ty) = (&variable.name, type_name(module, &variable.ty));
            match variable.direction() {
                Direction::In => format!("{}{name}: {ty}", self.wiring(variable.varying)),
                _ => format!("{name}: ptr<function, {ty}>"),
            }
        };
        let params: Vec<String> = function.params.iter().map(parameter).collect();
        self.out.line(function.origin);
        write!(self.out, "fn {}(", function.name);
        let has_notes = |&param: &VarId| !module[param].notes.is_empty();
        let width = params.iter().map(|param| param.len() + 2).sum::<usize>() + function.name.len();
        if function.params.iter().any(has_notes) || width > WIDEST_SIGNATURE {
            self.out.depth += 1;
            for (text, &param) in params.iter().zip(&function.params) {
                let notes = module[param].notes.iter();
                self.out
                    .notes(notes.clone().filter(|note| !note.is_trailing()));
                self.out.line(function.origin);
                write!(self.out, "{text},");
                self.out.notes(notes.filter(|note| note.is_trailing()));
            }
            self.out.depth -= 1;
            self.out.line(function.origin);
        } else {
            self.out.push(&params.join(", "));
        }
        self.out.push(")");
        if function.result != Type::Void {
            write!(self.out, " -> {}", type_name(module, &function.result));
        }
        self.block(&function.body);
    }
}
