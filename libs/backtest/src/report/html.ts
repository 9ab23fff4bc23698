import type { Outcome } from '../backtest';
import { chart } from './chart';
import {
  describeGaps,
  describePeak,
  describeRun,
  describeSetting,
  outcomesOf,
  resultTable,
  spendTable,
  verdict,
  type Report,
} from './summary';

const STYLE = `
:root { color-scheme: light dark; --dim: light-dark(#59636e, #9aa4af); --rule: light-dark(#dde1e6, #30363d) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1040px; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0 0 .5rem; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin: 2.5rem 0 0 }
p { margin: .25rem 0 }
small, .note { color: var(--dim); font-weight: normal }
.verdict { font-size: 1.15rem; margin-bottom: 1rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .4rem .75rem; border-bottom: 1px solid var(--rule); text-align: right }
tr > :first-child, .results tr > :last-child { text-align: left }
tbody tr:first-child { font-weight: 600 }
figure { margin: .75rem 0 }
figcaption { font-size: 13px }
svg { width: 100%; display: block }
text { font-size: 11px; fill: var(--dim) }
path { fill: var(--colour); fill-opacity: .55 }
.grid { stroke: var(--rule) }
.demand { --colour: #8b949e }
.capacity { --colour: #2f81f7 }
path.capacity { fill: none; stroke: var(--colour) }
.on-demand { --colour: #2da47a }
.bids { --colour: #8957e5 }
.outbid { --colour: #b1b8c0 }
.wait { --colour: #d9932b }
.mark { --colour: #e5484d; stroke: var(--colour); stroke-dasharray: 5 4 }
.key { margin-left: 1rem; color: var(--dim) }
.key::before { content: '■ '; color: var(--colour) }`;

const escape = (text: string) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

const row = (cells: string[], tag: string) =>
  `<tr>${cells.map((cell) => `<${tag}>${escape(cell)}</${tag}>`).join('')}</tr>`;

function table(kind: string, [headings = [], ...rows]: string[][]): string {
  const body = rows.map((cells) => row(cells, 'td')).join('\n');
  return `<div class="table ${kind}"><table><thead>${row(headings, 'th')}</thead><tbody>${body}</tbody></table></div>`;
}

function section(name: string, outcome: Outcome, { trace, arrivals, scenario }: Report): string {
  const { start } = trace;
  const { capacity, on_demand, bids, outbid, wait } = outcome.timeline;
  const kinds = [
    { kind: 'on-demand', label: 'on demand', values: on_demand },
    { kind: 'bids', label: 'bids', values: bids },
    { kind: 'outbid', label: 'outbid, paying for the disk', values: outbid },
  ];
  const charts = [
    chart({
      title: 'Proofs per hour',
      start,
      combine: 'mean',
      series: [
        { kind: 'demand', label: 'arriving', values: arrivals.map((count) => count * 60) },
        { kind: 'capacity', label: 'running capacity', values: capacity },
      ],
    }),
    chart({
      title: 'Workers, booting ones included',
      start,
      combine: 'mean',
      stacked: true,
      series: scenario.bid_dph === null ? kinds.slice(0, 1) : kinds,
    }),
    chart({
      title: 'Wait in minutes',
      start,
      combine: 'peak',
      series: [{ kind: 'wait', label: 'oldest queued proof', values: wait }],
      mark: { label: 'objective', value: scenario.wait_slo_min },
    }),
  ];
  return `<section><h2>${name} <small>${describeSetting(outcome)}</small></h2>${charts.join('\n')}</section>`;
}

/** One file that needs no network and runs no script. */
export function toHtml(report: Report): string {
  const title = `Drover backtest: ${escape(report.source)}`;
  const notes = [
    ...describeRun(report),
    'The floor is the cost of an on-demand worker that never boots or idles.',
    describeGaps(report.trace),
  ].flatMap((note) => (note ? [`<p class="note">${escape(note)}</p>`] : []));
  const sections = outcomesOf(report).map(([name, outcome]) => section(name, outcome, report));
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
<p class="verdict">${escape(verdict(report))}</p>
${notes.join('\n')}
${table('results', resultTable(report))}
${table('spend', spendTable(report))}
<p>${escape(describePeak(report))}</p>
${sections.join('\n')}
</html>
`;
}
