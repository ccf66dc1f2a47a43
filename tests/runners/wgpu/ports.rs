//! Each port's runner repeats the oracle's free run.

use shaderport::host::Format;
use shaderport_oracle::testing::runner::{MeasuredShape, Texels};

use crate::host::Made::{Buffer, Texture};
use crate::host::{Host, Made, objects_made_by};
use crate::recording::{Frame, Recording, generated_project, gpu, psnr};
use crate::{
    atomic, awkward, frugal, glow, hosted, lamps, locks, mesh, pushed, pyramid, sprite, temporal,
};

/// The least PSNR of every texture and buffer in every frame, and the share of texels that it leaves out.
type Likeness = (f64, f64);

const EXACT: Likeness = (f64::INFINITY, 0.0);
/// A mean of four texels that lies halfway between two steps may be rounded either way, and a `discard` may hang on it.
const WITH_GENERATED_LEVELS: Likeness = (60.0, 0.001);

/// What a test needs to know of one port's runner.
trait Driver: Sized {
    const FEATURES: wgpu::Features;

    fn start(host: &Host, frame: &Frame) -> Self;
    fn follow(&mut self, frame: &Frame);
    /// Gives the number of GPU objects that the runner made.
    fn record(
        &mut self,
        host: &Host,
        recording: &Recording,
        frame: &Frame,
        encoder: &mut wgpu::CommandEncoder,
    ) -> usize;
    fn made(&self) -> Vec<(&'static str, Made<'_>)>;
}

macro_rules! driver {
    ($port:ident, |$host:ident, $recording:pat_param, $frame:ident| $inputs:expr, $facts:expr, |$runner:ident| $made:expr) => {
        impl Driver for $port::Runner {
            const FEATURES: wgpu::Features = $port::FEATURES;

            fn start(host: &Host, frame: &Frame) -> Self {
                Self::new(
                    &host.device,
                    &host.queue,
                    frame.render_size,
                    frame.output_size,
                )
                .unwrap()
            }

            fn follow(&mut self, frame: &Frame) {
                self.resize(frame.render_size, frame.output_size).unwrap();
            }

            fn record(
                &mut self,
                $host: &Host,
                $recording: &Recording,
                $frame: &Frame,
                encoder: &mut wgpu::CommandEncoder,
            ) -> usize {
                let mut encode = |inputs| {
                    objects_made_by(|| assert!(self.encode(encoder, inputs, &$facts).is_ok()))
                };
                encode(&$inputs)
            }

            fn made(&self) -> Vec<(&'static str, Made<'_>)> {
                let $runner = self;
                $made.into()
            }
        }
    };
}

fn temporal_frame(frame: &Frame) -> temporal::Frame {
    temporal::Frame {
        jitter: frame.numbers("jitter"),
        reset: frame.flag("reset"),
        near: frame.number("near"),
        far: frame.number("far"),
    }
}

driver!(
    temporal,
    |host, _, frame| temporal::Inputs {
        scene_color: &host.texture(frame, "SceneColor"),
        scene_depth: &host.texture(frame, "SceneDepth"),
        scene_velocity: &host.texture(frame, "SceneVelocity"),
    },
    temporal_frame(frame),
    |runner| [
        ("guide", Texture(runner.guide())),
        ("resolved", Texture(runner.resolved()))
    ]
);

