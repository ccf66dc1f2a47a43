vec4 blurred(vec2 uv) { return textureLod(Other, uv, 2.0); }
