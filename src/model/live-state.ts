import type { ObjectRef } from './object.js'

/** One image of an object, before and after a write. `from` is missing if the container is new. */
export interface ImageChange {
  from?: string
  to: string
}

/** A Deployment, StatefulSet or DaemonSet as it is at the end of a run that did not complete. */
export interface LiveWorkload extends ObjectRef {
  /** Those of its current pod template, without init containers. */
  images: string[]
  /** Numbers of pods. `updated` counts those of the current template. */
  pods: { desired: number; total: number; updated: number; available: number }
  /** It existed before the run and should have pods, but none is available. */
  isDown: boolean
}

/** What a run that did not complete leaves running. */
export interface LiveState {
  workloads: LiveWorkload[]
  /** If a workload is down, how to roll back. */
  next?: string
}