driver!(
    locks,
    |host, _, frame| locks::Inputs {
        scene_color: &host.texture(frame, "SceneColor"),
        opaque_color: &host.texture(frame, "OpaqueColor"),
        scene_depth: &host.texture(frame, "SceneDepth"),
        scene_velocity: &host.texture(frame, "SceneVelocity"),
    },
    locks::Frame {
        jitter: frame.numbers("jitter"),
        reset: frame.flag("reset"),
        near: frame.number("near"),
        far: frame.number("far"),
        tan_half_fov: frame.numbers("tan_half_fov"),
        exposure: frame.number("exposure"),
        previous_exposure: frame.number("previous_exposure"),
        view_to_previous_view: frame.numbers("view_to_previous_view"),
        previous_view_to_view: frame.numbers("previous_view_to_view"),
        with_reactive: !frame.absent,
    },
    |runner| [
        ("reactive", Texture(runner.reactive())),
        ("locks", Texture(runner.locks())),
        ("guide", Texture(runner.guide())),
        ("resolved", Texture(runner.resolved())),
        ("radiance", Texture(runner.radiance())),
        ("claims", Buffer(runner.claims())),
    ]
);

driver!(
    sprite,
    |host, recording, frame| sprite::Inputs {
        atlas: &host.texture(frame, "Atlas"),
        backdrop: &host.texture(frame, "Backdrop"),
        draw_sprite: &host.draw(recording, frame, "sprite"),
    },
    sprite::Frame {},
    |runner| [("screen", Texture(runner.screen()))]
);

driver!(
    mesh,
    |host, recording, frame| mesh::Inputs {
        albedo: &host.levels_of(frame, "Albedo", 1),
        surface: &host.texture(frame, "Surface"),
        sky: &host.texture(frame, "Sky"),
        draw_shadow: &host.draw(recording, frame, "shadow"),
        draw_lit: &host.draw(recording, frame, "lit"),
    },
    mesh::Frame {
        view: frame.numbers("view"),
        camera_position: frame.numbers("camera_position"),
        light_position: frame.numbers("light_position"),
        projection: frame.oracle.calls["lit"].uniforms["projection"][..]
            .try_into()
            .unwrap(),
        light_from_world: frame.numbers("lightFromWorld"),
        bones: frame.numbers("bones"),
        sky_strength: frame.number("skyStrength"),
    },
    |runner| [
        ("shadow", Texture(runner.shadow())),
        ("screen", Texture(runner.screen())),
        ("depth", Texture(runner.depth())),
    ]
);

driver!(
    lamps,
    |host, _, frame| lamps::Inputs {
        albedo: &host.texture(frame, "Albedo"),
        lamps: &host.buffer(frame, "Lamps"),
    },
    lamps::Frame {},
    |runner| [
        ("lit", Texture(runner.lit())),
        ("masks", Buffer(runner.masks())),
    ]
);

driver!(
    pyramid,
    |host, _, frame| pyramid::Inputs {
        scene: &host.texture(frame, "Scene")
    },
    pyramid::Frame {},
    |runner| [
        ("chain", Texture(runner.chain())),
        ("finished", Texture(runner.finished())),
        ("meter", Texture(runner.meter())),
        ("bloom", Texture(runner.bloom())),
        ("display", Texture(runner.display())),
    ]
);

driver!(
    frugal,
    |host, _, frame| frugal::Inputs {
        scene: &host.texture(frame, "Scene")
    },
    frugal::Frame {
        reset: frame.flag("reset")
    },
    |runner| [("shown", Texture(runner.shown()))]
);

driver!(
    pushed,
    |host, _, frame| pushed::Inputs {
        scene: &host.texture(frame, "Scene")
    },
    pushed::Frame {
        reset: frame.flag("reset")
    },
    |runner| [
        ("first", Texture(runner.first())),
        ("second", Texture(runner.second()))
    ]
);

