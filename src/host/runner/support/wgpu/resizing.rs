fn check_render_size(size: [f64; 2], largest: Option<[f64; 2]>) -> Result<(), Error> {
    let [width, height] = size;
    let problem = match largest {
        _ if width.min(height) < 1.0 => "be empty".into(),
        Some([x, y]) if width > x || height > y => format!("exceed the largest, which is {x}x{y}"),
        _ => return Ok(()),
    };
    let problem = format!("a render size of {width}x{height} would {problem}");
    Err(Error(problem))
}

/// One like `old` at another size. For an input that makes no GPU object.
fn resized_texture(
    gpu: &Gpu,
    old: &Texture,
    size: [f64; 2],
    layers: f64,
    levels: f64,
) -> Result<Texture, Error> {
    let shape = Shape {
        size,
        layers,
        levels,
        ..old.shape
    };
    let mut texture = Texture::with_blank(gpu, old.name, shape, Some(&old.blank))?;
    if !old.is_input {
        texture.allocate(gpu);
    }
    Ok(texture)
}

/// Readies `new` to take the place of `old`. With `keeps_contents`, the next frame resamples those.
fn succeed_texture(_: &Gpu, old: &Texture, mut new: Texture, keeps_contents: bool) -> Texture {
    let is_included = old.current != old.blank;
    new.include(is_included);
    if keeps_contents && is_included {
        // If no frame has come since the last change, the contents are still in the texture before.
        new.pending = old.pending.clone().or_else(|| Some(old.region()));
    }
    new
}

/// Draws what a texture held at the last render size into it. Before the first frame it held nothing.
fn resample_history(
    gpu: &mut Gpu,
    encoder: &mut wgpu::CommandEncoder,
    texture: &mut Texture,
    is_new: bool,
) {
    if let Some(old) = texture.pending.take().filter(|_| !is_new) {
        copy_region(gpu, encoder, &old, &texture.region());
    }
}
