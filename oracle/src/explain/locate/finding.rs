//! From a pair of values that differ to the lines to blame.

use super::earliest::{first_own, misplaced_store, unfinished};
use super::suspects::Suspect;
use super::traced::{Traced, are_equal, is_distinctive};
use crate::explain::case::{Case, PORT, UPSTREAM};
use shaderport_ir::code::Site;
use shaderport_ir::replay::graph::{NodeId, What};
use shaderport_ir::replay::inputs::{Cell, Work};

/// A path is cut to this many lines from either end.
const PATH_ENDS: usize = 12;

/// A line of one side's shaders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub stage: usize,
    pub site: Site,
}

/// Where one side made its value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub line: Line,
    pub number: Option<f64>,
    /// The innermost first.
    pub callers: Vec<Line>,
    /// Each line that the value then passes through, with what it has become there.
    pub path: Vec<(Line, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// The code itself.
    Operation,
    /// Upstream's index and the port's.
    Component([u32; 2]),
    /// Both read, and nothing about the reads differs but what they give.
    Input([Cell; 2]),
    /// The port reads past the edge of this memory.
    Outside(usize),
    /// Both write the same number, and their conventions differ.
    Output,
    /// The port leaves the target as it was.
    Unwritten,
    ProvokingVertex,
    /// The port's triangle is cut by the near plane, and upstream's is not.
    ClipDepth,
}

impl Cause {
    /// Whether it is about a resource or the APIs, and not about a line of code alone.
    pub fn is_beyond_code(self) -> bool {
        !matches!(self, Self::Operation | Self::Component(_) | Self::Unwritten)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub origins: [Origin; 2],
    pub cause: Cause,
    /// How far the port's read is from upstream's, where the value goes into its coordinates.
    pub shift: Option<[i64; 2]>,
    /// The port's value in its run.
    pub node: NodeId,
    /// Its operands are the same on both sides, so the fault is not earlier.
    pub is_root: bool,
    /// It is a root, and its repair alone mends the result.
    pub is_proved: bool,
    /// It is a root, and its repair mends the result together with those of other roots.
    pub is_separate: bool,
    /// No repair of it has made any channel right.
    pub is_guess: bool,
}

impl Finding {
    pub(super) fn new(
        case: &Case<'_>,
        sides: [&Traced; 2],
        suspect: &Suspect,
        outputs: &[[NodeId; 2]],
    ) -> Self {
        let mut nodes = suspect.nodes;
        let mut users = suspect.users;
        let what = |side: usize, id: NodeId| sides[side].node(id).what;
        let mut cause = match [UPSTREAM, PORT].map(|side| what(side, nodes[side])) {
            [What::Pick(theirs), What::Pick(ours)] => Cause::Component([theirs, ours]),
            [
                What::Read { cell: theirs, .. },
                What::Read { cell: ours, .. },
            ] if suspect.is_root => Cause::Input([theirs, ours]),
            _ => Cause::Operation,
        };
        // If only upstream clamps a coordinate, the port's read is blamed and not the coordinate.
        for pair in suspect.reads.into_iter().chain([nodes]) {
            if let What::Read {
                cell,
                is_outside: true,
            } = what(PORT, pair[PORT])
                && is_clamp_of(sides, pair)
            {
                (nodes, users, cause) = (pair, [0; 2], Cause::Outside(cell.memory));
            }
        }
        if !suspect.is_root
            && cause == Cause::Operation
            && let Some((picks, channels)) = other_channel(sides, nodes)
        {
            (nodes, users, cause) = (picks, [0; 2], Cause::Component(channels));
        }
        if !suspect.is_root
            && cause == Cause::Operation
            && let Some((constant, user)) = foreign_constant(sides, nodes[PORT])
        {
            let mut origins = origins(sides, nodes, users, outputs);
            origins[PORT].callers.insert(0, origins[PORT].line);
            origins[PORT].line = line(sides[PORT], constant, user);
            declare(case, sides, [0, constant], &mut origins[PORT]);
            return Self::of(origins, cause);
        }
        let mut origins = origins(sides, nodes, users, outputs);
        match is_misused(sides, nodes) && sides[PORT].node(users[PORT]).site.line > 0 {
            true => origins[PORT].line = line(sides[PORT], users[PORT], 0),
            false => declare(case, sides, nodes, &mut origins[PORT]),
        }
        let cells = suspect
            .reads
            .map(|reads| [UPSTREAM, PORT].map(|side| what(side, reads[side])));
        let shift =
            match cells {
                Some(
                    [
                        What::Read { cell: theirs, .. },
                        What::Read { cell: ours, .. },
                    ],
                ) if case.inputs[PORT].image(ours.memory).is_some() => Some([0, 1].map(|axis| {
                    i64::from(ours.at[axis] as i32) - i64::from(theirs.at[axis] as i32)
                })),
                _ => None,
            };
        Self {
            shift: shift.filter(|_| cause == Cause::Operation),
            is_root: suspect.is_root,
            ..Self::of(origins, cause)
        }
    }

