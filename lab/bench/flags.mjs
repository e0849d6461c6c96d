/** Returns the entry of `table` that a flag names. Exits with a usage error if there is none. */
export function lookUpOrExit(table, name, flag) {
  if (Object.hasOwn(table, name)) return table[name]
  console.error(`${flag} must be one of ${Object.keys(table).join(', ')}, but got "${name}".`)
  process.exit(1)
}
