//! The checks of a job that need no GPU, and the scenes that it then runs.

use shaderport_plan::resources::Resources;

use crate::check::free::result_index;
use crate::check::keys::check_keys;
use crate::check::metrics::Bound;
use crate::scene::Kind;
use crate::scene::encode::curve::check_curves;
use crate::scene::stimulus::episode::{Episode, check_resizable, episodes};
use crate::scene::stimulus::facts::Facts;
use crate::scene::stimulus::measure::measure;
use crate::{Error, Job};

/// A job that has passed every check that needs no GPU.
pub(crate) struct Agenda {
    pub episodes: Vec<Episode>,
    pub bounds: Vec<Bound>,
}

impl Agenda {
    pub fn new(job: &Job) -> Result<Self, Error> {
        let manifest = &job.manifest;
        let joined = |errors: Vec<_>| {
            errors
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n")
        };
        manifest
            .check_runnable()
            .map_err(|errors: Vec<shaderport_manifest::Error>| Error::new(joined(errors)))?;
        job.check_limits()?;
        check_keys(job)?;
        check_curves(manifest)?;
        let episodes = episodes(manifest, job.seed(), job.frames.as_deref())?;
        let resources = Resources::new(manifest, job.wgsl.side());
        resources.check_interchanged(manifest)?;
        // Sizes are held to their limits before anything is allocated.
        for episode in &episodes {
            let mut facts = Facts::of(
                &episode.scene,
                &episode.scene.with_render_size([2, 2].into()).frame(0),
            );
            episode
                .capture
                .iter()
                .for_each(|capture| capture.amend(&mut facts));
            measure(manifest, &resources, &mut facts)?;
        }
        let mut bounds = Bound::all(manifest)?;
        bounds
            .iter_mut()
            .for_each(|bound| bound.scene.seed = job.seed());
        if bounds.iter().any(|own| own.scene.kind == Kind::Resize) {
            check_resizable(manifest).map_err(Error::new)?;
        }
        if !bounds.is_empty() {
            result_index(manifest)?;
        }
        Ok(Self { episodes, bounds })
    }
}
