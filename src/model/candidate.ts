// The marks that tell a candidate's objects from the stable version's.
import { digList, digString } from './json.js'

/** A pod label, whose value is the name of the candidate Deployment. It is that Deployment's whole selector. */
export const CANDIDATE_LABEL = 'kube-rollout/candidate'

/** A label on every object that is created for a set of candidates, whose value is the set's id. */
export const CANDIDATE_ID_LABEL = 'kube-rollout/candidate-id'

/** The Deployment controller gives each version's pods their own value of this label. */
export const POD_TEMPLATE_HASH = 'pod-template-hash'

/**
 * A readiness gate that nothing ever sets. A pod that has it runs with all its labels, so the same
 * NetworkPolicies apply to it, but it is never ready, so no Service sends it requests.
 */
export const NO_TRAFFIC_GATE = 'kube-rollout/receives-traffic'

export function hasNoTrafficGate(podSpec: unknown): boolean {
  return digList(podSpec, 'readinessGates').some(
    (gate) => digString(gate, 'conditionType') === NO_TRAFFIC_GATE,
  )
}
