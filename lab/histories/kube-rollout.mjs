// Runs the built command on the manifests of many histories at once.
import { startCommand } from '../runner.mjs'

/**
 * Runs `verb` on `files`, a map from a history's name to its manifests, and returns a map from
 * that name to `{ action, errors, warnings }`. One rejected object stops a whole run, so
 * the run is repeated without the histories that had errors.
 */
export async function runKubeRollout(site, verb, files, { force = false } = {}) {
  const outcomes = new Map()
  let names = [...files.keys()]
  while (names.length > 0) {
    const manifests = names.flatMap((name) => files.get(name))
    const report = await runOnce(site, verb, manifests, force)
    for (const name of names) outcomes.set(name, outcomeOf(report, files.get(name)[0]))
    if (report.phase === 'Completed') break

    const remaining = names.filter((name) => outcomes.get(name).errors.length === 0)
    if (remaining.length === names.length) {
      throw new Error(`The ${verb} failed as a whole: ${JSON.stringify(report.errors)}`)
    }
    names = remaining
  }
  return outcomes
}

async function runOnce({ lab, namespace, folder }, verb, manifests, force) {
  const args = [verb, '-', '--json', '--namespace', namespace, '--timeout', '3m']
  const { stdout, log } = await startCommand({
    args: force ? [...args, '--force-conflicts', 'always'] : args,
    stdin: manifests.map((manifest) => JSON.stringify(manifest)).join('\n---\n'),
    workspace: folder,
    temp: folder,
    kubeconfig: lab.kubeconfig,
  }).done
  if (!stdout) throw new Error(`The ${verb} printed no report:\n${log}`)
  return JSON.parse(stdout)
}

function outcomeOf(report, { kind, metadata: { name } }) {
  const isSubject = (object) => object?.kind === kind && object.name === name
  const textOf = ({ message, detail, next }) => [message, detail, next].filter(Boolean).join('\n')
  return {
    action: report.resources.find(isSubject)?.action,
    errors: report.errors
      .filter(({ object }) => object?.name === name)
      .map((error) => `${error.reason}: ${textOf(error)}`),
    warnings: report.warnings.filter(({ object }) => isSubject(object)).map(textOf),
    // `changed` describes the whole run, so it is checked only when no object has changed.
    hasUnexplainedChange:
      report.changed && report.resources.every(({ action }) => action === 'Unchanged'),
  }
}
