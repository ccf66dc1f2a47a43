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
                let source = Given::Wire(wire.slot, wire.component);
                run.given(source, input(wire, lane), wire.kind.is_float())
            });
            (it.is_helper, it.has_neighbours) = (lane > 0, lanes > 1);
            quad.push(it);
        }
        self.run_quad(&mut quad)?;
        self.leave_shader();
        let (it, outputs) = (&quad[0], &self.inputs.shader().outputs);
        for wire in outputs {
            let value = self.output_or_zero(it, wire.slot, wire.component);
            self.write(it, Alone::cell(*results, wire), wire.kind, value, &[]);
        }
        if outputs.is_empty() {
            let cell = Alone::survival(*results);
            self.write(it, cell, Kind::Uint, Default::default(), &[]);
        }
        Ok(())
    }
}
