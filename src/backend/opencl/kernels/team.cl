// Teams of items that share a line, and fold what each has found. Adjacent items read adjacent
// elements: those of one line where lines are dense, and otherwise those of neighbouring lines.

typedef struct {
  int line;
  int count;  // of its elements; 0 past the last line, whose items must still meet the barriers
  int first;
  int stride;
  int lane;
  int lanes;
  int gap;  // between the items of two lanes
  bool leads;
} Team;

// Runs the statement that follows on this item's share: the element `i` of the line, which is `at`.
#define FOR_SHARE(team, i, at)                                                     \
  for (int i = team.lane, at = team.first + (uint)i * team.stride; i < team.count; \
       i += team.lanes, at = team.first + (uint)i * team.stride)

static Team join_team(struct Lines lines) {
  const int item = get_local_id(0);
  const int teams = (int)get_local_size(0) / lines.lanes;
  const bool is_dense = lines.inner == 1;
  const int line = (int)get_group_id(0) * teams + (is_dense ? item / lines.lanes : item % teams);
  const bool exists = line < lines.total;
  const int lane = is_dense ? item % lines.lanes : item / teams;
  const Team team = {
      line,
      exists ? lines.count : 0,
      exists ? line / lines.inner * lines.count * lines.inner + line % lines.inner : 0,
      lines.inner,
      lane,
      lines.lanes,
      is_dense ? 1 : teams,
      exists && lane == 0};
  return team;
}

// Every item of the group must call these, and gets its own team's result. Unless they are inlined,
// PoCL 3.1 may give all groups the same local memory.
#define DEFINE_FOLD(name, type, step)                                                           \
  __attribute__((always_inline)) static type name(Team team, local type* shared, int reduction, \
                                                  type own) {                                   \
    const int item = get_local_id(0);                                                           \
    shared[item] = own;                                                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                                               \
    for (int reach = team.lanes / 2; reach > 0; reach /= 2) {                                   \
      if (team.lane < reach) {                                                                  \
        shared[item] = step(reduction, shared[item], shared[item + reach * team.gap]);          \
      }                                                                                         \
      barrier(CLK_LOCAL_MEM_FENCE);                                                             \
    }                                                                                           \
    const type result = shared[item - team.lane * team.gap];                                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                                               \
    return result;                                                                              \
  }
DEFINE_FOLD(fold_team, float, fold)
DEFINE_FOLD(fold_team_integers, long, fold_integers)
