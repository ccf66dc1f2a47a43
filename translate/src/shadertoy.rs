//! The GLSL that stands around a Shadertoy `mainImage`.
//!
//! Shadertoy counts rows from the bottom of a picture, and WebGPU from the top. The effect's code keeps the site's
//! coordinates, and they are converted where they meet the target and the textures.
//!
//! Everything here that follows the effect's code must survive its macros, so it has no swizzle and no short name.

use crate::tree::*;

pub(crate) const INPUTS: &str = "\
#version 300 es
#define HW_PERFORMANCE 1
uniform vec3 iResolution;
uniform float iTime;
uniform float iTimeDelta;
uniform float iFrameRate;
uniform int iFrame;
uniform float iChannelTime[4];
uniform vec3 iChannelResolution[4];
uniform vec4 iMouse;
uniform vec4 iDate;
uniform float iSampleRate;
#ifndef CHANNEL0_TYPE
#define CHANNEL0_TYPE sampler2D
#endif
uniform CHANNEL0_TYPE iChannel0;
#ifndef CHANNEL1_TYPE
#define CHANNEL1_TYPE sampler2D
#endif
uniform CHANNEL1_TYPE iChannel1;
#ifndef CHANNEL2_TYPE
#define CHANNEL2_TYPE sampler2D
#endif
uniform CHANNEL2_TYPE iChannel2;
#ifndef CHANNEL3_TYPE
#define CHANNEL3_TYPE sampler2D
#endif
uniform CHANNEL3_TYPE iChannel3;

// A channel holds its top row first.
vec2 shadertoyFlip(vec2 uv) { return vec2(uv.x, 1.0 - uv.y); }
vec3 shadertoyFlip(vec3 uv) { return vec3(uv.x, uv.z - uv.y, uv.z); }
vec4 shadertoyFlip(vec4 uv) { return vec4(uv.x, uv.w - uv.y, uv.zw); }
ivec2 shadertoyFlip(ivec2 texel, sampler2D channel, int level) {
    return ivec2(texel.x, textureSize(channel, level).y - 1 - texel.y);
}

";

/// Goes before the effect's code, to draw it with its top row first. It needs `iResolution`.
pub const UPRIGHT: &str = "\
// Shadertoy's Y points up, here and in `iMouse`. The target holds its top row first.
vec4 shadertoyFragCoord() {
    return vec4(gl_FragCoord.x, iResolution.y - gl_FragCoord.y, gl_FragCoord.zw);
}
#define gl_FragCoord shadertoyFragCoord()
#define dFdy(value) (-dFdy(value))

";

/// Goes after the effect's code. As on the site, the picture is opaque unless `SHADERTOY_BUFFER` is defined.
pub const ENTRY: &str = "
out vec4 shadertoyColor;

void main() {
    vec4 shadertoyPixel = vec4(0.0, 0.0, 0.0, 1.0);
    mainImage(shadertoyPixel, vec2(gl_FragCoord));
#ifdef SHADERTOY_BUFFER
    shadertoyColor = shadertoyPixel;
#else
    shadertoyColor = vec4(vec3(shadertoyPixel), 1.0);
#endif
}
";

/// Makes each read of a 2D channel count its rows from the last in memory.
///
/// Macros cannot do this: they do not know a channel's type, and a function would not keep an offset constant.
pub(crate) fn flip_channels(module: &mut Module) {
    let mut flips = module.function_ids();
    flips.retain(|&id| module[id].name == "shadertoyFlip");
    module.each_expr_mut(|module, read| {
        let Op::Texture(call) = read.op.clone() else {
            return;
        };
        let is_flat =
            matches!(read.args[0].ty, Type::Texture(ty) if ty.dimension == Dimension::Two);
        let Some(position) = call.index_of(Role::Position).filter(|_| is_flat) else {
            return;
        };
        let takes_position =
            |&&id: &&FunctionId| module[module[id].params[0]].ty == read.args[position].ty;
        let Some(&flip) = flips.iter().find(takes_position) else {
            return;
        };
        for (argument, role) in read.args.iter_mut().zip(&call.roles) {
            if matches!(role, Role::Offset | Role::GradientX | Role::GradientY) {
                let scalar = argument.ty.scalar().unwrap_or(Scalar::Int);
                let signs = [1, -1].map(|sign| Expr::int(sign).cast(scalar));
                let signs = Expr::construct(argument.ty.clone(), signs.into());
                let flipped = argument.take() * signs;
                argument.replace(flipped);
            }
        }
        let ty = read.args[position].ty.clone();
        let mut arguments = vec![read.args[position].take()];
        if let (TextureAction::Load, Some(level)) = (call.action, call.index_of(Role::Level)) {
            arguments.extend([
                read.args[0].again(),
                evaluate_once(module, &mut read.args[level]),
            ]);
        }
        read.args[position].replace(Expr::new(Op::Call(flip), arguments, ty));
    });
}

/// Gives the level for an earlier use, and leaves in its place an expression that does not evaluate it again.
fn evaluate_once(module: &mut Module, level: &mut Expr) -> Expr {
    if level.args.is_empty() && !matches!(level.op, Op::Call(_)) {
        return level.again();
    }
    let (value, local) = (level.take(), module.temporary("level", level.ty.clone()));
    level.replace(module.var(local));
    Expr::bind(local, value, module.var(local))
}
