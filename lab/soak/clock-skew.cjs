// Preloaded into the action's process to shift its clock by SKEW_SECONDS from the cluster's clock.
const skewMs = Number(process.env.SKEW_SECONDS) * 1000
const { now } = Date

globalThis.Date = class extends Date {
  constructor(...args) {
    super(...(args.length > 0 ? args : [now() + skewMs]))
  }

  static now() {
    return now() + skewMs
  }
}
