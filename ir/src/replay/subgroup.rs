//! Runs the lanes of a subgroup together, and lets them meet at each subgroup operation.

use super::graph::What;
use super::invocation::Invocation;
use super::{Run, Value};
use crate::code::op::{Kind, Op, Undefined};
use crate::code::{Collective, Control, Instruction, Modelled};

impl Run<'_> {
    /// Until each lane has ended or waits at a barrier.
    pub(super) fn run_subgroup(&mut self, lanes: &mut [Invocation]) -> Modelled<()> {
        let code = &self.inputs.shader().code;
        lanes.iter_mut().try_for_each(|it| self.resume(it))?;
        // Structured code runs forwards, so those that lag go first and may catch up.
        let is_held = |it: &Invocation| !it.is_done && !it.is_at_barrier;
        while let Some(position) = (lanes.iter().filter(|it| is_held(it)))
            .map(Invocation::position)
            .min()
        {
            let mut present: Vec<&mut Invocation> = (lanes.iter_mut())
                .filter(|it| is_held(it) && it.position() == position)
                .collect();
            match code[present[0].next] {
                Instruction::Control(Control::Subgroup { op, kind, to, from }) => {
                    self.here = present[0].here();
                    let size = self.inputs.subgroup_size;
                    let lane =
                        |it: &&mut Invocation| (it.index % size, it.registers[from as usize]);
                    let values = Vec::from_iter(present.iter().map(lane));
                    for (own, it) in present.iter_mut().enumerate() {
                        it.registers[to as usize] = self.collective(op, kind, &values, own, it);
                        it.next += 1;
                    }
                    self.steps += (values.len() * values.len()) as u64;
                }
                Instruction::Control(Control::Repeat(start)) => {
                    present.iter_mut().for_each(|it| it.next = start as usize);
                }
                _ => return Err("a derivative outside a fragment shader".into()),
            }
            self.check_limits()?;
            present.into_iter().try_for_each(|it| self.resume(it))?;
        }
        Ok(())
    }

    /// `active` has each lane's number and value, and `own` is the place of `it` among them.
    fn collective(
        &mut self,
        op: Collective,
        kind: Kind,
        active: &[(u32, Value)],
        own: usize,
        it: &Invocation,
    ) -> Value {
        let mut fold = |op: Op, lanes: &[(u32, Value)]| {
            let values = lanes.iter().map(|lane| lane.1);
            let sum = values.reduce(|sum, value| self.compute(op, kind, &[sum, value]));
            sum.unwrap_or(Value::plain(op.identity(kind)))
        };
        match op {
            Collective::Reduce(op) => fold(op, active),
            Collective::InclusiveScan(op) => fold(op, &active[..=own]),
            Collective::ExclusiveScan(op) => fold(op, &active[..own]),
            Collective::First => active[0].1,
            Collective::Shuffle(lane) => {
                let lane = it.registers[lane as usize];
                let mut found = active.iter().filter(|it| f64::from(it.0) == lane.number);
                match found.next() {
                    Some((_, value)) => {
                        self.make(What::Element, value.number, false, &[*value, lane])
                    }
                    None => self.open_value(Undefined::Lane, kind),
                }
            }
            Collective::Ballot(word) => {
                let voters = active.iter().filter(|it| it.0 / 32 == u32::from(word));
                let (lanes, votes): (Vec<u32>, Vec<Value>) = voters.copied().unzip();
                let bit =
                    |(lane, vote): (&u32, &Value)| vote.number * f64::from(1u32 << (lane % 32));
                let bits = lanes.iter().zip(&votes).map(bit).sum();
                self.make(What::Op(Op::Or), bits, false, &votes)
            }
        }
    }
}