    /// A difference that the two APIs make between equal shaders.
    pub(super) fn between_apis(
        case: &Case<'_>,
        sides: [&Traced; 2],
        outputs: &[[NodeId; 2]],
    ) -> Option<Self> {
        let provoked = provoked(case, sides, outputs).map(|nodes| (nodes, Cause::ProvokingVertex));
        let (varyings, cause) = provoked.or_else(|| Some((clipped(sides)?, Cause::ClipDepth)))?;
        let origins = origins(sides, varyings, [0; 2], outputs);
        Some(Self::of(origins, cause))
    }

    /// A value that the port stores to another component or element than upstream does.
    pub(super) fn misplaced(
        case: &Case<'_>,
        sides: [&Traced; 2],
        outputs: &[[NodeId; 2]],
    ) -> Option<Self> {
        let picks = misplaced_store(case, sides)?;
        let indexes = [UPSTREAM, PORT].map(|side| match sides[side].node(picks[side]).what {
            What::Pick(index) => index,
            _ => 0,
        });
        Some(Self::of(
            origins(sides, picks, [0; 2], outputs),
            Cause::Component(indexes),
        ))
    }

    fn of(origins: [Origin; 2], cause: Cause) -> Self {
        Self {
            origins,
            cause,
            shift: None,
            node: 0,
            is_root: false,
            is_proved: false,
            is_separate: false,
            is_guess: false,
        }
    }

    /// Where no repair helps: each side's first value that the other lacks and that reaches an output.
    pub(super) fn unpaired(case: &Case<'_>, sides: [&Traced; 2], outputs: &[[NodeId; 2]]) -> Self {
        let [theirs, ours] = outputs[0];
        let is_same = are_equal(
            sides[UPSTREAM].node(theirs).number,
            sides[PORT].node(ours).number,
        );
        let mut firsts = [UPSTREAM, PORT].map(|side| first_own(sides, side, &roots(outputs, side)));
        if let Some(operand) = unfinished(sides, firsts.map(|[first, _]| first)) {
            firsts[PORT] = [operand, firsts[PORT][0]];
        }
        let [firsts, users] = [0, 1].map(|part| firsts.map(|first| first[part]));
        let mut origins = origins(sides, firsts, users, outputs);
        declare(case, sides, firsts, &mut origins[PORT]);
        let cause = match sides[PORT].node(firsts[PORT]).what {
            _ if ours == 0 => Cause::Unwritten,
            What::Read {
                cell,
                is_outside: true,
            } => Cause::Outside(cell.memory),
            _ if is_same && theirs != 0 => Cause::Output,
            _ => Cause::Operation,
        };
        if cause == Cause::Unwritten {
            origins[PORT].number = None;
        }
        Self {
            is_guess: true,
            node: firsts[PORT].max(users[PORT] * u32::from(sides[PORT].is_fixed(firsts[PORT]))),
            ..Self::of(origins, cause)
        }
    }
}

fn roots(outputs: &[[NodeId; 2]], side: usize) -> Vec<NodeId> {
    outputs.iter().map(|pair| pair[side]).collect()
}

/// From a node through its users to a root.
fn way(users: &[Option<NodeId>], from: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(from), |&id| {
        users[id as usize].filter(|&user| user != id)
    })
}

/// A node's line, or else its user's, or else that of what it was made from.
fn line(traced: &Traced, id: NodeId, user: NodeId) -> Line {
    let earlier = std::iter::successors(Some(id), |&id| traced.graph.args(id).first().copied());
    let mut nodes = [id, user]
        .into_iter()
        .chain(earlier)
        .map(|id| traced.node(id));
    let node = nodes
        .find(|node| node.site.line > 0)
        .unwrap_or(traced.node(id));
    Line {
        stage: node.step.stage.into(),
        site: node.site,
    }
}

fn origins(
    sides: [&Traced; 2],
    nodes: [NodeId; 2],
    users: [NodeId; 2],
    outputs: &[[NodeId; 2]],
) -> [Origin; 2] {
    [UPSTREAM, PORT]
        .map(|side| origin(sides[side], nodes[side], users[side], &roots(outputs, side)))
}

