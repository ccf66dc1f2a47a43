//! Runs the invocations of a compute shader, and lets a workgroup meet at its barriers.

use super::graph::Given;
use super::inputs::{Inputs, Work};
use super::invocation::Invocation;
use super::{Run, Value};
use crate::code::op::{Kind, Undefined};
use crate::code::{BuiltIn, Modelled, Slot};

/// A dispatch as numbered jobs: whole workgroups where invocations work together, and else single
/// invocations. Either way they count along x, then y, then z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    groups: [u32; 3],
    workgroup: [u32; 3],
    is_cooperative: bool,
}

pub(crate) fn place(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
}

impl Grid {
    pub fn of(inputs: &Inputs<'_>) -> Option<Self> {
        let (Work::Dispatch(groups), shader) = (&inputs.work, inputs.shader()) else {
            return None;
        };
        Some(Self {
            groups: *groups,
            workgroup: shader.workgroup.map(|size| size.max(1)),
            is_cooperative: shader.is_cooperative,
        })
    }

    /// A draw, with a pixel to each job.
    pub fn of_pixels([width, height]: [u32; 2]) -> Self {
        Self {
            groups: [width, height, 1],
            workgroup: [1; 3],
            is_cooperative: false,
        }
    }

    /// The same dispatch with a workgroup to each job.
    pub fn by_workgroups(self) -> Self {
        Self {
            is_cooperative: true,
            ..self
        }
    }

    fn extent(&self) -> [u32; 3] {
        let each = if self.is_cooperative {
            [1; 3]
        } else {
            self.workgroup
        };
        [0, 1, 2].map(|axis| self.groups[axis].saturating_mul(each[axis]))
    }

    /// The global id that has the same place in the workgroup as far from the last row as this one's is from the first.
    pub fn upside_down(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        let height = self.workgroup[1];
        let group = self.groups[1].saturating_sub(y / height + 1);
        [x, group * height + y % height, z]
    }

    pub fn jobs(&self) -> u32 {
        self.extent().into_iter().fold(1, u32::saturating_mul)
    }

    /// The job of the invocation with this global id.
    pub fn job_at(&self, id: [u32; 3]) -> Option<u32> {
        let each = if self.is_cooperative {
            self.workgroup
        } else {
            [1; 3]
        };
        let extent = self.extent();
        (0..3).rev().try_fold(0u32, |job, axis| {
            let along = Some(id[axis] / each[axis]).filter(|along| *along < extent[axis])?;
            job.checked_mul(extent[axis])?.checked_add(along)
        })
    }
}

impl Run<'_> {
    pub(super) fn dispatch(&mut self, job: u32) -> Modelled<()> {
        let mut grid = Grid::of(self.inputs).ok_or("a draw as a dispatch")?;
        if self.races.is_some() {
            grid = grid.by_workgroups();
        }
        let (size, at) = (grid.workgroup, place(job, grid.extent()));
        match grid.is_cooperative {
            true => self.run_workgroup(at, None),
            false => self.run_workgroup(
                [0, 1, 2].map(|axis| at[axis] / size[axis]),
                Some([0, 1, 2].map(|axis| at[axis] % size[axis])),
            ),
        }
    }

    /// All of it, or only the invocation with the local id `only`.
    pub(super) fn run_workgroup(
        &mut self,
        group: [u32; 3],
        only: Option<[u32; 3]>,
    ) -> Modelled<()> {
        let grid = Grid::of(self.inputs).ok_or("a draw as a dispatch")?;
        let size = grid.workgroup;
        let members = match only.map(|[x, y, z]| x + size[0] * (y + size[1] * z)) {
            Some(index) => index..index + 1,
            None => 0..size.iter().product(),
        };
        let shader = self.inputs.shader();
        let unset = match shader.unset {
            Some(_) => self.open_value(Undefined::Unset, Kind::Bool),
            None => Value::default(),
        };
        let shared = if only.is_none() { shader.shared } else { 0 };
        self.shared = vec![unset; shared as usize];
        let (mut waiting, count) = (Vec::new(), members.len());
        let lanes = self.inputs.subgroup_size;
        for index in members {
            let local = place(index, size);
            let mut it = self.invocation(0, |run, wire| {
                let axis = wire.component as usize;
                let number = match wire.slot {
                    Slot::BuiltIn(BuiltIn::GlobalId) => group[axis] * size[axis] + local[axis],
                    Slot::BuiltIn(BuiltIn::LocalId) => local[axis],
                    Slot::BuiltIn(BuiltIn::GroupId) => group[axis],
                    Slot::BuiltIn(BuiltIn::Groups) => grid.groups[axis],
                    Slot::BuiltIn(BuiltIn::SubgroupSize) => lanes,
                    Slot::BuiltIn(BuiltIn::Lane) => index % lanes,
                    Slot::BuiltIn(BuiltIn::SubgroupId) => index / lanes,
                    Slot::BuiltIn(BuiltIn::Subgroups) => {
                        size.iter().product::<u32>().div_ceil(lanes)
                    }
                    _ => index,
                };
                run.given(Given::Wire(wire.slot, wire.component), number.into(), false)
            });
            it.index = index;
            if !shader.uses_subgroups {
                self.resume(&mut it)?;
            }
            self.check_limits()?;
            waiting.extend((!it.is_done).then_some(it));
        }
        if shader.uses_subgroups {
            self.advance(&mut waiting)?;
        }
        while !waiting.is_empty() {
            let deserted = (waiting.len() < count).then_some(Undefined::Barrier);
            (waiting.iter_mut()).for_each(|it| it.undefined = it.undefined.max(deserted));
            self.races.iter_mut().for_each(|races| races.release());
            self.advance(&mut waiting)?;
        }
        Ok(())
    }

    /// Runs each invocation to its next barrier, and drops those that end.
    fn advance(&mut self, waiting: &mut Vec<Invocation>) -> Modelled<()> {
        let lanes = self.inputs.subgroup_size;
        let mut subgroups = waiting.chunk_by_mut(|a, b| a.index / lanes == b.index / lanes);
        subgroups.try_for_each(|subgroup| self.run_subgroup(subgroup))?;
        waiting.retain(|it| !it.is_done);
        Ok(())
    }
}
