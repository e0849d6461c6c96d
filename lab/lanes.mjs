/**
 * Maps `items` with the async function `run`, which runs in at most `lanes` calls at once. If a call
 * throws, no more are started, and those in progress finish first so that they can clean up.
 */
export async function mapInLanes(items, lanes, run) {
  const results = []
  const errors = []
  const queue = items.entries()
  async function runLane() {
    for (const [index, item] of queue) {
      if (errors.length > 0) return
      results[index] = await run(item).catch((error) => errors.push(error))
    }
  }
  await Promise.all(Array.from({ length: lanes }, runLane))
  if (errors.length > 0) throw errors[0]
  return results
}
