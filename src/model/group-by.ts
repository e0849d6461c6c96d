/** Like `Map.groupBy`, which Node 20 lacks, except that an item can be in any number of groups. */
export function groupBy<T, Key>(
  items: Iterable<T>,
  getKeys: (item: T) => readonly Key[],
): Map<Key, T[]> {
  const groups = new Map<Key, T[]>()
  for (const item of items) {
    for (const key of getKeys(item)) {
      const group = groups.get(key)
      if (group) group.push(item)
      else groups.set(key, [item])
    }
  }
  return groups
}
