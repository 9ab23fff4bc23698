import { useEffect, useState } from 'react';

const REST_MS = 250;

/** The text once typing has paused, for a search that the server does. */
export function useRested(text: string): string {
  const [rested, setRested] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setRested(text), REST_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return rested;
}
