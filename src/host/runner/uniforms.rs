//! Fills a pass's uniform blocks, from the manifest's expressions and the fields of `Frame`.

use shaderport_translate::placement::{Leaf, Number};

use super::code::Statement::{Blank, Comment, Do, Let};
use super::code::{Code, Kind, array, construct, encoder, gpu, literal, name, passes, string};
use super::facts::{FieldType, frame_field};
use super::interface::FrameKey;
use super::passes::PassWriter;
use super::webgpu;
use crate::host::{Binding, BufferType, Value};

/// The matrices that the oracle makes up for a mesh. A host has its own.
const MADE_UP: [&str; 2] = ["pose", "projection"];

impl PassWriter<'_, '_> {
    /// Adds a block of data to `Passes`, and gives a variable for it.
    pub fn block(&mut self, label: &str, bytes: u32, usage: &str) -> Code {
        let bytes = literal(bytes.next_multiple_of(16));
        let usage = webgpu::usage("Buffer", [usage]);
        let made = construct("Block", "new", [gpu(), string(label), bytes, usage]);
        let wanted = format!("{} {label}", self.pass.name);
        let field = passes().field(&self.generator.passes.add(&wanted, "Block", made));
        let variable = self.variables.take(label);
        self.body.push(Let(variable.clone(), field.borrowed_mut()));
        name(&variable)
    }

    /// Sets each uniform of `binding` that the shaders read, and gives what goes into that binding.
    pub fn uniforms(
        &mut self,
        binding: &Binding,
        ty: BufferType,
        bytes: u32,
    ) -> Result<Code, String> {
        let block = self.filled_block(binding, ty, bytes)?;
        Ok(block.method("upload", [gpu(), encoder()]))
    }

    /// Sets the immediates, if there are any, for the pass that begins next.
    pub fn immediates(&mut self) -> Result<(), String> {
        if let Some(binding) = &self.pass.immediates {
            let block =
                self.filled_block(binding, BufferType::Uniform, self.pass.immediate_size())?;
            self.body.push(Do(block.method("set_immediates", [gpu()])));
        }
        Ok(())
    }

    fn filled_block(
        &mut self,
        binding: &Binding,
        ty: BufferType,
        bytes: u32,
    ) -> Result<Code, String> {
        let usage = match ty {
            BufferType::Uniform => "UNIFORM",
            _ => "STORAGE",
        };
        let block = self.block(&binding.wgsl_name, bytes, usage);
        for field in binding.fields.iter().filter(|field| field.is_accessed) {
            let placement = field.placement.as_ref();
            let placement = placement.ok_or_else(|| self.unwired(&binding.name))?;
            for leaf in placement.leaves(&field.name, field.offset) {
                let value = field.inner_values.get(&leaf.path).or(field.value.as_ref());
                self.set(&block, &leaf, value)?;
            }
        }
        self.body.push(Blank);
        Ok(block)
    }

    fn set(&mut self, block: &Code, leaf: &Leaf, value: Option<&Value>) -> Result<(), String> {
        let parts = match value {
            Some(Value::Expression(value)) if !MADE_UP.iter().any(|fact| value.mentions(fact)) => {
                self.scope().eval(value)?
            }
            _ => self.left_to_host(leaf, value),
        };
        let (path, wanted, given) = (&leaf.path, leaf.offsets.len(), parts.len());
        // One number fills every component, and one element a whole array.
        if ![1, wanted].contains(&given) && (wanted <= 4 || !wanted.is_multiple_of(given)) {
            return Err(format!(
                "uniform `{path}` has {wanted} components, but its value has {given}"
            ));
        }
        let method = match leaf.number {
            Number::Float => "floats",
            Number::Half => return Err(format!("uniform `{path}` is a 16-bit float")),
            _ => "integers",
        };
        self.body.push(Comment(path.clone()));
        let mut parts = parts.into_iter().cycle();
        for run in leaf.offsets.chunk_by(|a, b| a + 4 == *b) {
            let values = self.hoist(&array(parts.by_ref().take(run.len())));
            let arguments = [literal(run[0]), values.borrowed()];
            self.body.push(Do(block.method(method, arguments)));
        }
        Ok(())
    }

    /// The components of the uniform's field in `Frame`.
    /// Uniforms of one name and type share a field, as they share a seed in the oracle.
    fn left_to_host(&mut self, leaf: &Leaf, value: Option<&Value>) -> Vec<Code> {
        let (path, count, pass) = (&leaf.path, leaf.offsets.len(), &self.pass.name);
        let ty = match (leaf.number, count) {
            (Number::Bool, 1) => FieldType::Bool,
            (Number::Bool | Number::Uint, _) => FieldType::Unsigned(count),
            (Number::Int, _) => FieldType::Signed(count),
            _ => FieldType::Floats(count),
        };
        let (pass, note) = match value {
            Some(Value::Range([low, high])) => (None, format!(", verified from {low} to {high}")),
            // A projection follows the target of its pass.
            Some(Value::Expression(value)) if value.mentions("projection") => {
                (Some(pass.clone()), format!(" of the pass `{pass}`"))
            }
            _ => (None, String::new()),
        };
        let doc = format!("The uniform `{path}`{note}.");
        let key = FrameKey::Uniform {
            path: path.clone(),
            pass,
        };
        frame_field(&self.generator.frame.field(key, path, ty, doc), ty)
    }

    /// Gives a variable to each computed matrix that is taken apart, so that it is computed once.
    fn hoist(&mut self, code: &Code) -> Code {
        let mut parts = Vec::from_iter(code.parts.iter().map(|part| self.hoist(part)));
        if let (Kind::Component { .. }, [matrix]) = (&*code.kind, &mut parts[..])
            && matches!(*matrix.kind, Kind::Function(_))
        {
            let known = self.matrices.iter().find(|known| known.0 == *matrix);
            let variable = known.map(|known| known.1.clone()).unwrap_or_else(|| {
                let variable = self.variables.take("matrix");
                self.body.push(Let(variable.clone(), matrix.clone()));
                self.matrices.push((matrix.clone(), variable.clone()));
                variable
            });
            *matrix = name(&variable);
        }
        let parts = parts.into();
        Code {
            parts,
            ..code.clone()
        }
    }
}
