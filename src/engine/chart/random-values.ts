// Reads what is needed to keep a chart's random values. The rules are in manifests/chart/random/.
import { findRandomFields, isSecretKey } from '../../manifests/chart/random/fields.js'
import { keepLiveText, keepLiveValues, withLiveTexts } from '../../manifests/chart/random/keep.js'
import type { ManifestFile } from '../../manifests/files/read.js'
import { findPosition } from '../../manifests/position.js'
import { groupKindOf } from '../../model/object.js'
import { findChecksumsOfLookups, keepChecksums } from './checksums.js'
import type { RenderContext } from './context.js'
import { objectsOf, readLive, refOf } from './objects.js'
import type { FirstRender } from './operation.js'
import type { ClusterRenderer } from './renderer.js'

/** Puts live values in place of generated ones. A second render shows which those are. */
export async function withLiveValues(
  context: RenderContext,
  renderer: ClusterRenderer,
  { operation, rendered }: FirstRender,
): Promise<ManifestFile> {
  const { clock, reporter, settings } = context
  const objects = objectsOf(rendered)
  const secrets = objects.filter((object) => groupKindOf(object) === 'Secret')
  // A watch applies nothing, and must not take a random value for someone else's change.
  const isWatch = settings.mode === 'watch'
  if (settings.mode === 'restart' || (secrets.length === 0 && !isWatch)) return rendered

  const fields = findRandomFields(objects, objectsOf(await renderer.render(operation)))
  const liveOf = await readLive(
    context,
    fields.map(({ object }) => object),
  )
  const { notes, checksums, others } = keepLiveValues(withLiveTexts(fields, liveOf), clock.date())
  const lookedUp = secrets.filter((secret) => renderer.hasRead(refOf(context, secret)))
  const ofLookups = await findChecksumsOfLookups(context, renderer, { objects, secrets: lookedUp })
  if (isWatch) {
    for (const field of [...checksums, ...ofLookups, ...others]) keepLiveText(field)
    return rendered
  }

  const generated = [...lookedUp, ...fields.filter(isSecretKey).map(({ object }) => object)]
  await keepChecksums(context, [...checksums, ...ofLookups], { objects, secrets: generated })
  for (const { level, object, path, ...note } of notes) {
    const source = rendered.documents.find(({ value }) => value === object)?.source
    const position = source && findPosition(source, path)
    reporter[level]({ ...note, object: refOf(context, object), position })
  }
  return rendered
}