driver!(
    awkward,
    |host, _, frame| awkward::Inputs {
        self_: &host.texture(frame, "self"),
        mask: Some(&host.texture(frame, "mask")).filter(|_| !frame.absent),
        weights: &host.buffer(frame, "weights"),
    },
    awkward::Frame {
        jitter: frame.numbers("jitter"),
        frame: frame.number("frame") as u32,
        time: frame.number("time"),
        reset: frame.flag("reset"),
        near: frame.number("near"),
        far: frame.number("far"),
        tan_half_fov: frame.numbers("tan_half_fov"),
        view: frame.numbers("view"),
        model: frame.numbers("model"),
        camera_position: frame.numbers("camera_position"),
        lights_1_color: frame.numbers("lights[1].color"),
        match_: frame.flag("match"),
        frame_2: frame.uniform("frame")[0] as u32,
        offset: frame.numbers("offset").map(|part| part as i32),
    },
    |runner| [
        ("falloff", Texture(runner.falloff())),
        ("packed", Texture(runner.packed())),
        ("new", Texture(runner.new_())),
        ("volume", Texture(runner.volume())),
        ("short", Texture(runner.short())),
        ("handed", Texture(runner.handed())),
        ("class", Texture(runner.class_())),
        ("mean", Texture(runner.mean())),
        ("encode", Texture(runner.encode_())),
        ("counts", Buffer(runner.counts())),
        ("sums", Buffer(runner.sums())),
    ]
);

driver!(
    atomic,
    |host, _, frame| atomic::Inputs {
        given: &host.texture(frame, "Given")
    },
    atomic::Frame {},
    |runner| [
        ("counts", Texture(runner.counts())),
        ("peaks", Texture(runner.peaks()))
    ]
);

driver!(
    glow,
    |host, _, frame| glow::Inputs {
        scene: &host.texture(frame, "Scene")
    },
    glow::Frame {
        threshold: frame.number("threshold"),
        turns: frame.number("turns") as i32,
        tint: frame.numbers("tint"),
        strength: frame.number("strength"),
    },
    |runner| [
        ("glow", Texture(runner.glow())),
        ("wider", Texture(runner.wider())),
        ("lit", Buffer(runner.lit())),
        ("workgroups", Buffer(runner.workgroups())),
    ]
);

fn hosted_frame(frame: &Frame) -> hosted::Frame {
    hosted::Frame {
        frame: frame.number("frame") as u32,
        delta_time: frame.number("delta_time"),
        reset: frame.flag("reset"),
        rounds: frame.number("rounds") as i32,
        marked: frame.flag("marked"),
    }
}

driver!(
    hosted,
    |host, _, frame| hosted::Inputs {
        in_: &host.texture(frame, "In"),
        keys: &host.buffer(frame, "keys")
    },
    hosted_frame(frame),
    |runner| [
        ("trail", Texture(runner.trail())),
        ("total", Texture(runner.total())),
        ("shown", Texture(runner.shown())),
        ("scratch", Buffer(runner.scratch())),
        ("quads", Buffer(runner.quads())),
    ]
);

fn repeats_the_oracle<R: Driver>(recording: &Recording, (least, ignored): Likeness) {
    let host = Host::with(R::FEATURES);
    let mut runner = R::start(&host, &recording.frames[0]);
    let mut objects = Vec::new();
    for (index, frame) in recording.frames.iter().enumerate() {
        runner.follow(frame);
        let mut encoder = host.encoder();
        objects.push(runner.record(&host, recording, frame, &mut encoder));
        host.queue.submit([encoder.finish()]);
        let names: Vec<_> = runner.made().into_iter().map(|(name, _)| name).collect();
        let mut shown = recording.names(false);
        // `awkward` leaves the first out of `runner-textures`, and the second is in the order of atomics.
        let port = recording.description.name.as_str();
        shown.retain(|name| ![("awkward", "scratch"), ("glow", "listed")].contains(&(port, name)));
        shown.retain(|&name| port != "frugal" || name == "shown");
        assert_eq!(names, shown);
        for (name, made) in runner.made() {
            let found = psnr(&recording.expected(frame, name), host.read(made), ignored);
            assert!(found >= least, "`{name}` in frame {index}: {found} dB");
        }
    }
    // A long history has no steady frame before the resize.
    let mut steady = objects[..8].iter().skip(recording.first_frames());
    assert!(
        objects[0] > 0 && steady.all(|made| *made == 0),
        "{objects:?}"
    );
}

