// A matrix in a buffer lies by columns unless it is `row_major`, with no padding.
// expect: 1 4 2 5 3 6 1 2 3 4 5 6 14 32
struct Both { int4 seeds; float2x3 columns; row_major float2x3 rows; float2 product; };
RWStructuredBuffer<Both> both : register(u0);

[numthreads(1, 1, 1)]
void main() {
    both[0].columns = float2x3(both[0].seeds.y, 2, 3, 4, 5, 6);
    both[0].rows = both[0].columns;
    both[0].product = mul(both[0].columns, both[0].rows[0]);
}
