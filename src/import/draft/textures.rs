//! The textures that passes write.

use toml_edit::{Item, Table};

use super::document::Annotated;
use super::wiring::Wiring;

impl Wiring<'_> {
    pub fn write_textures(&self, textures: &mut Table) {
        for at in self
            .graph
            .order
            .iter()
            .flat_map(|pass| self.graph.writes().filter(move |at| at.0 == *pass))
        {
            let end = self.graph.write(at);
            let mut table = Table::new();
            match (&self.sizes.scaling, self.sizes.at_output_size[at.0]) {
                (Some(evidence), true) => table.guess("size", "output", evidence),
                (Some(_), false) => {
                    table.guess("size", "render", "its pass never uses the output's size")
                }
                (None, _) => table.guess("size", "render", "the shaders know of one size only"),
            }
            let readers = || self.graph.readers(at).map(|(read, _)| read);
            let declared = end
                .declared_format
                .or_else(|| readers().find_map(|read| self.graph.read(read).declared_format));
            let evidence = if declared.is_some() {
                "the image's"
            } else {
                "GLSL does not say; use the host's"
            };
            table.guess("format", declared.unwrap_or(end.format()).name(), evidence);
            if self.graph.result() == Some(at) {
                table.guess("role", "result", "the last pass writes it");
            }
            self.write_outside(&mut table, readers());
            textures.insert(&self.textures[&at], Item::Table(table));
        }
    }
}