fn bundled<R: Driver>(name: &str, likeness: Likeness) {
    let _gpu = gpu();
    repeats_the_oracle::<R>(&Recording::of(&generated_project(), name), likeness);
}

#[test]
fn temporal_is_bit_for_bit_the_verified_port() {
    bundled::<temporal::Runner>("temporal", EXACT);
}

#[test]
fn locks_is_bit_for_bit_the_verified_port() {
    bundled::<locks::Runner>("locks", EXACT);
}

#[test]
fn sprite_is_bit_for_bit_the_verified_port() {
    bundled::<sprite::Runner>("sprite", EXACT);
}

#[test]
fn lamps_is_given_its_packed_cbuffer_as_the_verified_port_is() {
    bundled::<lamps::Runner>("lamps", EXACT);
}

#[test]
fn pyramid_is_bit_for_bit_the_verified_port() {
    bundled::<pyramid::Runner>("pyramid", EXACT);
}

#[test]
fn shared_memory_resident_buffers_and_spared_clears_change_no_bit() {
    bundled::<frugal::Runner>("frugal", EXACT);
    let _gpu = gpu();
    let (recording, host) = (
        Recording::resizing(&generated_project(), "frugal"),
        Host::new(),
    );
    let mut runner = frugal::Runner::start(&host, &recording.frames[0]);
    for frame in &recording.frames {
        let mut encoder = host.encoder();
        runner.set_render_size(frame.render_size).unwrap();
        runner.record(&host, &recording, frame, &mut encoder);
        host.queue.submit([encoder.finish()]);
        assert!(host.read(Texture(runner.shown())) == frame.oracle.stored["shown"].bytes);
    }
}

#[test]
fn immediates_reach_each_pass_as_verified() {
    assert_eq!(pushed::LIMITS.max_immediate_size, 16);
    bundled::<pushed::Runner>("pushed", EXACT);
}

#[test]
fn glow_is_bit_for_bit_the_verified_port() {
    bundled::<glow::Runner>("glow", EXACT);
}

#[test]
fn history_resets_turns_and_indirect_draws_are_as_verified() {
    bundled::<hosted::Runner>("hosted", EXACT);
}

#[test]
fn work_in_place_ends_in_the_hosts_own_buffer_and_only_within_the_ranges() {
    let _gpu = gpu();
    let (recording, host) = (Recording::of(&generated_project(), "hosted"), Host::new());
    let frame = &recording.frames[0];
    let (mut runner, mut encoder) = (hosted::Runner::start(&host, frame), host.encoder());
    let inputs = hosted::Inputs {
        in_: &host.texture(frame, "In"),
        keys: &host.buffer(frame, "keys"),
    };
    let mut facts = hosted_frame(frame);
    assert_eq!((facts.rounds, hosted::ROUNDS_DEFAULT), (3, 3));
    runner.encode(&mut encoder, &inputs, &facts).unwrap();
    facts.rounds = 5;
    let error = runner.encode(&mut encoder, &inputs, &facts).unwrap_err();
    assert_eq!(error.to_string(), "`rounds` must be from 0 to 4, not 5");
    host.queue.submit([encoder.finish()]);
    assert!(host.read(Buffer(inputs.keys)) == frame.oracle.stored["keys"].bytes);
}

#[test]
fn mesh_is_the_verified_port() {
    bundled::<mesh::Runner>("mesh", WITH_GENERATED_LEVELS);
}

#[test]
fn tables_levels_copies_and_awkward_names_are_as_verified() {
    let _gpu = gpu();
    repeats_the_oracle::<awkward::Runner>(
        &Recording::of(&generated_project(), "awkward"),
        WITH_GENERATED_LEVELS,
    );
}

#[test]
fn atomics_on_textures_are_as_verified() {
    let _gpu = gpu();
    repeats_the_oracle::<atomic::Runner>(&Recording::of(&generated_project(), "atomic"), EXACT);
}

