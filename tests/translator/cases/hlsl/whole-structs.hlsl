// A struct is copied out of a buffer and back with its matrices in the buffer's order. A variable may have its struct's name.
// expect: 1 3 2 4 2 1 9 2 4
struct Pose { float2x2 turn; };
struct Poses { int4 seeds; Pose first; float corner; Pose second; };
RWStructuredBuffer<Poses> Poses : register(u0);

[numthreads(1, 1, 1)]
void main() {
    Poses[0].first.turn = float2x2(Poses[0].seeds.y, 2, 3, 4);
    Poses whole = Poses[0];
    Pose copy = whole.first;
    Poses[0].corner = min(copy.turn[0][1], 1.#INF);
    float2x2 changed = Poses[0].first.turn;
    changed[1][0] = 9;
    copy.turn = changed;
    Poses[0].second = copy;
}
