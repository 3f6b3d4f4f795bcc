// A hash map with open addressing and linear probing.
#include "layer.h"

struct slot {
  const void* key;
  void* value;
};

static size_t home(const map* of, const void* key) {
  return (size_t)(((uint64_t)(uintptr_t)key * 0x9E3779B97F4A7C15u) >> 32) & (of->capacity - 1);
}

// The slot that holds `key`, or else the empty one where it would go.
static struct slot* find(const map* in, const void* key) {
  size_t at = home(in, key);
  while (in->slots[at].key && in->slots[at].key != key) at = (at + 1) & (in->capacity - 1);
  return &in->slots[at];
}

void* map_get(const map* from, const void* key) { return from->count ? find(from, key)->value : NULL; }

static bool grow(map* old) {
  map grown = {.capacity = old->capacity ? 2 * old->capacity : 64, .count = old->count};
  if (!(grown.slots = calloc(grown.capacity, sizeof *grown.slots))) return false;
  for (size_t at = 0; at < old->capacity; at++)
    if (old->slots[at].key) *find(&grown, old->slots[at].key) = old->slots[at];
  free(old->slots);
  *old = grown;
  return true;
}

bool map_put(map* into, const void* key, void* value) {
  if (!key || (2 * into->count >= into->capacity && !grow(into))) return false;
  struct slot* slot = find(into, key);
  into->count += !slot->key;
  *slot = (struct slot){key, value};
  return true;
}

void* map_take(map* from, const void* key) {
  if (!from->count) return NULL;
  struct slot* found = find(from, key);
  if (!found->key) return NULL;
  void* value = found->value;
  // Later entries move back into the gap, unless that would put them before their home.
  size_t mask = from->capacity - 1, gap = (size_t)(found - from->slots);
  for (size_t at = (gap + 1) & mask; from->slots[at].key; at = (at + 1) & mask) {
    if (((at - home(from, from->slots[at].key)) & mask) < ((at - gap) & mask)) continue;
    from->slots[gap] = from->slots[at];
    gap = at;
  }
  from->slots[gap] = (struct slot){0};
  from->count--;
  return value;
}
