import { Moon, Sun, Monitor } from 'lucide-react';
import { useLayoutEffect, useState } from 'react';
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

export function ThemeButton() {
  const [theme, setTheme] = useState(storedTheme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(STORED_THEME, theme);
  }, [theme]);
  const { icon, next } = THEMES[theme];
  return <IconButton label={`Theme: ${theme}`} icon={icon} onClick={() => setTheme(next)} />;
}
