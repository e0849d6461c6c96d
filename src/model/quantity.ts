const QUANTITY = /^([+-]?[\d.]+)(?:([eE][+-]?\d+)|([numkMGTPE])|([KMGTPE])i)?$/

/** Whether the value is written like a Kubernetes quantity, such as `500m`, `2` or `512Mi`. */
export function isQuantity(value: unknown): boolean {
  return QUANTITY.test(String(value))
}

/** Whether two values are the same quantity, such as `1000m` and `1`. False if either is not a quantity. */
export function isSameQuantity(a: unknown, b: unknown): boolean {
  return toMilliUnits(a) === toMilliUnits(b)
}

/** Rounds up to thousandths, as the API server does. Returns NaN for anything but a quantity. */
function toMilliUnits(quantity: unknown): number {
  const match = QUANTITY.exec(String(quantity))
  if (!match) return NaN
  const [, digits = '', exponent = '', decimalSuffix = ' ', binarySuffix] = match
  const scale = binarySuffix
    ? 1024 ** ('KMGTPE'.indexOf(binarySuffix) + 1)
    : 1000 ** ('num kMGTPE'.indexOf(decimalSuffix) - 3)
  // Without `toPrecision`, floating-point error would round 0.07 up to 71m.
  return Math.ceil(Number((Number(digits + exponent) * scale * 1000).toPrecision(15)))
}
