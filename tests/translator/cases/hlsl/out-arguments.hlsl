// An `out` or `inout` argument is converted on its way in and on its way back.
// expect: 2 1 2 7 9
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }
void give(out float x) { x = 2.75; }
void wide(out float4 v) { v = float4(1, 2, 3, 4); }
void twice(inout float x) { x *= 2.5; }

[numthreads(1, 1, 1)]
void main() {
    int whole, three = seed(3);
    float2 narrow;
    give(whole); wide(narrow); twice(three);
    float2x2 m = 0;
    m._m00_m11 = float2(4, 5) * seed(1);
    put(0, whole); put(1, narrow.x); put(2, narrow.y); put(3, three); put(4, m[0][0] + m[1][1] + m[0][1]);
}
