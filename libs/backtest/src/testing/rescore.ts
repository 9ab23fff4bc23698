// A second scorer, from the documented format alone. It must share no code with the model.
const FIRST_DAY = 1440;

interface Terms {
  worker_rate: number;
  dph: number;
  boot_min: number;
  wait_slo_min: number;
  boot_cost: number;
  bid_dph: number | null;
  disk_dph: number;
  restart_min: number;
}

interface Line {
  kind: string;
  launched: number;
  ended: number | null;
  outbid: [number, number | null][];
}

/** The cost and the on-time share of a `--workers` file, given the proofs of each minute. */
export function rescore(file: string, arrivals: ArrayLike<number>, terms: Terms) {
  const last = arrivals.length - 1;
  const serving = new Array<number>(arrivals.length).fill(0);
  let cost_usd = 0;
  for (const line of file.split('\n').filter(Boolean)) {
    const { kind, launched, ended, outbid } = JSON.parse(line) as Line;
    const dph = kind === 'bid' ? (terms.bid_dph ?? NaN) : terms.dph;
    if (launched >= FIRST_DAY) cost_usd += terms.boot_cost;
    let toWait = terms.boot_min;
    for (let minute = launched + 1; minute <= (ended ?? last); minute++) {
      const isStopped = outbid.some(([from, to]) => from <= minute && minute < (to ?? Infinity));
      if (minute >= FIRST_DAY) cost_usd += (isStopped ? terms.disk_dph : dph) / 60;
      if (isStopped) toWait = Math.max(toWait, terms.restart_min);
      else if (toWait > 0) toWait--;
      else serving[minute] = (serving[minute] ?? 0) + 1;
    }
  }

  const queue: { arrived: number; left: number }[] = [];
  let [served, onTime] = [0, 0];
  serving.forEach((workers, minute) => {
    queue.push({ arrived: minute, left: arrivals[minute] ?? 0 });
    let room = (workers * terms.worker_rate) / 60;
    for (let first; room > 0 && (first = queue[0]);) {
      const taken = Math.min(room, first.left);
      room -= taken;
      if ((first.left -= taken) === 0) queue.shift();
      if (minute < FIRST_DAY) continue;
      served += taken;
      if (minute - first.arrived <= terms.wait_slo_min) onTime += taken;
    }
  });
  const overdue = queue
    .filter(({ arrived }) => last - arrived >= terms.wait_slo_min)
    .reduce((total, { left }) => total + left, 0);
  return { cost_usd, cost_per_proof: cost_usd / served, on_time: onTime / (served + overdue) };
}
