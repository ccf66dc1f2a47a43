//! One pass of one frame, as each side is given it.

use std::sync::Arc;

use super::upstream::ReferenceFrame;
use crate::Error;
use crate::backend::call::Written;
use crate::backend::call::{Call, Fetch};
use crate::backend::side::{PassRecord, Port, Side, Upstream};
use crate::compare::Pair;
use crate::explain::ComparedPlane;
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::facts::Facts;

pub(crate) struct PassRun<'a> {
    pub pass: usize,
    /// Upstream's run of it.
    pub record: &'a PassRecord,
    pub frame: &'a ReferenceFrame,
    /// The port's facts and resources.
    pub facts: &'a Facts,
    pub fetch: Fetch<'a>,
    /// What the port wrote.
    pub written: &'a Written,
}

impl PassRun<'_> {
    /// Upstream's call that wrote `plane`.
    pub fn their_call(&self, upstream: &Upstream<'_>, plane: Plane) -> Result<Call, Error> {
        let held = self.frame.record.given(self.record);
        let after = |resource: usize| Some(&*self.record.after[resource]);
        self.call(upstream, &self.their_facts(), &held, &after, plane)
    }

    pub fn their_facts(&self) -> Facts {
        self.frame.stimulus.facts.at_turn(&self.record.turn)
    }

    pub fn our_call(&self, port: &Port<'_>, plane: Plane) -> Result<Call, Error> {
        let after = |resource: usize| {
            self.written
                .iter()
                .find(|own| own.0 == resource)
                .map(|own| &own.1)
        };
        self.call(port, self.facts, self.fetch, &after, plane)
    }

    /// A pass that repeats over levels finds those before `plane`'s as it left them.
    fn call<'t>(
        &self,
        side: &Side<'_>,
        facts: &Facts,
        fetch: Fetch<'_>,
        after: &dyn Fn(usize) -> Option<&'t Texels>,
        plane: Plane,
    ) -> Result<Call, Error> {
        let levels = side.levels(self.pass, facts)?;
        let Some(done) = levels.iter().position(|level| *level == Some(plane.level)) else {
            return side.call(self.pass, facts, fetch);
        };
        let so_far = |resource: usize, age| {
            let before = fetch(resource, age);
            let Some(after) =
                after(resource).filter(|after| age == 0 && after.shape == before.shape)
            else {
                return before;
            };
            let before = before.in_format(after.format);
            let choose = |plane: Plane, _| {
                let is_done = levels[..done].contains(&Some(plane.level));
                if is_done { after } else { &before }
                    .plane(plane)
                    .into_owned()
            };
            Arc::new(Texels::from_planes(
                after.size,
                after.format,
                after.shape,
                choose,
            ))
        };
        let level = Some(plane.level);
        side.call(
            self.pass,
            &Facts {
                level,
                ..facts.clone()
            },
            &so_far,
        )
    }

    /// `calls` are upstream's and the port's.
    pub fn compared_plane(
        &self,
        calls: [Call; 2],
        resource: usize,
        plane: Plane,
        pair: &Pair<'_>,
    ) -> ComparedPlane {
        ComparedPlane {
            pass: self.pass,
            resource,
            plane,
            frame: self.facts.frame,
            calls,
            codecs: [pair.theirs, pair.ours],
            stated_tolerance: pair.stated_tolerance,
        }
    }
}
