import type { LogLine } from '@drover/api';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDownToLine, Clock, Download, ScrollText } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useCommand } from '../../api/queries';
import { whole } from '../../format/figures';
import { inPageWords } from '../../format/refusals';
import { calendarDay, timeOfDay } from '../../format/times';
import { useParam } from '../../ui/address';
import { Button } from '../../ui/button';
import { download } from '../../ui/download';
import { Empty, Notice } from '../../ui/feedback';
import { SearchBox } from '../../ui/fields';
import { Panel } from '../../ui/layout';
import { useFollow } from '../../ui/use-follow';
import './logs.css';
import { toneOf } from './tone';
import { LINES_FETCHED, useLog } from './use-log';

const LINE_HEIGHT = 20;

/** An instance's log, or with no uuid Drover's own. */
export function LogViewer({ uuid, tall }: { uuid?: string; tall?: boolean }) {
  const [source, setSource] = useParam('source');
  const [search, setSearch] = useParam('search');
  const [timestamps, setTimestamps] = useState(true);
  const save = useCommand(async (client) => {
    const text = await (uuid ? client.instanceLogFile({ uuid }) : client.managerLogFile());
    if (text === '') throw new Error('Nothing is logged, so there is nothing to download.');
    download(`${uuid ?? 'drover'}.log`, text);
  }, 'Downloaded all that is kept of this log.');

  const log = useLog(uuid ?? '', source, search);
  const { shown: lines, following, toggle, resume, scroller, onScroll } = useFollow(log.lines);
  // Lines that are held still for the reader answer an earlier question.
  useEffect(resume, [resume, source, search, log.isAnswered]);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 30,
    // It would scroll to the top at first, which useFollow would take for the reader's wish.
    scrollToFn: () => undefined,
  });
  const inView = virtualizer.getVirtualItems();

  const toolbar = (
    <>
      <SearchBox label="Search the log" value={search} onChange={setSearch} />
      <select
        aria-label="Source"
        value={source}
        onChange={(event) => setSource(event.target.value)}
      >
        <option value="">All sources</option>
        {log.sources.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <div className="row push">
        <Button icon={Clock} aria-pressed={timestamps} onClick={() => setTimestamps(!timestamps)}>
          Times
        </Button>
        <Button icon={ArrowDownToLine} aria-pressed={following} onClick={toggle}>
          Follow
        </Button>
        <Button icon={Download} {...save}>
          Download
        </Button>
      </div>
    </>
  );

  return (
    <Panel label="Logs" toolbar={toolbar}>
      {log.error && <Notice tone="warn">{inPageWords(log.error.message)}</Notice>}
      <div
        ref={scroller}
        onScroll={onScroll}
        className="log"
        data-tall={tall}
        role="log"
        aria-label="Log lines"
        aria-live="off"
        tabIndex={0}
      >
        {lines.length === 0 && !log.error && <Empty icon={ScrollText} title={whyEmpty(log)} />}
        <div
          className="log-lines mono"
          style={{ height: virtualizer.getTotalSize(), paddingTop: inView[0]?.start }}
        >
          {inView.map(({ index }) => {
            const { ts, src, text } = lines[index] as LogLine;
            return (
              <div key={index} style={{ height: LINE_HEIGHT }} data-tone={toneOf(text)}>
                {timestamps && (
                  <time className="muted">
                    <span className="log-day">{calendarDay(ts)} </span>
                    {timeOfDay(ts)}
                  </time>
                )}
                <span className="log-source muted">{src}</span>
                <span>
                  <Marked text={text} search={search} />
                </span>
              </div>
            );
          })}
        </div>
      </div>
      {log.isCut && (
        <p className="log-note muted small">
          These are the last {whole(LINES_FETCHED)} {log.isFiltered ? 'matches' : 'lines'}. Search
          and Download cover all that is kept.
        </p>
      )}
    </Panel>
  );
}

function whyEmpty({ isAnswered, isFiltered }: ReturnType<typeof useLog>): string {
  if (isFiltered) return isAnswered ? 'No line matches' : 'Searching…';
  return isAnswered ? 'Nothing is logged yet' : 'Loading…';
}

function Marked({ text, search }: { text: string; search: string }) {
  const start = search ? text.toLowerCase().indexOf(search.toLowerCase()) : -1;
  if (start < 0) return text;
  const end = start + search.length;
  return (
    <>
      {text.slice(0, start)}
      <mark>{text.slice(start, end)}</mark>
      {text.slice(end)}
    </>
  );
}
