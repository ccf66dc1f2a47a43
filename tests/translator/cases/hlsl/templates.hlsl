// A template is read for each type, number and buffer. A plain overload wins a tie.
// expect: 3 2.5 6 12 100 2
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }
template <typename T> T half_of(T x) { return x / 2; }
template <typename T, int N> T total(vector<T, N> v) { T sum = 0; for (int i = 0; i < N; i++) sum += v[i]; return sum; }
template <int BY> int times(int x) { return x * BY; }
uint half_of(uint x) { return 100; }
uint word(RWByteAddressBuffer from, uint index) { return from.Load(4 * index); }

[numthreads(1, 1, 1)]
void main() {
    put(0, half_of(7 * seed(1))); put(1, half_of(5.0 * seed(1))); put(2, total(int3(1, 2, seed(3))));
    put(3, times<4>(seed(3))); put(4, half_of(8u)); put(5, word(data, 2));
}
