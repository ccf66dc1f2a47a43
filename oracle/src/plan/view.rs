//! What each binding of a call sees of its resource, and how what it wrote goes back into the whole.

use std::sync::Arc;

use shaderport_manifest::{Error, Text};

use super::call::{Caller, Fetch};
use super::wiring::{Link, Use};
use crate::backend::Written;
use crate::encode::shape::{Part, Plane};
use crate::encode::texels::Texels;
use crate::expr::Expr;
use crate::expr::facts::Scope;

/// A resource's contents, and the part of them that one binding has.
#[derive(Clone)]
pub(crate) struct View {
    whole: Arc<Texels>,
    part: Part,
    pub seen: Arc<Texels>,
}

impl View {
    /// Which of its layers a plane of the whole is, if that lies in its first level.
    pub fn layer_of(&self, plane: Plane) -> Option<u32> {
        let Part {
            element,
            level,
            layer,
        } = self.part;
        let is_seen = (element, level.unwrap_or(0)) == (plane.element, plane.level);
        is_seen
            .then_some(plane.layer.checked_sub(layer.unwrap_or(0))?)
            .filter(|&layer| layer < self.seen.shape.planes_at(0))
    }
}

impl Caller<'_> {
    pub(super) fn view(
        &self,
        link: &Link,
        scope: &Scope<'_>,
        fetch: Fetch<'_>,
    ) -> Result<View, Error> {
        let (facts, name) = (scope.facts, &self.resources[link.resource].name);
        let mut whole = fetch(link.onto.unwrap_or(link.resource), link.previous);
        if link.onto.is_some()
            && (whole.size, whole.shape)
                != (facts.sizes[link.resource], facts.shapes[link.resource])
        {
            let message = format!("`{name}` is not the size of what it is drawn `onto`");
            return Err(self.manifest.error(name.span(), message));
        }
        let blocks = self
            .wiring
            .buffers
            .iter()
            .zip(&self.wiring.interface.buffers);
        for (_, block) in blocks.filter(|(other, _)| other.resource == link.resource) {
            let (bytes, least) = (
                whole.bytes.len(),
                4 * (block.words.head.len() + block.words.repeat.len()),
            );
            if bytes < least {
                let message = format!(
                    "`{name}` has {bytes} bytes, and block `{}` needs at least {least}",
                    block.names[0]
                );
                return Err(self.manifest.error(name.span(), message));
            }
        }
        // Only a sampler can take a texture in a wider format than the declared one.
        let may_be_wider =
            link.usage == Use::Sampled && !link.format.is_depth() && !whole.format.is_depth();
        if whole.format != link.format && !may_be_wider {
            whole = Arc::new(whole.in_format(link.format).into_owned());
        }
        let shape = whole.shape;
        let index = |text: &Text, what: &str, count: u32| {
            let expr = Expr::parse(self.manifest, text)?;
            match expr.eval(scope)?.parts[..] {
                [index] if (0.0..f64::from(count)).contains(&index) => Ok(index as u32),
                // An optional texture that is left out is one texel, at every level.
                [index] if index >= 0.0 && whole.size != facts.sizes[link.resource] => Ok(0),
                ref found => Err(expr.error(
                    self.manifest,
                    format!(
                        "`{name}` has {what}s 0 to {} here, and this is {found:?}",
                        count - 1
                    ),
                )),
            }
        };
        let level = match &link.level {
            Some(text) => Some(index(text, "level", shape.levels)?),
            // A host binds the last level to the elements that a short chain leaves over.
            None if link.element_is_level => Some(link.element.min(shape.levels - 1)),
            None if link.usage == Use::Sampled => None,
            None => Some(
                facts
                    .level
                    .filter(|_| link.written)
                    .unwrap_or(0)
                    .min(shape.levels - 1),
            ),
        };
        let layer = match &link.layer {
            Some(text) => Some(index(
                text,
                "layer",
                shape.planes_at(level.unwrap_or(0)) / shape.samples,
            )?),
            None => (link.usage == Use::Attachment).then_some(0),
        };
        let element = if link.element_is_level {
            0
        } else {
            link.element
        };
        let part = Part {
            element,
            level,
            layer,
        };
        let seen = whole.cut(part).map_or_else(|| whole.clone(), Arc::new);
        Ok(View { whole, part, seen })
    }
}

/// Each written resource, once and whole. `views` is parallel to `written`.
pub(crate) fn assemble(written: Written, views: &[View]) -> Written {
    let mut wholes: Written = Vec::new();
    for ((resource, piece), view) in written.into_iter().zip(views) {
        match wholes.iter_mut().find(|(known, _)| *known == resource) {
            // Of two bindings of one part, the one that changed it counts.
            Some(_) if piece == *view.seen => {}
            Some((_, whole)) => whole.paste(view.part, &piece),
            None if piece.shape == view.whole.shape => wholes.push((resource, piece)),
            None => {
                let mut whole = Texels::clone(&view.whole);
                whole.paste(view.part, &piece);
                wholes.push((resource, whole));
            }
        }
    }
    wholes
}
