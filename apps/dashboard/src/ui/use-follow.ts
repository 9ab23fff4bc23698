import { useLayoutEffect, useRef, useState } from 'react';

const AT_THE_END_PX = 8;

/**
 * Keeps a growing list scrolled to its end. Once the reader scrolls up, the list holds still,
 * even as old items leave it, until they return to the end or `toggle` is called.
 */
export function useFollow<Item>(items: readonly Item[]) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [held, setHeld] = useState<readonly Item[] | null>(null);

  // After every render, because a filter changes the height as new items do.
  useLayoutEffect(() => {
    if (held || !scroller.current) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    lastTop.current = scroller.current.scrollTop;
  });

  function onScroll() {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const isAtTheEnd = scrollHeight - scrollTop - clientHeight < AT_THE_END_PX;
    if (scrollTop < lastTop.current && !isAtTheEnd) setHeld(held ?? items);
    if (scrollTop > lastTop.current && isAtTheEnd) setHeld(null);
    lastTop.current = scrollTop;
  }

  return {
    shown: held ?? items,
    following: held === null,
    toggle: () => setHeld(held ? null : items),
    scroller,
    onScroll,
  };
}
