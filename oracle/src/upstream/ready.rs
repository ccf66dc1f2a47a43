//! A stage that the manifest gives as ready SPIR-V, from DXC or any other compiler.

use std::collections::HashSet;

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, ExecutionModel, Op, StorageClass, Word};
use shaderport_ir::code::types::Texture;
use shaderport_ir::front::spirv::module::Module;
use shaderport_plan::interface::Stage;
use shaderport_plan::paste::Place;
use shaderport_webgpu::Language;

use super::shim::{Settings, Shader};
use super::spirv::editor::{Editor, Operands, Variable, statement};
use super::spirv::images::{self, Image};
use super::spirv::{Unit, foreign};

/// `origins` has the place of each line of the shader's text.
pub(super) fn adopt(
    bytes: &[u8],
    shader: Shader,
    settings: &Settings,
    origins: &[Place],
) -> Result<Unit, String> {
    let module = Module::load(&bytemuck::pod_collect_to_vec(bytes))?;
    check_ids(&module)?;
    let mut editor = Editor::new(module);
    editor.is_hlsl = shader.language() == Language::Hlsl;
    let model = match shader.stage() {
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Fragment => ExecutionModel::Fragment,
        Stage::Compute => ExecutionModel::GLCompute,
    };
    let mut entries = editor.raw.entry_points.clone();
    entries.retain(|it| it.operands[0] == model.into());
    if entries.len() > 1 {
        entries.retain(|it| it.operands[2] == settings.entry.as_deref().unwrap_or("main").into());
    }
    let stage = format!("{:?}", shader.stage()).to_lowercase();
    let mut entry = entries
        .pop()
        .ok_or(format!("it has no such {stage} shader"))?;
    entry.operands[2] = "main".into();
    foreign::keep_entry_point(&mut editor, entry);
    foreign::adopt(&mut editor);
    undo_dxc_names(&mut editor);
    renumber_lines(&mut editor, origins);
    // DXC gives an image with no stated format the one that holds its element, so the host's always wins.
    let image = |(name, texture): (&str, Texture)| {
        let stated = texture.format.filter(|_| !editor.is_hlsl);
        let format = settings.format(name, stated).or(texture.format)?;
        Some((
            name.to_owned(),
            Image {
                format,
                normalized: None,
            },
        ))
    };
    let images = images::declared(&editor)
        .into_iter()
        .filter_map(image)
        .collect();
    Ok(Unit {
        images,
        ..Unit::new(shader, editor)
    })
}

/// The edits look ids up, and take for granted that each is defined once.
fn check_ids(module: &Module) -> Result<(), String> {
    let mut defined = HashSet::<Word>::new();
    let bound = module.raw.header.as_ref().map_or(0, |header| header.bound);
    let mut results = module.raw.all_inst_iter().filter_map(|it| it.result_id);
    if let Some(id) = results.find(|&id| id >= bound || !defined.insert(id)) {
        return Err(format!("it defines the id {id} twice, or past its bound"));
    }
    let mut named = module.raw.all_inst_iter().flat_map(|it| {
        let operands = it.operands.iter().filter_map(Operand::id_ref_any);
        operands.chain(it.result_type)
    });
    match named.find(|id| !defined.contains(id)) {
        Some(id) => Err(format!("it uses the id {id}, which it does not define")),
        None => Ok(()),
    }
}

/// DXC calls a varying after its semantic, and the type of a block after what kind of block it is.
fn undo_dxc_names(editor: &mut Editor) {
    for Variable { id, ty, class } in editor.variables() {
        let [name, type_name] = [id, ty].map(|it| editor.name(it).to_owned());
        let mut starts = ["in.var.", "out.var."].iter();
        if let Some(semantic) = starts.find_map(|start| name.strip_prefix(start)) {
            editor.set_name(id, semantic);
            editor.set_semantic(id, semantic);
        } else if let Some(buffer) = name.strip_prefix("counter.var.") {
            editor.set_name(id, &format!("{buffer}_counter"));
        }
        let Some(type_name) = type_name.strip_prefix("type.") else {
            continue;
        };
        let is_storage =
            class == StorageClass::StorageBuffer || editor.has(ty, Decoration::BufferBlock);
        let (type_name, instance) = match type_name.split_once('.') {
            _ if is_storage => ("", editor.name(id).to_owned()),
            Some(("ConstantBuffer" | "PushConstant", element)) => (element, name),
            None if name == "$Globals" => (foreign::GLOBALS, String::new()),
            None if editor.has(ty, Decoration::Block) => (type_name, String::new()),
            _ => continue,
        };
        editor.set_name(ty, type_name);
        editor.set_name(id, &instance);
    }
}

/// Makes each line count in the shader's text with its includes pasted in, as a compiled stage's do.
fn renumber_lines(editor: &mut Editor, origins: &[Place]) {
    editor.rewrite(|editor, mut found| {
        if found.op() == Op::Line {
            let mut strings = editor.raw.debug_string_source.iter();
            let file = strings.find(|it| it.result() == found.id(0));
            let path = file.map_or("", |it| it.operands[0].unwrap_literal_string());
            let name = |path: &str| path.rsplit(['/', '\\']).next().map(str::to_owned);
            let is_there =
                |it: &Place| found.operands[1] == it.line.into() && name(&it.file) == name(path);
            match origins.iter().position(is_there) {
                Some(index) => found.operands[1] = (index as u32 + 1).into(),
                None => found = statement(Op::NoLine, Vec::new()),
            }
        }
        editor.keep(found);
    });
}
