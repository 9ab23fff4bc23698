import type { LogLine } from '@drover/api';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDownToLine, Clock, Download, ScrollText } from 'lucide-react';
import { useMemo, useState } from 'react';
import { calendarDay, timeOfDay } from '../../format/times';
import { Button } from '../../ui/button';
import { download } from '../../ui/download';
import { Empty } from '../../ui/feedback';
import { SearchBox } from '../../ui/fields';
import { Panel } from '../../ui/layout';
import { useFollow } from '../../ui/use-follow';
import { asFile, matching, plainLines, toneOf } from './lines';
import './logs.css';

const LINE_HEIGHT = 20;

export function LogViewer(props: { lines: LogLine[]; fileName: string; tall?: boolean }) {
  const [source, setSource] = useState('');
  const [search, setSearch] = useState('');
  const [timestamps, setTimestamps] = useState(true);

  const all = useMemo(() => plainLines(props.lines), [props.lines]);
  const sources = useMemo(() => [...new Set(all.map(({ src }) => src))].sort(), [all]);
  const { shown, following, toggle, scroller, onScroll } = useFollow(all);
  const lines = useMemo(() => matching(shown, source, search), [shown, source, search]);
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
        {sources.map((name) => (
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
        <Button icon={Download} onClick={() => download(props.fileName, asFile(lines))}>
          Download
        </Button>
      </div>
    </>
  );

  return (
    <Panel label="Logs" toolbar={toolbar}>
      <div
        ref={scroller}
        onScroll={onScroll}
        className="log"
        data-tall={props.tall}
        role="log"
        aria-label="Log lines"
        aria-live="off"
        tabIndex={0}
      >
        {lines.length === 0 && (
          <Empty
            icon={ScrollText}
            title={all.length > 0 ? 'No line matches' : 'Nothing is logged yet'}
          />
        )}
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
    </Panel>
  );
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
