/** Returns the entry of `table` that a flag names. Exits with a usage error if there is none. */
export function lookUpOrExit(table, name, flag) {
  if (Object.hasOwn(table, name)) return table[name]
  console.error(`${flag} must be one of ${Object.keys(table).join(', ')}, but got "${name}".`)
  process.exit(1)
}

/** Splits a flag's value at its commas. Exits with a usage error if `table` lacks one of the names. */
export function namesOrExit(table, list, flag) {
  const names = list.split(',')
  for (const name of names) lookUpOrExit(table, name, flag)
  return names
}
