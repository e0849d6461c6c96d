// Preloaded into the measured process to write its CPU time and peak memory to USAGE_FILE on exit.
const { readFileSync, writeFileSync } = require('node:fs')

process.on('exit', () => {
  const { user, system } = process.cpuUsage()
  // `process.resourceUsage().maxRSS` is unsuitable, because it starts at the parent process's size.
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))
  const usage = { cpuSeconds: (user + system) / 1e6, peakMegabytes: kilobytes / 1024 }
  writeFileSync(process.env.USAGE_FILE, JSON.stringify(usage))
})
