/** Maps `items` with the async function `run`, which runs in at most `lanes` calls at once. */
export async function mapInLanes(items, lanes, run) {
  const results = []
  const queue = items.entries()
  async function runLane() {
    for (const [index, item] of queue) results[index] = await run(item)
  }
  await Promise.all(Array.from({ length: lanes }, runLane))
  return results
}
