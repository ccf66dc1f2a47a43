//! Fills a pass's uniform blocks, from the manifest's expressions and the caller's parameters.

use shaderport_translate::placement::{Leaf, Number};

use super::code::{Code, Kind, Statement, array, literal, name};
use super::facts::{Scope, Type, frame_member};
use super::names::Names;
use crate::host::{Binding, Pass, Value};

/// The matrices that the oracle makes up for a mesh. A host has its own.
const STAND_INS: [&str; 2] = ["pose", "projection"];

/// A uniform that the manifest leaves to the host.
pub struct Parameter {
    /// Uniforms of one name and type share a parameter, as they share a seed in the oracle.
    key: String,
    pub name: String,
    pub ty: Type,
    pub doc: String,
}

pub struct Parameters {
    pub all: Vec<Parameter>,
    pub names: Names,
}

impl Parameters {
    pub fn member(&mut self, key: String, wanted: &str, ty: Type, doc: String) -> String {
        let known = self.all.iter().find(|own| own.key == key && own.ty == ty);
        let known = known.map(|own| own.name.clone());
        known.unwrap_or_else(|| {
            let name = self.names.take(wanted);
            self.all.push(Parameter {
                key,
                name: name.clone(),
                ty,
                doc,
            });
            name
        })
    }

    fn parts(&mut self, pass: &Pass, leaf: &Leaf, value: Option<&Value>) -> Vec<Code> {
        let (path, count) = (&leaf.path, leaf.offsets.len());
        let ty = match (leaf.number, count) {
            (Number::Bool, 1) => Type::Bool,
            (Number::Bool | Number::Uint, _) => Type::Unsigned(count),
            (Number::Int, _) => Type::Signed(count),
            _ => Type::Floats(count),
        };
        let (key, doc) = match value {
            Some(Value::Range([low, high])) => {
                (path.clone(), format!(", verified from {low} to {high}"))
            }
            // A projection follows the target of its pass.
            Some(Value::Expression(value)) if value.mentions("projection") => (
                format!("{} {path}", pass.name),
                format!(" of the pass `{}`", pass.name),
            ),
            _ => (path.clone(), String::new()),
        };
        frame_member(
            &self.member(key, path, ty, format!("The uniform `{path}`{doc}.")),
            ty,
        )
    }

    /// Sets each uniform that the shaders read in `block`, the variable that stands for `binding`.
    pub fn fill(
        &mut self,
        pass: &Pass,
        binding: &Binding,
        block: &Code,
        scope: &Scope<'_>,
        locals: &mut Locals,
    ) -> Result<Vec<Statement>, String> {
        let mut body = Vec::new();
        for field in binding.fields.iter().filter(|field| field.is_accessed) {
            let placement = field.placement.as_ref();
            let placement = placement.ok_or(format!(
                "pass `{}`: nothing is wired to `{}`",
                pass.name, binding.name
            ))?;
            for leaf in placement.leaves(&field.name, field.offset) {
                let (path, wanted) = (&leaf.path, leaf.offsets.len());
                let parts = match field.inner_values.get(path).or(field.value.as_ref()) {
                    Some(Value::Expression(value))
                        if !STAND_INS.iter().any(|fact| value.mentions(fact)) =>
                    {
                        scope.eval(value)?
                    }
                    value => self.parts(pass, &leaf, value),
                };
                let given = parts.len();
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
                body.push(Statement::Comment(path.clone()));
                let mut parts = parts.into_iter().cycle();
                for run in leaf.offsets.chunk_by(|a, b| a + 4 == *b) {
                    let values = locals.hoist(&array(parts.by_ref().take(run.len())), &mut body);
                    body.push(Statement::Do(
                        block.method(method, [literal(run[0]), values.borrowed()]),
                    ));
                }
            }
        }
        Ok(body)
    }
}

/// The variables of a pass's function.
#[derive(Default)]
pub struct Locals {
    pub names: Names,
    matrices: Vec<(Code, String)>,
}

impl Locals {
    /// Gives a variable to each computed matrix that is taken apart, so that it is computed once.
    fn hoist(&mut self, code: &Code, body: &mut Vec<Statement>) -> Code {
        let parts = code.parts.iter().map(|part| self.hoist(part, body));
        let mut parts: Vec<_> = parts.collect();
        if matches!(*code.kind, Kind::Component { .. })
            && matches!(*parts[0].kind, Kind::Function(_))
        {
            if self.matrices.iter().all(|(known, _)| *known != parts[0]) {
                let variable = self.names.take("matrix");
                body.push(Statement::Let(variable.clone(), parts[0].clone()));
                self.matrices.push((parts[0].clone(), variable));
            }
            let known = self.matrices.iter().find(|(known, _)| *known == parts[0]);
            parts[0] = name(&known.expect("it was just added").1);
        }
        Code {
            parts: parts.into(),
            ..code.clone()
        }
    }
}
