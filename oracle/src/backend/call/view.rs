//! What each binding of a call sees of its resource, and how what it wrote goes back into the whole.

use std::sync::Arc;

use shaderport_manifest::Error;
use shaderport_plan::Expression;
use shaderport_plan::wiring::{BoundAs, Link};

use super::{CallBuilder, Fetch, Written};
use crate::scene::encode::shape::{Plane, Subresource};
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::facts::Scope;

/// A resource's contents, and the part of them that one binding has.
#[derive(Clone)]
pub(crate) struct View {
    whole: Arc<Texels>,
    pub(super) part: Subresource,
    /// It is an element of an array of images whose level the chain lacks. It sees the last level, and its stores are dropped.
    is_past_the_end: bool,
    pub seen: Arc<Texels>,
}

impl View {
    /// The layer at which the binding sees `plane` of the whole resource. `None` unless that is in the binding's first level.
    pub fn layer_of(&self, plane: Plane) -> Option<u32> {
        let Subresource {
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

impl CallBuilder<'_> {
    pub(super) fn view(
        &self,
        link: &Link,
        scope: &Scope<'_>,
        fetch: Fetch<'_>,
    ) -> Result<View, Error> {
        let (wiring, name) = (self.wiring, &self.wirer.resources[link.resource].name);
        let mut whole = fetch(link.resource, link.age);
        let blocks = wiring.buffers.iter().zip(&wiring.interface.buffers);
        for (_, block) in blocks.filter(|(other, _)| other.resource == link.resource) {
            let least = 4 * (block.words.head.len() + block.words.repeat.len());
            let (bytes, block) = (whole.bytes.len(), &block.names[0]);
            if bytes < least {
                let message = format!(
                    "`{name}` has {bytes} bytes, and block `{block}` needs at least {least}"
                );
                return Err(scope.manifest.error(name.span(), message));
            }
        }
        // Only a sampler can take a texture in a wider format than the declared one.
        let is_sampled = link.usage == BoundAs::Sampled;
        let may_be_wider = is_sampled && !link.format.is_depth() && !whole.format.is_depth();
        if whole.format != link.format && !may_be_wider {
            whole = Arc::new(whole.in_format(link.format).into_owned());
        }
        // An optional texture that is left out is one texel, at every level.
        let (shape, is_left_out) = (whole.shape, whole.size != scope.facts.sizes[link.resource]);
        let index = |value: &Expression, what: &str, last: u32, clamps: bool| match scope
            .eval(value)?
            .parts[..]
        {
            [index] if index >= 0.0 && (clamps || index as u32 <= last) => {
                Ok(last.min(index as u32))
            }
            ref found => {
                let message =
                    format!("`{name}` has {what}s 0 to {last} here, and this is {found:?}");
                Err(value.error(scope.manifest, message))
            }
        };
        let (element, level) = link.part.select(shape.elements, is_sampled);
        let clamps = is_left_out || !link.is_level_given;
        let level = level.map(|level| index(&level, "level", shape.levels - 1, clamps));
        let level = level.transpose()?;
        let layers = shape.planes_at(level.unwrap_or(0)) / shape.samples;
        let layer = match &link.part.layer {
            Some(layer) => Some(index(layer, "layer", layers - 1, is_left_out)?),
            None => (link.usage == BoundAs::Attachment).then_some(0),
        };
        let part = Subresource {
            element,
            level,
            layer,
        };
        let seen = whole.cut(part).map_or_else(|| whole.clone(), Arc::new);
        let is_past_the_end =
            link.part.is_past_the_end(shape.elements, shape.levels) && !is_sampled;
        Ok(View {
            whole,
            part,
            is_past_the_end,
            seen,
        })
    }
}

/// Each written resource, once and whole. `views` is parallel to `written`.
pub(crate) fn assemble(written: Written, views: &[View]) -> Written {
    let mut wholes: Written = Vec::new();
    for ((resource, piece), view) in written.into_iter().zip(views) {
        let piece = if view.is_past_the_end {
            Texels::clone(&view.seen)
        } else {
            piece
        };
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
