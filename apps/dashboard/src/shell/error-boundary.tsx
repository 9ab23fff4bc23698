import { Component, type ReactNode } from 'react';
import { Notice } from '../ui/feedback';

/** A view that breaks must not take the navigation, and so the kill switch, with it. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <Notice tone="bad">This view could not be drawn: {error.message}</Notice>;
  }
}
