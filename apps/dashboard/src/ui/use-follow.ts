import { useCallback, useLayoutEffect, useRef, useState } from 'react';

const AT_THE_END_PX = 8;

/**
 * Keeps a growing list scrolled to its end. Once the reader scrolls up, the list holds still,
 * even as old items leave it, until they return to the end or `toggle` is called. Nothing else may
 * scroll the list, so it needs `overflow-anchor: none`.
 */
export function useFollow<Item>(items: readonly Item[]) {
  const scroller = useRef<HTMLDivElement>(null);
  const [held, setHeld] = useState<readonly Item[] | null>(null);
  // Ahead of the state, which a render that is already due does not have yet.
  const { current: reader } = useRef({ top: 0, follows: true });

  function follow(wanted: boolean) {
    if (wanted === reader.follows) return;
    reader.follows = wanted;
    setHeld(wanted ? null : items);
  }

  const resume = useCallback(() => {
    reader.follows = true;
    setHeld(null);
  }, [reader]);

  function heedReader({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    const isAtTheEnd = scrollHeight - scrollTop - clientHeight < AT_THE_END_PX;
    if (scrollTop < reader.top && !isAtTheEnd) follow(false);
    if (scrollTop > reader.top && isAtTheEnd) follow(true);
    reader.top = scrollTop;
  }

  // After every render, because a filter changes the height as new items do.
  useLayoutEffect(() => {
    const list = scroller.current;
    if (!list) return;
    // The event of a scroll comes a frame late, and this render may have come first.
    heedReader(list);
    if (!reader.follows) return;
    list.scrollTop = list.scrollHeight;
    reader.top = list.scrollTop;
  });

  return {
    shown: held ?? items,
    following: held === null,
    toggle: () => follow(!reader.follows),
    resume,
    scroller,
    onScroll: (event: { currentTarget: HTMLElement }) => heedReader(event.currentTarget),
  };
}
