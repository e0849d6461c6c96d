/** Where a deploy came from. It is stamped on the objects that the deploy changes. */
export interface Provenance {
  repository?: string
  commit?: string
  runUrl?: string
}
