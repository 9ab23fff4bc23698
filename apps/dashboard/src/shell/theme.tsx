import { Moon, Sun, Monitor } from 'lucide-react';
import { useState } from 'react';
import { IconButton } from '../ui/button';

const STORED_THEME = 'drover.theme';
const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

function storedTheme(): keyof typeof THEMES {
  const stored = localStorage.getItem(STORED_THEME);
  return stored === 'light' || stored === 'dark' ? stored : 'system';
}

/** Before anything is drawn, so that the sign-in page has it too. */
export function restoreTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeButton() {
  const [theme, setTheme] = useState(storedTheme);
  const { icon, next } = THEMES[theme];
  function change() {
    localStorage.setItem(STORED_THEME, next);
    restoreTheme();
    setTheme(next);
  }
  return <IconButton label={`Theme: ${theme}`} icon={icon} onClick={change} />;
}
