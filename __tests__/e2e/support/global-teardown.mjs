export default async function tearDown() {
  await globalThis.lab?.stop()
  const missingPrerequisite = process.env.KUBE_ROLLOUT_NO_LAB
  // The notice is printed here so that it appears below Jest's totals, where people look.
  if (missingPrerequisite) {
    console.error(
      `\nSKIPPED: every cluster test. The lab cannot run here: ${missingPrerequisite}.\n`,
    )
  }
}
