// A loop's variable outlives it, an `enum` counts on, and a static local keeps its value.
// expect: 3 2 6 2 12
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }
enum class Mode : uint { Low = 4, Mid = Low + 1, High };
int calls() { static int count = 0; return ++count; }

[numthreads(1, 1, 1)]
void main() {
    for (int i = 0; i < seed(3); i++) {}
    put(0, i);
    for (int i = 0; i < seed(2); i++) calls();
    put(1, i); put(2, (uint)Mode::High); put(3, calls() - 1); put(4, sizeof(float3));
}
