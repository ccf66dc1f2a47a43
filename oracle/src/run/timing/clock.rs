//! GPU timestamps around a run of identical passes.

use wgpu::BufferUsages;

use shaderport_plan::wiring::Wiring;
use shaderport_webgpu::copier::Spared;

use super::copies::Copies;
use crate::backend::call::Call;
use crate::backend::gpu::WgpuProgram;
use crate::backend::gpu::runner::{Download, upload_buffer};

const NANOSECONDS_PER_MILLISECOND: f64 = 1e6;

/// Runs a pass once untimed, which absorbs the switch from the other side, and then so many times.
/// Gives milliseconds per run.
pub(crate) type Stopwatch<'a> = Box<dyn Fn(u32) -> Result<f64, String> + 'a>;

impl WgpuProgram {
    pub(super) fn stopwatch<'a>(
        &'a self,
        wiring: &'a Wiring,
        call: &'a Call,
        spared: &[Spared],
    ) -> Result<Stopwatch<'a>, String> {
        let gpu = &self.pipeline.gpu;
        let (device, queue) = (&gpu.device, &gpu.queue);
        let staged = self.stage(wiring, call);
        let resources = self.work(wiring, call, &staged).0.resources;
        let bound = gpu.guard(|| self.pipeline.bind(&resources, self.command(wiring, call)))?;
        let copies = gpu.guard(|| Copies::new(self, wiring, call, &bound.buffers, spared))?;
        // The ends of the untimed pass and of the last one.
        let measure = move |repeats| {
            let queries = device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 4,
            });
            let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
            let resolved = upload_buffer(gpu, &[0; 32], usage);
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut encode = |repeats, first_query: Option<u32>| {
                copies.load(&mut encoder);
                bound.encode(&mut encoder, repeats, first_query.map(|at| (&queries, at)));
                copies.store(&mut encoder);
            };
            encode(1, Some(0));
            if copies.is_empty() {
                encode(repeats, Some(2));
            } else {
                (1..repeats).for_each(|_| encode(1, None));
                encode(1, Some(2));
            }
            encoder.resolve_query_set(&queries, 0..4, &resolved, 0);
            let download = Download::of_buffer(gpu, &mut encoder, &resolved);
            let bytes = Download::read(gpu, encoder, vec![download])?
                .remove(0)
                .bytes;
            let [_, start, _, end]: [u64; 4] = bytemuck::pod_read_unaligned(&bytes);
            let nanoseconds =
                end.saturating_sub(start) as f64 * f64::from(queue.get_timestamp_period());
            Ok(nanoseconds / NANOSECONDS_PER_MILLISECOND / f64::from(repeats))
        };
        Ok(Box::new(move |repeats| gpu.guard(|| measure(repeats))))
    }
}