#[test]
fn frames_that_share_a_submission_keep_their_own_uniforms() {
    let _gpu = gpu();
    let (recording, host) = (Recording::of(&generated_project(), "temporal"), Host::new());
    let frames = &recording.frames[..8];
    let mut runner = temporal::Runner::start(&host, &frames[0]);
    let mut encoder = host.encoder();
    for frame in frames {
        // The same texture could not hold two frames.
        host.forget_inputs();
        runner.record(&host, &recording, frame, &mut encoder);
    }
    host.queue.submit([encoder.finish()]);
    assert!(host.read(Texture(runner.resolved())) == frames[7].oracle.stored["resolved"].bytes);
}

#[test]
fn temporal_is_bit_for_bit_the_verified_port_as_its_render_size_changes() {
    let _gpu = gpu();
    let (recording, host) = (
        Recording::resizing(&generated_project(), "temporal"),
        Host::new(),
    );
    let mut runner = temporal::Runner::start(&host, &recording.frames[0]);
    for frame in &recording.frames {
        let mut encoder = host.encoder();
        runner.set_render_size(frame.render_size).unwrap();
        runner.record(&host, &recording, frame, &mut encoder);
        host.queue.submit([encoder.finish()]);
        assert!(host.read(Texture(runner.resolved())) == frame.oracle.stored["resolved"].bytes);
    }
    let widths = Vec::from_iter(recording.frames.iter().map(|own| own.render_size[0]));
    assert_eq!(widths, [109, 81, 95, 109]);
}

#[test]
fn the_jitter_is_the_sequence_that_was_verified() {
    let _gpu = gpu();
    let (recording, host) = (Recording::of(&generated_project(), "temporal"), Host::new());
    let runner = temporal::Runner::start(&host, &recording.frames[0]);
    for (index, frame) in (0..).zip(&recording.frames[..8]) {
        // The oracle moves its samples off the edges of texels by a hair.
        approx::assert_abs_diff_eq!(
            &runner.jitter(index)[..],
            &frame.numbers::<2>("jitter")[..],
            epsilon = 0.004
        );
        assert_eq!(runner.jitter(index), temporal::jitter_at(2.0, index + 32));
    }
}

#[test]
fn a_wrong_input_or_size_is_an_error_that_names_it() {
    let _gpu = gpu();
    let (recording, host) = (Recording::of(&generated_project(), "temporal"), Host::new());
    let frame = &recording.frames[0];
    let mut runner = temporal::Runner::start(&host, frame);
    let [width, height] = frame.render_size;
    let sampled = wgpu::TextureUsages::TEXTURE_BINDING;
    for (size, format, usage, message) in [
        (
            [8, 4],
            Format::R32Float,
            sampled,
            format!("be {width}x{height}, not 8x4"),
        ),
        (
            [width, height],
            Format::Rgba8Unorm,
            sampled,
            "be R32Float, not Rgba8Unorm".into(),
        ),
        (
            [width, height],
            Format::R32Float,
            wgpu::TextureUsages::COPY_DST,
            "allow".into(),
        ),
    ] {
        let inputs = temporal::Inputs {
            scene_color: &host.texture(frame, "SceneColor"),
            scene_depth: &host.create(
                &Texels::zeroed(size.into(), format, MeasuredShape::FLAT),
                usage,
            ),
            scene_velocity: &host.texture(frame, "SceneVelocity"),
        };
        let mut encoder = host.encoder();
        let error = runner
            .encode(&mut encoder, &inputs, &temporal_frame(frame))
            .unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with(&format!("`SceneDepth` must {message}")),
            "{error}"
        );
    }
    let error = runner.resize([64, 64], [0, 64]).unwrap_err().to_string();
    assert!(error.starts_with("`resolved` would be 0x64"), "{error}");
    assert_eq!(runner.resolved().width(), frame.output_size[0]);
}
