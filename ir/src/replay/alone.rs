//! Runs one vertex or one fragment by itself, on given inputs.

use super::Run;
use super::graph::Given;
use super::inputs::{Alone, Work};
use crate::code::Modelled;
use crate::code::op::Kind;

impl Run<'_> {
    pub(super) fn alone(&mut self) -> Modelled<()> {
        let Work::Alone(Alone { input, results }) = &self.inputs.work else {
            return Err("a draw or a dispatch as one invocation".into());
        };
        let lanes = if self.needs_quad() { 4 } else { 1 };
        let mut quad = Vec::new();
        for lane in 0..lanes {
            let mut it = self.invocation(0, |run, wire| {
                run.given(
                    Given::Wire(wire.slot, wire.component),
                    input(wire, lane),
                    wire.kind.is_float(),
                )
            });
            (it.is_helper, it.has_neighbours) = (lane > 0, lanes > 1);
            quad.push(it);
        }
        self.run_quad(&mut quad)?;
        self.leave_shader();
        for wire in &self.inputs.shader().outputs {
            let value = self
                .output(&quad[0], wire.slot, wire.component)
                .unwrap_or_default();
            self.write(&quad[0], Alone::cell(*results, wire), wire.kind, value, &[]);
        }
        if self.inputs.shader().outputs.is_empty() {
            self.write(
                &quad[0],
                Alone::survival(*results),
                Kind::Uint,
                Default::default(),
                &[],
            );
        }
        Ok(())
    }
}
