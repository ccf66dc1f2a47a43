//! What `runner.ts` calls the things that a host gives it and reads from it.

pub use super::facts::FieldType;
pub use super::interface::{FrameField, FrameKey};
use super::names::camel_case;
use super::resources::{ResourceFields, Version};
use super::{Form, Generator};
use crate::host::Description;
use crate::project::port::Texts;

pub struct Fields {
    /// Those of `Frame`.
    pub frame: Vec<FrameField>,
    resources: ResourceFields,
}

impl Fields {
    /// `Err` says why the port can have no `runner.ts`.
    pub fn of(
        description: &Description,
        manifest: &shaderport_manifest::Manifest,
        wgsl: &Texts,
    ) -> Result<Self, String> {
        super::check_browser_features(description)?;
        let generator = Generator::new(Form {
            description,
            manifest,
            wgsl,
            folder: "",
        })?;
        let mut frame = generator.frame_fields();
        for field in &mut frame {
            field.name = camel_case(&field.name);
        }
        let resources = generator.resource_fields;
        Ok(Self { frame, resources })
    }

    /// Its field of `Inputs`, or the runner's getter for it. An array of textures has a field for each element.
    pub fn of_resource(&self, resource: &str) -> impl Iterator<Item = String> {
        let elements = self.resources.elements(resource, Version::Current);
        elements.iter().map(|field| camel_case(field))
    }

    /// The pass's callback in `Inputs`, if the host draws it.
    pub fn of_draw(&self, pass: &str) -> Option<String> {
        Some(camel_case(self.resources.draws.get(pass)?))
    }
}
