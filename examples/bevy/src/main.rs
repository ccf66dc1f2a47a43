//! Renders a moving scene at half size, upscales it, and saves a frame as upscaled.png.

mod scene;
#[allow(dead_code)]
#[path = "../../../shaders/temporal/runner.rs"]
mod temporal;
#[cfg(test)]
mod tests;
mod upscale;

fn main() -> image::ImageResult<()> {
    let step = std::time::Duration::from_secs(1) / 60;
    let mut app = scene::app([960, 540].into(), step, upscale::camera());
    app.add_plugins(upscale::plugin);
    scene::picture(app, 40).save("upscaled.png")
}
