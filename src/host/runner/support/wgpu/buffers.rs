struct StorageBuffer {
    name: &'static str,
    /// Absent where any size will do.
    bytes: Option<u64>,
    usage: wgpu::BufferUsages,
    current: wgpu::Buffer,
}

#[allow(dead_code)]
impl StorageBuffer {
    fn input(gpu: &Gpu, name: &'static str, bytes: Option<f64>, usage: wgpu::BufferUsages) -> Self {
        Self {
            name,
            usage,
            bytes: bytes.map(|bytes| 4 * u64::from(round_up(bytes / 4.0))),
            current: create_buffer(&gpu.device, name, 4, wgpu::BufferUsages::STORAGE),
        }
    }

    fn own(
        gpu: &Gpu,
        name: &'static str,
        bytes: f64,
        usage: wgpu::BufferUsages,
    ) -> Result<Self, Error> {
        let mut buffer = Self::input(gpu, name, Some(bytes), usage);
        let bytes = buffer.bytes.unwrap_or_default();
        if bytes == 0 {
            return Err(Error(format!("`{name}` would have no bytes")));
        }
        gpu.check_storage(name, bytes)?;
        let usage = usage | wgpu::BufferUsages::COPY_SRC;
        buffer.current = create_buffer(&gpu.device, name, bytes, usage);
        Ok(buffer)
    }

    /// Takes the host's buffer for this frame, if it is what the port was verified with.
    fn take(&mut self, gpu: &Gpu, given: &wgpu::Buffer) -> Result<(), Error> {
        let (name, size) = (self.name, given.size());
        if let Some(bytes) = self.bytes.filter(|bytes| *bytes != size) {
            let problem = format!("`{name}` must have {bytes} bytes, not {size}");
            return Err(Error(problem));
        }
        if let Some((missing, _)) = self.usage.difference(given.usage()).iter_names().next() {
            return Err(Error(format!("`{name}` must allow {missing}")));
        }
        gpu.check_storage(name, size)?;
        self.current = given.clone();
        Ok(())
    }

    fn all(&self) -> Bound {
        Bound::Buffer(self.current.clone())
    }

    fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.current, 0, None);
    }

    fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, to: &Self) {
        encoder.copy_buffer_to_buffer(&self.current, 0, &to.current, 0, None);
    }
}

/// `value` is given a word's index.
fn fill_buffer(gpu: &Gpu, buffer: &StorageBuffer, encoding: Encoding, value: impl Fn(f64) -> f64) {
    let word = |index| encode_number(value(index as f64), encoding, 32).to_le_bytes();
    let bytes: Vec<u8> = (0..buffer.current.size() / 4).flat_map(word).collect();
    gpu.queue.write_buffer(&buffer.current, 0, &bytes);
}

/// A uniform block, or the vertices of a full-screen triangle.
#[derive(Clone)]
struct Block {
    words: Vec<u32>,
    buffer: wgpu::Buffer,
}

#[allow(dead_code)]
impl Block {
    fn new(gpu: &Gpu, name: &str, bytes: u32, usage: wgpu::BufferUsages) -> Self {
        Self {
            words: vec![0; bytes as usize / 4],
            buffer: create_buffer(&gpu.device, name, bytes.into(), usage),
        }
    }

    fn floats(&mut self, offset: usize, values: &[f64]) {
        for (word, value) in self.words[offset / 4..].iter_mut().zip(values) {
            *word = (*value as f32).to_bits();
        }
    }

    fn integers(&mut self, offset: usize, values: &[f64]) {
        for (word, value) in self.words[offset / 4..].iter_mut().zip(values) {
            *word = *value as i64 as u32;
        }
    }

    fn set_immediates(&self, gpu: &mut Gpu) {
        gpu.immediates.clone_from(&self.words);
    }

    fn upload(&self, gpu: &mut Gpu, encoder: &mut wgpu::CommandEncoder) -> Bound {
        gpu.upload(encoder, &self.buffer, bytemuck::cast_slice(&self.words));
        Bound::Buffer(self.buffer.clone())
    }
}