fn origin(traced: &Traced, id: NodeId, user: NodeId, roots: &[NodeId]) -> Origin {
    let users = traced.reach(roots, |_| true);
    let user = Some(user).filter(|&user| traced.node(user).site.line > 0);
    let user = user
        .or_else(|| way(&users, id).find(|&id| traced.node(id).site.line > 0))
        .unwrap_or(0);
    let line = line(traced, id, user);
    let is_constant = matches!(traced.node(id).what, What::Constant(_));
    let callers = traced.graph.callers(if is_constant { user } else { id });
    let is_elsewhere = is_constant && traced.node(user).site != line.site;
    let mut path: Vec<(Line, f64)> = Vec::new();
    for node in way(&users, id)
        .map(|id| traced.node(id))
        .filter(|node| node.site.line > 0)
    {
        let here = Line {
            stage: node.step.stage.into(),
            site: node.site,
        };
        path.pop_if(|last| last.0 == here);
        path.push((here, node.number));
    }
    if path.len() > 2 * PATH_ENDS {
        path.drain(PATH_ENDS..path.len() - PATH_ENDS);
    }
    Origin {
        line,
        number: Some(traced.node(id).number),
        callers: callers
            .filter(|site| site.line > 0 && !is_elsewhere)
            .map(|site| Line { site, ..line })
            .collect(),
        path,
    }
}

/// Whether the port has a constant where upstream has its negative, or a value that it computes.
fn is_misused(sides: [&Traced; 2], [theirs, ours]: [NodeId; 2]) -> bool {
    let (number, ours) = (sides[UPSTREAM].node(theirs).number, sides[PORT].node(ours));
    let is_elsewhere = || {
        sides[UPSTREAM]
            .graph
            .nodes
            .iter()
            .any(|it| it.number == ours.number)
    };
    matches!(ours.what, What::Constant(_))
        && (number == -ours.number || !sides[UPSTREAM].is_fixed(theirs))
        && is_elsewhere()
}

/// Moves the blame for a named constant from its use to its declaration, unless that is right.
fn declare(case: &Case<'_>, sides: [&Traced; 2], nodes: [NodeId; 2], origin: &mut Origin) {
    let ours = sides[PORT].node(nodes[PORT]);
    let What::Constant(index) = ours.what else {
        return;
    };
    let shader = case.inputs[PORT].stages[usize::from(ours.step.stage)].shader;
    let Some(named) = shader.constants[index as usize].named else {
        return;
    };
    let mut constants = sides[UPSTREAM]
        .graph
        .nodes
        .iter()
        .filter(|node| matches!(node.what, What::Constant(_)));
    let declared = named.value.unwrap_or(ours.number);
    let is_negated =
        nodes[UPSTREAM] != 0 && sides[UPSTREAM].node(nodes[UPSTREAM]).number == -ours.number;
    // Upstream may have the same small integer by chance. Then the declaration is cleared only if the
    // value was folded from it and other constants.
    let is_upstreams = match is_distinctive(declared) {
        true => constants.any(|node| node.number.abs() == declared.abs()),
        false => named
            .value
            .is_some_and(|value| value.abs() != ours.number.abs()),
    };
    // If upstream's value is the declared one with a round number, the slip is in that number or in the operator.
    let theirs = sides[UPSTREAM].node(nodes[UPSTREAM]).number;
    let is_round =
        |number: f64| number != 0.0 && (4.0 * number - (4.0 * number).round()).abs() < 1e-5;
    let others = [
        theirs / declared,
        theirs * declared,
        theirs + declared,
        theirs - declared,
    ];
    let is_folded_alike = is_distinctive(theirs) && others.into_iter().any(is_round);
    if !is_negated && !is_upstreams && !is_folded_alike && named.site != origin.line.site {
        origin.callers.insert(0, origin.line);
        origin.line.site = named.site;
    }
}

/// Whether upstream's read is at the port's coordinates, but for bringing them inside.
fn is_clamp_of(sides: [&Traced; 2], reads: [NodeId; 2]) -> bool {
    let mut coordinates = sides[PORT].graph.args(reads[PORT]).iter();
    matches!(
        sides[UPSTREAM].node(reads[UPSTREAM]).what,
        What::Read { .. }
    ) && coordinates.all(|&arg| sides[UPSTREAM].present.contains(&sides[PORT].name(arg)))
}

