#version 450
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 corner;
layout(location = 2) in vec2 pixel;
layout(location = 0) out vec4 place;

void main() {
    place = vec4(corner, pixel);
    gl_Position = vec4(position, 0.0, 1.0);
}
