// Tells a manifest that was removed on purpose from one whose file could not be used, for example
// because the step that renders it failed and left it empty.
import { basename, dirname } from 'node:path/posix'
import { objectIdOf } from '../model/object.js'
import type { Note } from '../model/problem.js'
import { formatList } from '../model/text.js'
import { idsOf, type ResolvedObject } from '../plan/plan.js'
import type { RecordedMember } from './record.js'

export interface SkippedInputCheck {
  /** The files, links and folders that yielded no object. */
  skippedInputs: readonly string[]
  /** The release's members before this run. */
  recorded: readonly RecordedMember[]
  remaining: readonly ResolvedObject[]
  toDelete: readonly ResolvedObject[]
}

/** Returns a warning if nothing may be pruned, because a skipped input held members or may have. */
export function findSkippedInputWarning(check: SkippedInputCheck): Note | undefined {
  const { skippedInputs, recorded, remaining, toDelete } = check
  const currentFolders = new Set(
    remaining.flatMap(({ manifest }) => (manifest.input ? dirname(manifest.input) : [])),
  )
  const covers = (skipped: string, input: string): boolean =>
    `${input}/`.startsWith(`${skipped}/`) ||
    // The files may be rendered to a new temporary folder in each run, so then the name has to do.
    (!currentFolders.has(dirname(input)) && input.split('/').includes(basename(skipped)))
  const inputs = [...new Set(recorded.flatMap(({ input }) => input ?? []))]
  const emptied = skippedInputs.filter((skipped) => inputs.some((input) => covers(skipped, input)))
  if (emptied.length > 0) {
    return {
      message: `nothing is pruned, because an input that held objects of this release was skipped: ${formatList(emptied)}`,
      detail: 'It is empty, has no Kubernetes object in it, or is a broken link.',
      next: 'check the step that writes it. If its objects are meant to go, delete it and deploy again.',
    }
  }

  const deletedIds = new Set(idsOf(toDelete))
  const hasUnknownInput = recorded.some(
    (member) => member.input === undefined && deletedIds.has(objectIdOf(member)),
  )
  if (!hasUnknownInput || skippedInputs.length === 0) return undefined
  return {
    message: `nothing is pruned, because a skipped input may have held objects of this release: ${formatList(skippedInputs)}`,
    detail: 'The release record does not say which files the removed objects came from.',
    next: 'if it should hold manifests, check the step that writes it. Otherwise exclude it with a "!PATH" entry in manifests.',
  }
}