/// A flat varying that the two sides take from different vertices, and that reaches the outputs.
fn provoked(case: &Case<'_>, sides: [&Traced; 2], outputs: &[[NodeId; 2]]) -> Option<[NodeId; 2]> {
    let first_corners = case.inputs.each_ref().map(|inputs| match &inputs.work {
        Work::Draw(draw) => draw
            .indices
            .and_then(|indices| indices.first().copied())
            .unwrap_or(0),
        _ => 0,
    });
    let [theirs, ours] = [UPSTREAM, PORT].map(|side| {
        let (traced, users) = (
            sides[side],
            sides[side].reach(&roots(outputs, side), |_| true),
        );
        let is_flat = |&id: &NodeId| {
            matches!(traced.node(id).what, What::Varying(_)) && traced.graph.args(id).len() == 1
        };
        traced
            .ids()
            .filter(is_flat)
            .filter(|&id| users[id as usize].is_some())
            .collect::<Vec<_>>()
    });
    // The port's vertex shader is right if upstream's makes the same value for some vertex.
    let is_provoked = |&[theirs, ours]: &[NodeId; 2]| {
        let made = sides[PORT].graph.args(ours)[0];
        !are_equal(
            sides[UPSTREAM].node(theirs).number,
            sides[PORT].node(ours).number,
        ) && sides[UPSTREAM].present.contains(&sides[PORT].name(made))
    };
    let mut pairs = theirs.into_iter().zip(ours).map(<[NodeId; 2]>::from);
    pairs
        .find(is_provoked)
        .filter(|_| first_corners[UPSTREAM] != first_corners[PORT])
}

/// The depth of a corner that only the port has before the near plane, in a triangle that only upstream draws.
fn clipped(sides: [&Traced; 2]) -> Option<[NodeId; 2]> {
    let [theirs, ours] = sides.map(|traced| {
        let is_triangle = move |&id: &NodeId| matches!(traced.node(id).what, What::Covers(_));
        traced.ids().filter(is_triangle)
    });
    let numbers =
        |pair: [NodeId; 2]| [UPSTREAM, PORT].map(|side| sides[side].node(pair[side]).number);
    let mut pairs = theirs.zip(ours).map(<[NodeId; 2]>::from);
    let triangle = pairs.find(|&pair| numbers(pair) == [1.0, 0.0])?;
    let part =
        |index: usize| [UPSTREAM, PORT].map(|side| sides[side].graph.args(triangle[side])[index]);
    // The reference has moved OpenGL's depth to halfway between it and `w`.
    let is_unmapped = |corner: &usize| {
        let ([theirs, ours], [_, w]) = (numbers(part(corner + 2)), numbers(part(corner + 3)));
        ours < 0.0 && (theirs - (ours + w) / 2.0).abs() <= 1e-6 * w.abs()
    };
    Some(part([0, 4, 8].into_iter().find(is_unmapped)? + 2))
}

/// A constant that upstream does not have, among what only the port computes on the way to a node.
fn foreign_constant(sides: [&Traced; 2], id: NodeId) -> Option<(NodeId, NodeId)> {
    let port = sides[PORT];
    let users = port.dependencies(id, |id| !port.shares(id, sides[UPSTREAM]));
    let is_foreign = |&(id, _): &(NodeId, NodeId)| {
        let node = port.node(id);
        let mut theirs = sides[UPSTREAM].graph.nodes.iter();
        matches!(node.what, What::Constant(_))
            && is_distinctive(node.number)
            && theirs.all(|other| other.number.abs() != node.number.abs())
    };
    users.into_iter().skip(1).filter(is_foreign).min()
}

/// Where each side converts one texel and they take different channels of it: the picks.
fn other_channel(sides: [&Traced; 2], nodes: [NodeId; 2]) -> Option<([NodeId; 2], [u32; 2])> {
    let [theirs, ours] = [UPSTREAM, PORT].map(|side| sides[side].converted_from(nodes[side]));
    let (theirs, ours) = (theirs?, ours?);
    let (
        What::Read {
            cell: their_cell, ..
        },
        What::Read { cell: our_cell, .. },
    ) = (
        sides[UPSTREAM].node(theirs.0).what,
        sides[PORT].node(ours.0).what,
    )
    else {
        return None;
    };
    let channels = [their_cell.channel as u32, our_cell.channel as u32];
    // The first swizzle that takes another channel than upstream's is the wrong one.
    let wrong = ours
        .1
        .into_iter()
        .find(|&pick| sides[PORT].node(pick).what != What::Pick(channels[UPSTREAM]))?;
    (their_cell.at == our_cell.at && channels[UPSTREAM] != channels[PORT])
        .then_some(([theirs.0, wrong], channels))
}
