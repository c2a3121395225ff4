// heavy does three times the work of light. A round spans many samples, so that it cannot beat against the sampler.
function heavy(x) {
  for (let i = 0; i < 3000000; i++) x = Math.imul(x ^ (x >>> 15), 0x2545f491);
  return x;
}

function light(x) {
  for (let i = 0; i < 1000000; i++) x = Math.imul(x ^ (x >>> 15), 0x2545f491);
  return x;
}

function main() {
  // Through an array, so that they are not inlined.
  const steps = [heavy, light];
  let x = 1;
  for (let round = 0; round < 600; round++) x = steps[round % 2](x);
  console.log(x);
}

main();
