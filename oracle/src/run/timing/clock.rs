//! GPU timestamps between the sections of a frame that runs again and again.

use wgpu::BufferUsages;

use super::commands::Command;
use crate::backend::gpu::Gpu;
use crate::backend::gpu::runner::{Download, upload_buffer};

const NANOSECONDS_PER_MILLISECOND: f64 = 1e6;
const QUERIES_PER_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize;
const QUERY_BYTES: usize = wgpu::QUERY_SIZE as usize;

/// A frame's commands in order, each with the section that its time counts towards.
pub(super) type Commands<'a> = Vec<(usize, Command<'a>)>;

/// Runs `frames` once untimed, which absorbs the switch from the other side, and then `repeats` times.
/// Gives the milliseconds per frame of each of `sections`. With only one, that is the whole frame.
pub(super) fn measure(
    gpu: &Gpu,
    frames: &[Commands<'_>],
    sections: usize,
    repeats: u32,
) -> Result<Vec<f64>, String> {
    let runs = frames
        .iter()
        .flat_map(|frame| frame.chunk_by(|a, b| a.0 == b.0 || sections == 1));
    let runs = Vec::from_iter(runs);
    let all = Vec::from_iter((0..=repeats).flat_map(|_| &runs));
    if all.is_empty() {
        return Ok(vec![0.0; sections]);
    }
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
    let resolved = upload_buffer(gpu, &vec![0; all.len() * QUERY_BYTES], usage);
    for (set, runs) in all.chunks(QUERIES_PER_SET).enumerate() {
        let count = runs.len() as u32;
        let queries = gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count,
        });
        for (query, run) in (0..).zip(runs) {
            for (at, (_, command)) in run.iter().enumerate() {
                command.encode(
                    &mut encoder,
                    (at + 1 == run.len()).then_some((&queries, query)),
                );
            }
        }
        let offset = set * QUERIES_PER_SET * QUERY_BYTES;
        encoder.resolve_query_set(&queries, 0..count, &resolved, offset as u64);
    }
    let download = Download::of_buffer(gpu, &mut encoder, &resolved);
    let bytes = Download::read(gpu, encoder, vec![download])?
        .remove(0)
        .bytes;
    let ends: Vec<u64> = bytemuck::pod_collect_to_vec(&bytes);
    let timed_frames = f64::from(repeats) * frames.len() as f64;
    let tick = f64::from(gpu.queue.get_timestamp_period()) / NANOSECONDS_PER_MILLISECOND;
    let (mut times, mut latest) = (vec![0.0; sections], ends[runs.len() - 1]);
    for (run, &end) in all.iter().zip(&ends).skip(runs.len()) {
        // Work that overlaps may end out of order.
        times[run[0].0 % sections] += end.saturating_sub(latest) as f64 * tick / timed_frames;
        latest = latest.max(end);
    }
    Ok(times)
}
