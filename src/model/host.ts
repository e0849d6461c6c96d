/** The process environment of a run. The action or the command-line tool provides it. */
export interface Host {
  cwd: string
  env: Record<string, string | undefined>
  /** Sends a signal to a process, or to a process group if `pid` is negative. */
  kill: (pid: number, signal: NodeJS.Signals) => void
  /** Reads all of standard input. Undefined if standard input is not available. */
  stdin?: () => Promise<Buffer>
  /** Requests a new OIDC token for the CI job. Undefined if the CI system does not issue tokens. */
  idToken?: (audience: string) => Promise<string>
}
