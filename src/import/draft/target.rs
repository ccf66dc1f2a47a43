//! What a draft needs beyond core WebGPU, counted as `check` counts it.

use super::DraftRequest;
use super::model::{Draft, derived};
use crate::error::Result;
use crate::host::Description;

/// Declares each feature and limit that the drafted passes, formats and filters call for.
pub fn fit(draft: &mut Draft, request: &DraftRequest) -> Result<()> {
    let port = request.port(draft)?;
    let description = Description::of_port(&port, &port.translate(&port.rewrites()?)?);
    let given = port.manifest.capabilities()?;
    for pass in &description.passes {
        let features = pass.features.iter().copied();
        draft
            .target
            .require(features.filter(|feature| !given.features.contains(feature)));
        for (&limit, &needed) in &pass.limits {
            let raised = draft.target.limits.get(&limit).map(|raised| raised.value);
            if needed > raised.unwrap_or(given.limits[limit]) {
                let evidence = format!("`{}` needs it, and not every device has it", pass.name);
                draft.target.limits.insert(limit, derived(needed, evidence));
            }
        }
    }
    Ok(())
}
