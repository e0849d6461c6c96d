import { rulesFor } from '../../src/health/assess.js'
import { manifestOf } from '../../src/manifests/directives.js'
import type { LiveObject } from '../../src/model/object.js'
import { resolvedObject } from '../../src/model/plan.js'
import type { Look } from '../../src/watch/look.js'
import { Peers } from '../../src/watch/peers.js'
import { type AppliedObject, isAfterChange } from '../../src/watch/applied-object.js'
import { Tracker } from '../../src/watch/tracker.js'
import type { Limits, Verdict } from '../../src/watch/verdict.js'
import { around, at, type World } from '../health/cluster.js'
import { FakeClock } from '../support/fake-clock.js'

/** How an object and its surroundings stand at each second of the deploy. */
export type Story = (second: number) => World

export interface Part {
  story: Story
  /** The object before the deploy. Without it, the deploy created it. */
  before?: LiveObject
  /** `kube-rollout/…` annotations, without the prefix. */
  directives?: Record<string, string>
  look?: (second: number) => Partial<Look>
}

export interface Setting extends Partial<Limits> {
  /** ConfigMaps and Secrets that the deploy changed. */
  config?: LiveObject[]
}

export interface Ending {
  /** `Ready at 5`, `CrashLoop at 30`. */
  told: string
  verdict: Verdict
}

const STEP = 500

/** The value of the latest second that has come. */
export function timeline<T>(changes: Record<number, T>): (second: number) => T {
  return (second) => Object.entries(changes).findLast(([from]) => Number(from) <= second)![1]
}

export function limitsOf({ timeout = 3_600_000, ...limits }: Partial<Limits> = {}): Limits {
  return {
    progressDeadline: 600_000,
    failureGrace: 30_000,
    settle: 'auto',
    timeout,
    endsAt: timeout,
    localTime: (timestamp) => Date.parse(timestamp) - Date.parse(at(0)),
    ...limits,
  }
}

export function appliedOf(
  object: LiveObject,
  { before, directives = {} }: Partial<Part> = {},
): AppliedObject {
  const { apiVersion, kind, metadata } = object
  const annotations = Object.fromEntries(
    Object.entries(directives).map(([name, value]) => [`kube-rollout/${name}`, value]),
  )
  const manifest = manifestOf({ ...object, metadata: { ...metadata, annotations } })
  const managedFields = [
    { manager: 'kube-rollout', operation: 'Apply' as const, apiVersion, time: at(0) },
  ]
  const resource = { apiVersion, kind, plural: '', namespaced: true, hasStatus: true }
  return {
    ...resolvedObject({ resource, namespace: 'shop', name: metadata.name }, manifest),
    rules: rulesFor(manifest.object),
    live: { ...object, metadata: { ...metadata, managedFields } },
    before,
  }
}

export function lookAt(world: World, applied: AppliedObject, now: number): Look {
  return {
    live: world[0],
    around: around(world, {
      before: applied.before,
      isAfterChange: (time) => isAfterChange(applied, time),
    }),
    gone: false,
    listedAt: now,
    complete: true,
    seesPods: true,
  }
}

/** Judges the parts of one deploy side by side, until each has failed or all are at rest. */
export async function play(
  parts: Part[],
  { config = [], ...limits }: Setting = {},
): Promise<Ending[]> {
  const clock = new FakeClock()
  const peers = new Peers()
  for (const object of config) peers.noteApplied(appliedOf(object), 0)
  const players = parts.map((part) => {
    const applied = appliedOf(part.story(0)[0], part)
    const tracker = new Tracker(applied, limitsOf(limits), peers, 0)
    return { ...part, applied, tracker, ending: undefined as Ending | undefined }
  })
  for (; ; await clock.advance(STEP)) {
    const now = clock.now()
    for (const player of players.filter(({ ending }) => !ending?.verdict.problem)) {
      const look = {
        ...lookAt(player.story(now / 1000), player.applied, now),
        ...player.look?.(now / 1000),
      }
      const verdict = player.tracker.judge(look, now)
      const told = `${verdict.problem?.reason ?? verdict.state} at ${now / 1000}`
      if (verdict.state === 'Progressing') player.ending = undefined
      else if (verdict.state !== player.ending?.verdict.state) player.ending = { told, verdict }
    }
    const endings = players.flatMap(({ ending }) => ending ?? [])
    if (endings.length === parts.length) return endings
  }
}

/** How each part ends. */
export async function endOf(parts: Part | Part[], setting?: Setting): Promise<string> {
  return (await play([parts].flat(), setting)).map(({ told }) => told).join(', ')
}
