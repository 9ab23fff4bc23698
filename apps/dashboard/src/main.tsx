import './no-eval';
import './styles/base.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { cache } from './api/cache';
import { restoreSession } from './api/session';
import { App } from './shell/app';
import { restoreTheme } from './shell/theme';

restoreTheme();
restoreSession();

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
