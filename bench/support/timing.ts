export const rounded = (value) => Number(value.toPrecision(2));

export const percentile = (values, share = 0.5) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export async function repeat(count, work) {
  const results = [];
  for (let at = 0; at < count; at++) results.push(await work(at));
  return results;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
