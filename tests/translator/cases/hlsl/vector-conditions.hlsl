// `?:`, `&&` and `!` work by component.
// expect: 1 20 3 1 0 1
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }

[numthreads(1, 1, 1)]
void main() {
    float3 a = float3(seed(1), 2, 3);
    float3 chosen = a != 2 ? a : 20;
    bool3 both = a > 1 && a < 3, neither = !(a - 1);
    put(0, chosen.x); put(1, chosen.y); put(2, chosen.z); put(3, both.y); put(4, both.z); put(5, neither.x);
}
